package gboost_test

import (
	"math"
	"testing"

	"gboost"
)

func TestSeveralTargets(t *testing.T) {
	x, y := problem()
	var labels []float64
	for i := range rows {
		labels = append(labels, y[i], -x[i*cols])
	}
	data := labelled(t, x, y)
	ok(data.Set(gboost.Labels, labels))
	const params = " n_estimators=30 learning_rate=0.5 max_depth=6"
	builtin, custom := fitted(t, params, data), unfitted(t, "loss=custom"+params)
	loss := func(q gboost.LossQuery) error {
		same(t, []int{q.Targets, q.Outputs, len(q.Loss)}, []int{2, 2, rows})
		for i := range q.Raw {
			q.Gradient[i] = q.Raw[i] - q.Labels[i]
		}
		return nil
	}
	ok(custom.Fit(t.Context(), data, &gboost.FitOptions{Callbacks: gboost.Callbacks{Loss: loss}}))
	for _, model := range []*gboost.Model{builtin, custom} {
		predicted := values(t, model, data)
		for i, label := range labels {
			if math.Abs(predicted[i]-label) > 0.1 {
				t.Fatalf("value %d is %v, not %v", i, predicted[i], label)
			}
		}
	}

	predicted := gboost.Matrix{Values: []float64{1, 2, 3, 8}, Rows: 2, Cols: 2}
	evaluation := must(gboost.EvaluateTargets([]float64{1, 2, 3, 4}, predicted, []float64{3, 1}))
	same(t, must(evaluation.Get("mae")), []float64{0.5})
	fails(t, second(gboost.EvaluateTargets([]float64{1, 2}, predicted, nil)), gboost.ErrData, "2 labels")

	const square = (cols + 1) * (cols + 1)
	pairs, sum := must(builtin.Predict(t.Context(), data, gboost.SHAPInteraction)), 0.0
	for _, value := range pairs.Row(0)[square:] {
		sum += value
	}
	near(t, sum, values(t, builtin, data)[1])
}

func TestSurvival(t *testing.T) {
	x, y := problem()
	data, events := labelled(t, x, y), make([]float64, rows)
	fails(t, data.Set(gboost.Event, y), gboost.ErrData, "event")
	for i := range events {
		events[i] = float64(min(i%4, 1))
	}
	ok(data.Set(gboost.Event, events))
	model := fitted(t, "loss=cox n_estimators=30", data)
	if score := must(model.Score(t.Context(), data, "")); score < 0.9 {
		t.Errorf("the concordance is %v", score)
	}
	ok(model.SetParams("survival_times=[5, 25]"))
	var early, late [2]float64
	ok(model.PredictRow([]float64{0, 0, 0}, gboost.Survival, early[:]))
	ok(model.PredictRow([]float64{9, 3, 0}, gboost.Survival, late[:]))
	if !(early[0] < late[0] && late[1] < late[0]) {
		t.Errorf("the curves are %v and %v", early, late)
	}
}
