package gboost_test

import (
	"bytes"
	"errors"
	"io"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"gboost"
)

func TestOneStumpByHand(t *testing.T) {
	data := labelled(t, []float64{1, 2, 3, 4}, []float64{0, 0, 4, 8})
	ok(data.Set(gboost.Weight, []float64{2, 2, 3, 1}))
	model := fitted(t, "n_estimators=1 max_depth=1 learning_rate=0.5", data)
	// The mean is 2.5, and the two sides' means are 0 and 5.
	same(t, values(t, model, data), []float64{1.25, 1.25, 3.75, 3.75})
}

func TestOutputsAgree(t *testing.T) {
	x, _, data, model := regression(t)
	all := values(t, model, data)
	staged := must(model.PredictStaged(t.Context(), data, gboost.Value))
	same(t, staged[19].Values, all)
	out := make([]float64, rows+1)
	same(t, must(model.PredictInto(t.Context(), data, gboost.Value, 5, out)).Values, staged[4].Values)
	same(t, out[:rows], staged[4].Values)
	shap := must(model.Predict(t.Context(), data, gboost.SHAP)).Row(7)
	near(t, shap[0]+shap[1]+shap[2]+shap[3], all[7])
	same(t, []int{must(model.Width(gboost.Leaf, 6))}, []int{6})
	ok(model.PredictRow(x[7*cols:8*cols], gboost.Value, out))
	same(t, out[:1], all[7:8])
}

func TestOneRowAllocatesNothing(t *testing.T) {
	_, _, _, model := regression(t)
	allocations := testing.AllocsPerRun(100, func() {
		var out [1]float64
		ok(model.PredictRow([]float64{1, 2, 3}, gboost.Value, out[:]))
		ok(gboost.PredictRow(model, []float32{1, 2, 3}, []float64{1}, gboost.Raw, out[:]))
	})
	same(t, []float64{allocations}, []float64{0})
}

func TestOffsets(t *testing.T) {
	data := labelled(t, []float64{0, 0}, []float64{11, 21})
	ok(data.Set(gboost.Offset, []float64{10, 20}))
	model, out := fitted(t, "", data), []float64{0}
	ok(gboost.PredictRow(model, []int{0}, []float64{5}, gboost.Value, out))
	near(t, out[0], 6)
	fails(t, gboost.PredictRow(model, []int{0}, []float64{5, 5}, gboost.Value, out), gboost.ErrData, "offset has 2")
	fails(t, model.PredictRow([]float64{0}, gboost.Value, out), gboost.ErrData, "offset")
}

func TestErrorsNameTheirCause(t *testing.T) {
	x, _, data, model := regression(t)
	fails(t, second(gboost.New("max_dept=3")), gboost.ErrParameter, "max_depth")
	fails(t, second(gboost.New("max_depth=3\x00 junk")), gboost.ErrArgument, "NUL")
	fails(t, second(unfitted(t, "").Predict(t.Context(), data, gboost.Value)), gboost.ErrNotFitted, "fit")
	fails(t, model.PredictRow(x[:2], gboost.Value, []float64{0}), gboost.ErrData, "2")
	fails(t, model.PredictRow(x[:cols], gboost.SHAP, []float64{0}), gboost.ErrBuffer, "out")
	fails(t, second(model.PredictInto(t.Context(), data, gboost.Value, 0, []float64{0})), gboost.ErrBuffer, "out")
	fails(t, second(model.PredictInto(t.Context(), data, gboost.Value, -1, nil)), gboost.ErrArgument, "stages is -1")
	fails(t, second(model.PermutationImportance(t.Context(), data, "", math.MaxInt, 0)), gboost.ErrMemory, "too large")
}

func TestWarmStartAndClone(t *testing.T) {
	_, _, data, model := regression(t)
	clone := must(model.Clone())
	defer clone.Close()
	ok(clone.SetParams("warm_start=true n_estimators=30"))
	ok(clone.Fit(t.Context(), data, &gboost.FitOptions{Valid: data}))
	same(t, values(t, clone, data), values(t, fitted(t, "n_estimators=30", data), data))
	same(t, []string{must(model.Param("n_estimators"))}, []string{"20"})
	same(t, values(t, fitted(t, must(model.Params()), data), data), values(t, model, data))
}

func TestFilesReadersAndWriters(t *testing.T) {
	_, _, data, model := regression(t)
	path := filepath.Join(t.TempDir(), "model")
	ok(model.Save(path))
	var saved, dot bytes.Buffer
	same(t, []int64{must(model.WriteTo(&saved))}, []int64{int64(saved.Len())})
	for _, loaded := range []*gboost.Model{
		must(gboost.Load(path)),
		must(gboost.Read(iotest.OneByteReader(bytes.NewReader(saved.Bytes())))),
	} {
		same(t, values(t, loaded, data), values(t, model, data))
		loaded.Close()
	}
	must(model.Export(&dot, "dot", "tree=3"))
	if !strings.Contains(dot.String(), "digraph") {
		t.Errorf("not DOT: %s", &dot)
	}

	broken := errors.New("unplugged")
	fails(t, second(gboost.Read(iotest.ErrReader(broken))), broken, "reading")
	fails(t, second(gboost.Read(io.LimitReader(&saved, 50))), gboost.ErrFormat, "")
	fails(t, second(gboost.Import(strings.NewReader(""), "lightgbm")), gboost.ErrFormat, "")
	fails(t, second(gboost.Load(path+".absent")), gboost.ErrIO, "absent")
	reader, writer := io.Pipe()
	reader.CloseWithError(broken)
	fails(t, second(model.WriteTo(writer)), broken, "writing")
}

func TestMetrics(t *testing.T) {
	_, y, data, model := regression(t)
	mae := 0.0
	for i, value := range values(t, model, data) {
		mae += math.Abs(value-y[i]) / rows
	}
	near(t, must(model.Score(t.Context(), data, "mae")), mae)
	near(t, must(model.ScoreStaged(t.Context(), data, "mae"))[19], mae)
	near(t, must(must(model.Evaluate(t.Context(), data, gboost.AllStages)).Get("mae"))[0], mae)

	truth := gboost.Truth{Labels: []float64{0, 0, 1}}
	predicted := gboost.Matrix{Values: []float64{0, 1, 1}, Rows: 3, Cols: 1}
	evaluation := must(gboost.Evaluate(truth, predicted))
	same(t, must(evaluation.Get("confusion_matrix")), []float64{1, 1, 0, 1})
	if report := must(evaluation.Report()); !strings.Contains(report, "recall") {
		t.Errorf("not a report: %s", report)
	}
	evaluation.Close()
	fails(t, second(evaluation.Report()), gboost.ErrClosed, "evaluation")
	truth.Weights = []float64{1}
	fails(t, second(gboost.Evaluate(truth, predicted)), gboost.ErrData, "1 weights for 3")
}

func TestSearchMatchesFoldsFittedOneByOne(t *testing.T) {
	_, _, data, model := regression(t)
	folds, scored := must(data.Split("cv=3")), 0
	results := must(model.Search(t.Context(), data, "max_depth=[1, 4]", &gboost.SearchOptions{
		Folds: folds, Refit: true,
		Scored: func(done, _ int) error { scored = done; return nil },
	}))
	defer results.Best.Close()
	best := results.Candidates[1]
	same(t, []int{scored, results.BestIndex, best.Rank}, []int{6, 1, 1})
	ok(model.SetParams(best.Params))
	same(t, must(model.CrossValidate(t.Context(), data, &gboost.SearchOptions{Folds: folds})).Candidates[0].TestScores,
		best.TestScores)

	train, test, err := data.Fold(folds, 2)
	ok(err)
	ok(model.Fit(t.Context(), train, nil))
	near(t, best.TestScores[2], must(model.Score(t.Context(), test, results.Metric)))
	ok(model.Fit(t.Context(), data, nil))
	same(t, values(t, results.Best, data), values(t, model, data))
}

func TestExplanations(t *testing.T) {
	x, y, data, model := regression(t)
	grid := must(model.DependenceGrid(data, []int{1}, 10))
	same(t, grid.Values, []float64{0, 1, 2, 3})
	drops := must(model.PermutationImportance(t.Context(), data, "", 4, 1))
	if drops.Rows != cols || drops.Row(0)[3] < 0.5 || drops.Row(2)[3] > 0.01 {
		t.Errorf("importances are %v", drops)
	}
	means := must(model.PartialDependence(t.Context(), data, []int{1}, grid, gboost.Value))
	held, mean := append([]float64{}, x...), 0.0
	for row := range rows {
		held[row*cols+1] = 3
	}
	for _, value := range values(t, model, labelled(t, held, y)) {
		mean += value / rows
	}
	near(t, means.Values[3], mean)
	if fast := must(model.PartialDependence(t.Context(), nil, []int{1}, grid, gboost.Raw)).Values; fast[3] < fast[0]+3 {
		t.Errorf("the dependence does not rise: %v", fast)
	}
}
