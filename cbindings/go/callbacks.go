package gboost

// #include "bridge.h"
import "C"

import (
	"context"
	"errors"
	"runtime"
	"runtime/cgo"
	"unsafe"
)

// Stop is what a progress callback returns to end a fit or a search early, and keep its work.
var Stop = errors.New("gboost: stop early")

// Progress is the state of a fit after a stage. A figure that does not apply is NaN.
type Progress struct {
	// Stage counts from 1, up to Stages.
	Stage, Stages                             int
	TrainLoss, ValidationLoss, OOBImprovement float64
	// Scores has each metric of the parameter scoring, on the validation rows.
	Scores map[string]float64
}

// MetricQuery asks a custom metric about some rows. Its slices must not be changed or kept.
type MetricQuery struct {
	// Index is the number after @ in the metric's name, or 0.
	Index int
	// Predicted holds values, or the probability of the larger of two classes or of each of more.
	// Raw is the same before the link.
	Labels, Predicted, Raw Matrix
	// These have an entry for each row, or are nil.
	Weights, Groups, Events []float64
}

// LossQuery asks a custom loss about some rows. Labels is rows x Targets, Loss has an entry for
// each row, and the other slices are rows x Outputs, row-major. They must not be kept.
type LossQuery struct {
	// Labels and Raw, the scores so far, must not be changed.
	Labels, Raw []float64
	// Gradient and Hessian get the unweighted derivatives in the raw score. Hessian starts as 1.
	Gradient, Hessian []float64
	// Loss gets each row's loss. Only scores and early stopping need it.
	Loss []float64
	// Targets and Outputs are 1, unless the data has [Labels] or the parameter n_outputs is set.
	Targets, Outputs int
}

// Callbacks are called one at a time, and may be nil. An error cancels the call, which returns it
// wrapped. A panic cancels the call too, and then goes on in the caller.
type Callbacks struct {
	// Progress is called after each stage. It may return [Stop].
	Progress func(Progress) error
	// Loss is the loss of "loss=custom".
	Loss func(LossQuery) error
	// Metric is "custom_score" in scoring, where higher is better, or "custom_loss".
	Metric func(MetricQuery) (float64, error)
}

// hooks is the Go side of one long call.
type hooks struct {
	ctx context.Context
	Callbacks
	search func(done, total int) error

	handle cgo.Handle
	cause  error
	// resume repeats a callback's panic or Goexit.
	resume func()
}

// run makes a call on c, which no one else may be using, with the hooks installed.
func (h *hooks) run(c *C.gb_model, f func(*C.gb_error) C.gb_status) error {
	if h.cancelled() {
		return causedBy(ErrCancelled, "cancelled", h.cause)
	}
	if h.ctx.Done() == nil && h.Progress == nil && h.Loss == nil && h.Metric == nil && h.search == nil {
		return call(f)
	}
	h.handle = cgo.NewHandle(h)
	defer h.handle.Delete()
	h.install(c, C.uintptr_t(h.handle))
	err := call(f)
	h.install(c, 0)

	if h.resume != nil {
		h.resume()
	}
	if err != nil && h.cause != nil {
		return causedBy(ErrCancelled, "cancelled", h.cause)
	}
	return err
}

func (h *hooks) install(c *C.gb_model, handle C.uintptr_t) {
	if h.ctx.Done() != nil {
		C.bridge_set_cancel(c, handle)
	}
	if h.Progress != nil {
		C.bridge_set_progress(c, handle)
	}
	if h.Loss != nil {
		C.bridge_set_loss(c, handle)
	}
	if h.Metric != nil {
		C.bridge_set_metric(c, handle)
	}
}

func (h *hooks) cancelled() bool {
	if h.cause == nil {
		h.cause = h.ctx.Err()
	}
	return h.cause != nil
}

// invoke gives a callback its own goroutine, where neither a panic nor runtime.Goexit (as in
// t.Fatal) can unwind through the library's frames.
func (h *hooks) invoke(callback func() error) C.gb_flow {
	if h.resume != nil || h.cancelled() {
		return C.GB_CANCEL
	}
	var err error
	returned, done := false, make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if value := recover(); value != nil {
				h.resume = func() { panic(value) }
			} else if !returned {
				h.resume = runtime.Goexit
			}
		}()
		err = callback()
		returned = true
	}()
	<-done
	switch {
	case returned && err == nil:
		return C.GB_CONTINUE
	case errors.Is(err, Stop):
		return C.GB_STOP
	}
	h.cause = err
	return C.GB_CANCEL
}

func hooksOf(handle C.uintptr_t) *hooks { return cgo.Handle(handle).Value().(*hooks) }

//export gboostCancel
func gboostCancel(handle C.uintptr_t) C.int32_t {
	if hooksOf(handle).cancelled() {
		return 1
	}
	return 0
}

//export gboostProgress
func gboostProgress(handle C.uintptr_t, p *C.gb_progress) C.gb_flow {
	h := hooksOf(handle)
	progress := Progress{int(p.stage), int(p.stages),
		float64(p.train_loss), float64(p.validation_loss), float64(p.oob_improvement), map[string]float64{}}
	for i, name := range unsafe.Slice(p.score_names, p.n_scores) {
		progress.Scores[C.GoString(name)] = view(p.scores, p.n_scores)[i]
	}
	return h.invoke(func() error { return h.Progress(progress) })
}

//export gboostLoss
func gboostLoss(
	handle C.uintptr_t, labels, raw *C.double, rows, targets, outputs C.size_t,
	gradient, hessian, loss *C.double,
) C.int32_t {
	h := hooksOf(handle)
	scores := rows * outputs
	query := LossQuery{view(labels, rows*targets), view(raw, scores), view(gradient, scores),
		view(hessian, scores), view(loss, rows), int(targets), int(outputs)}
	return h.invoke(func() error { return h.Loss(query) })
}

//export gboostMetric
func gboostMetric(handle C.uintptr_t, q *C.gb_metric_query, score *C.double) C.int32_t {
	h := hooksOf(handle)
	table := func(start *C.double, cols C.size_t) Matrix {
		return Matrix{view(start, q.rows*cols), int(q.rows), int(cols)}
	}
	query := MetricQuery{int(q.index),
		table(q.labels, q.targets), table(q.predicted, q.outputs), table(q.raw, q.outputs),
		view(q.weights, q.rows), view(q.groups, q.rows), view(q.events, q.rows)}
	return h.invoke(func() (err error) {
		*(*float64)(score), err = h.Metric(query)
		return err
	})
}

//export gboostSearch
func gboostSearch(handle C.uintptr_t, done, total C.size_t) C.gb_flow {
	h := hooksOf(handle)
	return h.invoke(func() error { return h.search(int(done), int(total)) })
}
