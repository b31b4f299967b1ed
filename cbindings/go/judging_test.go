package gboost_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"gboost"
	"gboost/internal/arrowtest"
)

func written(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "table.csv")
	ok(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// The post codes would be numbers in the second file alone.
func TestFilesFollowTheModel(t *testing.T) {
	path := written(t, "post;price\n01234;1,5\n1234;4\nN1;9\n")
	train := must(gboost.ReadData(t.Context(), path, "label=price"))
	defer train.Close()
	same(t, []int{train.Rows(), train.Cols()}, []int{3, 1})
	model := fitted(t, "n_estimators=1 learning_rate=1", train)
	fresh := must(model.ReadData(t.Context(), written(t, "id,post\n7,1234\n8,01234\n"), ""))
	defer fresh.Close()
	near(t, values(t, model, fresh)[0], 4)
	near(t, values(t, model, fresh)[1], 1.5)

	fails(t, second(gboost.ReadData(t.Context(), path, "label=cost")), gboost.ErrData, "cost")
	fails(t, second(model.ReadData(t.Context(), path+"x", "")), gboost.ErrIO, "table.csvx")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	fails(t, second(gboost.ReadData(ctx, path, "")), context.Canceled, "")
}

func TestStreams(t *testing.T) {
	var down error
	open := func(stream unsafe.Pointer) error {
		if down == nil {
			arrowtest.Fill(stream)
		}
		return down
	}
	train, y := must(gboost.Stream(t.Context(), open, "")), []float64{1, 2, 3, 4}
	defer train.Close()
	ok(train.Set(gboost.Label, y))
	model := fitted(t, "n_estimators=1 learning_rate=1", train)
	same(t, values(t, model, must(model.Stream(t.Context(), open, ""))), y)
	down = errors.New("down")
	fails(t, model.Fit(t.Context(), train, nil), gboost.ErrIO, "open")
}

func TestSeveralMetricsAndOneOfMyOwn(t *testing.T) {
	_, _, data, _ := regression(t)
	model := unfitted(t, "n_estimators=5 scoring=[mae, custom_loss]")
	var seen []float64
	options := &gboost.FitOptions{Valid: data}
	options.Metric = func(q gboost.MetricQuery) (mean float64, _ error) {
		for i, label := range q.Labels.Values {
			mean += math.Abs(label-q.Predicted.Row(i)[0]) / float64(q.Labels.Rows)
		}
		return mean, nil
	}
	options.Progress = func(p gboost.Progress) error {
		near(t, p.Scores["custom_loss"], p.Scores["mae"])
		seen = append(seen, p.Scores["mae"])
		return nil
	}
	ok(model.Fit(t.Context(), data, options))
	same(t, seen, must(model.Get("validation_score:mae")))
	near(t, seen[4], must(model.Score(t.Context(), data, "mae")))
	broken := errors.New("broken")
	options.Metric = func(gboost.MetricQuery) (float64, error) { return 0, broken }
	fails(t, model.Fit(t.Context(), data, options), broken, "")
}

func TestOutOfFoldPredictions(t *testing.T) {
	_, _, data, model := regression(t)
	folds := must(data.Split("cv=2"))
	results := must(model.CrossValidate(t.Context(), data, &gboost.SearchOptions{Folds: folds}))
	train, test, err := data.Fold(folds, 1)
	ok(err)
	near(t, results.Predictions.Row(slices.Index(folds, 1))[0], values(t, fitted(t, "n_estimators=20", train), test)[0])
	same(t, []int{results.BestStages, len(results.MeanTestByStage), results.Probabilities.Rows}, []int{20, 20, 0})
}

func TestReportsAndExports(t *testing.T) {
	_, _, data, model := regression(t)
	var page, text, graph bytes.Buffer
	must(model.Export(&page, "html", ""))
	report := must(model.Report(t.Context(), data, "title=Prices"))
	if len(report) <= page.Len() || !strings.Contains(report, "Prices") {
		t.Error("the report lacks the data or its title")
	}
	if !slices.Contains(must(must(model.Evaluate(t.Context(), data, gboost.AllStages)).Metrics()), "rmse") {
		t.Error("rmse is not a usual metric")
	}
	must(model.Export(&text, "lightgbm", ""))
	near(t, values(t, must(gboost.Import(&text, "lightgbm")), data)[5], values(t, model, data)[5])
	must(model.Export(&graph, "onnx", ""))
	if !bytes.Contains(graph.Bytes(), []byte("TreeEnsemble")) {
		t.Error("the graph has no trees")
	}
}
