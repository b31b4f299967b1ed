package gboost

// #cgo noescape bridge_predict_row
// #cgo nocallback bridge_predict_row
// #include "bridge.h"
import "C"

import (
	"context"
	"unsafe"
)

// Output is what to compute for each row.
type Output int32

// The kinds of output, and their widths.
const (
	Value       Output = C.GB_OUTPUT_VALUE       // The class label, or a value for each raw score.
	Probability Output = C.GB_OUTPUT_PROBABILITY // One for each class, in ascending order of label.
	Raw         Output = C.GB_OUTPUT_RAW         // Scores before the link: one for each value, or of three or more classes.
	Leaf        Output = C.GB_OUTPUT_LEAF        // One for each tree, stage by stage.
	SHAP        Output = C.GB_OUTPUT_SHAP        // For each raw score, one a feature and the expected value.

	SHAPInteraction Output = C.GB_OUTPUT_SHAP_INTERACTION // For each raw score, (features + 1) squared.
	Survival        Output = C.GB_OUTPUT_SURVIVAL         // The chance of outliving each of "survival_times".
)

// AllStages asks for every stage of a model.
const AllStages = 0

func width(c *C.gb_model, kind Output, stages int) C.size_t {
	var columns C.size_t
	must(func(e *C.gb_error) C.gb_status {
		return C.gb_output_width(c, C.gb_output(kind), size(stages, "stages"), &columns, e)
	})
	return columns
}

// Width returns the number of outputs for each row, from the first stages.
func (m *Model) Width(kind Output, stages int) (int, error) {
	return ask(m, func(c *C.gb_model) (columns int, err error) {
		err = call(func(*C.gb_error) C.gb_status {
			columns = int(width(c, kind, stages))
			return C.GB_OK
		})
		return columns, err
	})
}

// Predict scores data with every stage, and returns a row of outputs for each of its rows.
func (m *Model) Predict(ctx context.Context, d *Data, kind Output) (Matrix, error) {
	return m.PredictInto(ctx, d, kind, AllStages, nil)
}

// PredictInto is Predict with the first stages only. The result is stored in out, unless that is
// nil. If out is too short, the error is [ErrBuffer].
func (m *Model) PredictInto(
	ctx context.Context, d *Data, kind Output, stages int, out []float64,
) (Matrix, error) {
	return compute(ctx, m, d, func(c *C.gb_model, result *Matrix, e *C.gb_error) C.gb_status {
		cols := width(c, kind, stages)
		if out == nil {
			out = newMatrix(C.size_t(d.rows), cols).Values
		}
		status := C.gb_predict_data(c, d.c, C.gb_output(kind), C.size_t(stages), doubles(out), length(out), e)
		if status == C.GB_OK {
			*result = Matrix{out[:d.rows*int(cols)], d.rows, int(cols)}
		}
		return status
	})
}

// PredictStaged returns the predictions after each stage, in time linear in the stages.
func (m *Model) PredictStaged(ctx context.Context, d *Data, kind Output) ([]Matrix, error) {
	return compute(ctx, m, d, func(c *C.gb_model, result *[]Matrix, e *C.gb_error) C.gb_status {
		cols := width(c, kind, AllStages)
		all := newMatrix(C.size_t(d.rows), count(c, "n_stages")*cols).Values
		stages := Matrix{all, int(count(c, "n_stages")), d.rows * int(cols)}
		for stage := range stages.Rows {
			*result = append(*result, Matrix{stages.Row(stage), d.rows, int(cols)})
		}
		return C.gb_predict_staged(c, d.c, C.gb_output(kind), doubles(all), length(all), e)
	})
}

// PredictRow scores one row into out, which needs [Model.Width] values. It allocates nothing.
func (m *Model) PredictRow(x []float64, kind Output, out []float64) error {
	return m.predictRow(address(unsafe.SliceData(x)), C.GB_F64, len(x), nil, kind, out)
}

// PredictRow is [Model.PredictRow] for any type of number, and for models fitted with offsets.
// The offset is nil, or has a number for each raw score.
func PredictRow[T Number](m *Model, x []T, offset []float64, kind Output, out []float64) error {
	return m.predictRow(address(unsafe.SliceData(x)), dtype[T](), len(x), offset, kind, out)
}

func (m *Model) predictRow(
	x *C.char, element C.gb_dtype, cols int, offset []float64, kind Output, out []float64,
) (err error) {
	m.mu.RLock()
	if m.c == nil {
		err = closed("model")
	} else if len(offset) > 0 {
		err = checkOffset(len(offset), m.rawScores)
	}
	// Clearing a gb_error takes a noticeable share of the time, so only a failure gets one.
	for cause := (*C.gb_error)(nil); err == nil; cause = new(C.gb_error) {
		status := C.bridge_predict_row(C.uintptr_t(uintptr(unsafe.Pointer(m.c))), x, element,
			C.size_t(cols), doubles(offset), C.gb_output(kind), doubles(out), length(out), cause)
		if status == C.GB_OK {
			break
		}
		if cause != nil {
			err = errorOf(status, cause)
		}
	}
	m.mu.RUnlock()
	return err
}

// checkOffset keeps C, which takes no length for the offset, inside the slice.
func checkOffset(given, scores int) error {
	if scores != 0 && given != scores {
		return failure(ErrData, "offset has %d values, but there are %d raw scores", given, scores)
	}
	return nil
}

// rawScores is 0 for a model that is not fitted.
func rawScores(c *C.gb_model) int {
	var scores C.size_t
	C.gb_output_width(c, C.GB_OUTPUT_RAW, AllStages, &scores, nil)
	return int(scores)
}
