package gboost

// #include "bridge.h"
import "C"

import (
	"context"
	"runtime"
)

// Score rates the model on labelled data, by a metric such as "rmse", "roc_auc" or "ndcg@10".
// With "" it gives accuracy for a classifier, NDCG for a ranker, and so on, as gb_score does.
func (m *Model) Score(ctx context.Context, d *Data, metric string) (float64, error) {
	return compute(ctx, m, d, func(c *C.gb_model, score *float64, e *C.gb_error) C.gb_status {
		return C.gb_score(c, d.c, text(metric), (*C.double)(score), e)
	})
}

// ScoreStaged is Score after each stage.
func (m *Model) ScoreStaged(ctx context.Context, d *Data, metric string) ([]float64, error) {
	return compute(ctx, m, d, func(c *C.gb_model, scores *[]float64, e *C.gb_error) C.gb_status {
		*scores = make([]float64, count(c, "n_stages"))
		return C.gb_score_staged(c, d.c, text(metric), doubles(*scores), length(*scores), e)
	})
}

// Evaluation is labels with their predictions, ready for any metric.
type Evaluation struct {
	resource
	c *C.gb_evaluation
}

func newEvaluation(c *C.gb_evaluation, err error) (*Evaluation, error) {
	if err != nil {
		return nil, err
	}
	ev := &Evaluation{resource{open: true, free: func() { C.gb_evaluation_free(c) }}, c}
	runtime.SetFinalizer(ev, (*Evaluation).Close)
	return ev, nil
}

// Evaluate predicts labelled data once, with the first stages, for any number of metrics.
func (m *Model) Evaluate(ctx context.Context, d *Data, stages int) (*Evaluation, error) {
	return newEvaluation(compute(ctx, m, d,
		func(c *C.gb_model, out **C.gb_evaluation, e *C.gb_error) C.gb_status {
			return C.gb_evaluate(c, d.c, size(stages, "stages"), out, e)
		}))
}

// Truth is what predictions are compared with. Only Labels is required.
type Truth struct {
	// Labels, Weights and Groups have a value for each row.
	Labels, Weights, Groups []float64
	// Classes lists the class labels, ascending. It is needed if a class has no row.
	Classes []float64
}

// Evaluate compares predictions from anywhere with the truth. With one column they are values,
// labels, scores or the probability of the larger class. With more, each is a class's probability.
func Evaluate(truth Truth, predicted Matrix) (*Evaluation, error) {
	var c *C.gb_evaluation
	err := call(func(e *C.gb_error) C.gb_status {
		rows, cols := len(truth.Labels), predicted.Cols
		checkPredictions(predicted, rows)
		return C.gb_evaluate_arrays(doubles(truth.Labels), doubles(predicted.Values),
			C.size_t(rows), C.size_t(cols), perRow("weights", truth.Weights, rows),
			perRow("groups", truth.Groups, rows), doubles(truth.Classes), length(truth.Classes), &c, e)
	})
	return newEvaluation(c, err)
}

// EvaluateTargets is [Evaluate] for several targets. The labels are laid out as the predictions
// are, and the weights are nil or one for each row.
func EvaluateTargets(labels []float64, predicted Matrix, weights []float64) (*Evaluation, error) {
	var c *C.gb_evaluation
	err := call(func(e *C.gb_error) C.gb_status {
		if len(labels) != len(predicted.Values) {
			refuse(ErrData, "there are %d predictions for %d labels", len(predicted.Values), len(labels))
		}
		checkPredictions(predicted, predicted.Rows)
		return C.gb_evaluate_targets(doubles(labels), doubles(predicted.Values), C.size_t(predicted.Rows),
			C.size_t(predicted.Cols), perRow("weights", weights, predicted.Rows), &c, e)
	})
	return newEvaluation(c, err)
}

func checkPredictions(predicted Matrix, rows int) {
	values, cols := len(predicted.Values), predicted.Cols
	if predicted.Rows != rows || cols < 1 || values%cols != 0 || values/cols != rows {
		refuse(ErrData, "%d predictions, as %d x %d, do not fit %d labels", values, predicted.Rows, cols, rows)
	}
}

func perRow(name string, values []float64, rows int) *C.double {
	if values != nil && len(values) != rows {
		refuse(ErrData, "there are %d %s for %d labels", len(values), name, rows)
	}
	return doubles(values)
}

// Get returns a metric, which is one number, or "classes", "confusion_matrix", "roc_curve" or
// "precision_recall_curve".
func (ev *Evaluation) Get(name string) (values []float64, err error) {
	err = ev.use("evaluation", func() (err error) {
		values, err = readNumbers(func(out *C.double, room C.size_t, n *C.size_t, e *C.gb_error) C.gb_status {
			return C.gb_evaluation_get(ev.c, text(name), out, room, n, e)
		})
		return err
	})
	return values, err
}

func (ev *Evaluation) text(get func(**C.gb_buffer, *C.gb_error) C.gb_status) (s string, err error) {
	err = ev.use("evaluation", func() (err error) {
		s, err = readText(get)
		return err
	})
	return s, err
}

// Metrics names the usual metrics for these rows, after those of the model's scoring.
func (ev *Evaluation) Metrics() ([]string, error) {
	return splitList(ev.text(func(out **C.gb_buffer, e *C.gb_error) C.gb_status {
		return C.gb_evaluation_metrics(ev.c, out, e)
	}))
}

// Report returns a table of precision, recall, F1 and support by class.
func (ev *Evaluation) Report() (string, error) {
	return ev.text(func(out **C.gb_buffer, e *C.gb_error) C.gb_status {
		return C.gb_evaluation_report(ev.c, out, e)
	})
}

// Close frees the evaluation. It returns nil.
func (ev *Evaluation) Close() error {
	if ev != nil {
		ev.close()
	}
	return nil
}
