package gboost

// #include "bridge.h"
import "C"

// count reads a fact that is one whole number.
func count(c *C.gb_model, name string) C.size_t {
	var value C.double
	must(func(e *C.gb_error) C.gb_status { return C.gb_get(c, text(name), &value, 1, nil, e) })
	return C.size_t(value)
}

// Get returns a numeric fact of a fitted model, such as "n_stages", "classes", "train_score" or
// "feature_importances". The names are those of gb_get. A fact that does not apply is empty.
func (m *Model) Get(name string) ([]float64, error) {
	return ask(m, func(c *C.gb_model) ([]float64, error) {
		return readNumbers(func(out *C.double, room C.size_t, n *C.size_t, e *C.gb_error) C.gb_status {
			return C.gb_get(c, text(name), out, room, n, e)
		})
	})
}

func (m *Model) text(get func(*C.gb_model, **C.gb_buffer, *C.gb_error) C.gb_status) (string, error) {
	return ask(m, func(c *C.gb_model) (string, error) {
		return readText(func(out **C.gb_buffer, e *C.gb_error) C.gb_status { return get(c, out, e) })
	})
}

// Params returns the parameters of the next fit, as a string that [New] accepts.
func (m *Model) Params() (string, error) {
	return m.text(func(c *C.gb_model, out **C.gb_buffer, e *C.gb_error) C.gb_status {
		return C.gb_get_params(c, nil, out, e)
	})
}

// Param returns the value of one parameter, such as "0.1".
func (m *Model) Param(name string) (string, error) {
	return m.text(func(c *C.gb_model, out **C.gb_buffer, e *C.gb_error) C.gb_status {
		return C.gb_get_params(c, text(name), out, e)
	})
}

// GetText returns a list of strings of a fitted model, such as "feature_names", "feature_kinds" or
// "loss". The names are those of gb_get_text.
func (m *Model) GetText(name string) ([]string, error) {
	return splitList(m.text(func(c *C.gb_model, out **C.gb_buffer, e *C.gb_error) C.gb_status {
		return C.gb_get_text(c, text(name), out, e)
	}))
}

// Levels returns a categorical or ordered feature's levels, in the order of their codes.
func (m *Model) Levels(feature int) ([]string, error) {
	return splitList(m.text(func(c *C.gb_model, out **C.gb_buffer, e *C.gb_error) C.gb_status {
		return C.gb_get_levels(c, size(feature, "feature"), out, e)
	}))
}

// LevelCode returns the number that stands for a level in a plain row, or NaN for an unseen level.
func (m *Model) LevelCode(feature int, level string) (float64, error) {
	return ask(m, func(c *C.gb_model) (code float64, err error) {
		err = call(func(e *C.gb_error) C.gb_status {
			return C.gb_level_code(c, size(feature, "feature"), text(level), (*C.double)(&code), e)
		})
		return code, err
	})
}
