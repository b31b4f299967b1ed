package gboost

// #include "bridge.h"
import "C"

import (
	"context"
	"runtime"
	"sync"
)

// Model holds parameters and, once fitted, trees.
//
// Long calls work on a snapshot, which shares the trees. So scoring goes on during a fit, with the
// previous trees, and no method waits for a long call.
type Model struct {
	// mu is held for short calls only.
	mu sync.RWMutex
	c  *C.gb_model
	// rawScores is kept so that scoring one row needs no second call.
	rawScores int
	// changes is what SetParams has set while fits are running. Each repeats it on its snapshot.
	fits    int
	changes []string
}

func adopt(c *C.gb_model) *Model {
	m := &Model{c: c, rawScores: rawScores(c)}
	runtime.SetFinalizer(m, (*Model).Close)
	return m
}

func newModel(create func(**C.gb_model, *C.gb_error) C.gb_status) (*Model, error) {
	var c *C.gb_model
	if err := call(func(e *C.gb_error) C.gb_status { return create(&c, e) }); err != nil {
		return nil, err
	}
	return adopt(c), nil
}

// New makes a model that is not fitted yet, from a string such as "loss=log_loss max_depth=4".
func New(params string) (*Model, error) {
	return newModel(func(out **C.gb_model, e *C.gb_error) C.gb_status {
		return C.gb_create(text(params), out, e)
	})
}

// Close frees the model. Calls that have begun still finish, but a fit then fails with
// [ErrClosed]. Close may be called again, and returns nil.
func (m *Model) Close() error {
	if m == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	C.gb_free(m.c)
	m.c = nil
	return nil
}

func cloneOf(original *C.gb_model) (c *C.gb_model, err error) {
	if original == nil {
		return nil, closed("model")
	}
	var out *C.gb_model
	err = call(func(e *C.gb_error) C.gb_status { return C.gb_clone(original, &out, e) })
	return out, err
}

func (m *Model) snapshot() (*C.gb_model, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return cloneOf(m.c)
}

// ask runs a function on a snapshot.
func ask[T any](m *Model, f func(*C.gb_model) (T, error)) (result T, err error) {
	c, err := m.snapshot()
	if err != nil {
		return result, err
	}
	defer C.gb_free(c)
	answer, err := f(c)
	if err != nil {
		return result, err
	}
	return answer, nil
}

// compute makes a long call on a snapshot and data. The call fills in its result.
func compute[T any](
	ctx context.Context, m *Model, d *Data, f func(*C.gb_model, *T, *C.gb_error) C.gb_status,
) (T, error) {
	return ask(m, func(c *C.gb_model) (result T, err error) {
		err = d.read(func() error {
			return (&hooks{ctx: ctx}).run(c, func(e *C.gb_error) C.gb_status { return f(c, &result, e) })
		})
		return result, err
	})
}

// Clone makes an independent model with the same parameters and fit. The trees are shared.
func (m *Model) Clone() (*Model, error) {
	c, err := m.snapshot()
	if err != nil {
		return nil, err
	}
	return adopt(c), nil
}

func setParams(c *C.gb_model, params string) error {
	return call(func(e *C.gb_error) C.gb_status { return C.gb_set_params(c, text(params), e) })
}

// SetParams changes only the parameters that it names, for the next fit to start.
func (m *Model) SetParams(params string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.c == nil {
		return closed("model")
	}
	err := setParams(m.c, params)
	if err == nil && m.fits > 0 {
		m.changes = append(m.changes, params)
	}
	return err
}

// FitOptions holds the optional parts of a fit.
type FitOptions struct {
	// Valid fills "validation_score", and takes the place of validation_fraction.
	Valid *Data
	Callbacks
}

// Fit fits the model to labelled data. The options may be nil. If it fails, the model stays as it
// was. Of fits that overlap, the model keeps the last to end.
func (m *Model) Fit(ctx context.Context, train *Data, options *FitOptions) error {
	if options == nil {
		options = &FitOptions{}
	}
	m.mu.Lock()
	c, err := cloneOf(m.c)
	seen := len(m.changes)
	m.fits++
	m.mu.Unlock()
	defer func() {
		C.gb_free(c)
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.fits--; m.fits == 0 {
			m.changes = nil
		}
	}()
	if err != nil {
		return err
	}

	err = train.read(func() error {
		return options.Valid.readIfAny(func(valid *C.gb_data) error {
			h := &hooks{ctx: ctx, Callbacks: options.Callbacks}
			return h.run(c, func(e *C.gb_error) C.gb_status { return C.gb_fit_data(c, train.c, valid, e) })
		})
	})
	if err != nil {
		return err
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	if m.c == nil {
		return closed("model")
	}
	for _, params := range m.changes[seen:] {
		if err := setParams(c, params); err != nil {
			return err
		}
	}
	m.c, c = c, m.c
	m.rawScores = rawScores(m.c)
	return nil
}
