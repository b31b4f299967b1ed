package gboost_test

import (
	"math"
	"runtime"
	"testing"
	"time"
	"weak"

	"gboost"
	"gboost/internal/arrowtest"
)

func checkType[T gboost.Number](t *testing.T, low, high T) {
	x := []T{low, high}
	data := must(gboost.Dense(x, 2, 1, gboost.RowMajor))
	defer data.Close()
	ok(data.Set(gboost.Label, []float64{1, 2}))
	model := fitted(t, "n_estimators=1 learning_rate=1", data)
	same(t, values(t, model, labelled(t, []float64{float64(low), float64(high)}, []float64{0, 0})), []float64{1, 2})
	out := []float64{0}
	ok(gboost.PredictRow(model, x[1:], nil, gboost.Value, out))
	same(t, out, []float64{2})
}

func TestEveryTypeKeepsItsSignAndSize(t *testing.T) {
	type celsius float32
	checkType[celsius](t, -0.5, 0.25)
	checkType[float64](t, -0.5, 0.25)
	checkType[int8](t, -5, 5)
	checkType[int16](t, -500, 5)
	checkType[int32](t, -1<<20, 5)
	checkType[int64](t, -1<<40, 5)
	checkType[int](t, -1<<30, 5)
	checkType[uint8](t, 5, math.MaxUint8)
	checkType[uint16](t, 5, math.MaxUint16)
	checkType[uint32](t, 5, math.MaxUint32)
	checkType[uint64](t, 5, 1<<63)
}

func TestLayoutsAgree(t *testing.T) {
	x, _, data, model := regression(t)
	// An array beside a Go pointer, which the cgo check would refuse.
	holder := &struct {
		pointer    *int
		transposed [rows * cols]float64
	}{pointer: new(int)}
	offsets, indices, entries := []int{0}, []int{}, []float32{}
	for col := range cols {
		for row := range rows {
			value := x[row*cols+col]
			holder.transposed[col*rows+row] = value
			if value != 0 {
				indices, entries = append(indices, row), append(entries, float32(value))
			}
		}
		offsets = append(offsets, len(indices))
	}
	for _, other := range []*gboost.Data{
		must(gboost.Dense(holder.transposed[:], rows, cols, gboost.ColumnMajor)),
		must(gboost.Sparse(offsets, indices, entries, rows, cols, gboost.ColumnMajor)),
	} {
		same(t, values(t, model, other), values(t, model, data))
		other.Close()
	}
	everyOther := must(gboost.Strided(x, rows/2, cols, 2*cols, 1))
	same(t, values(t, model, everyOther)[1:2], values(t, model, data)[2:3])
	same(t, values(t, model, must(gboost.Dense([]float64{}, 0, cols, gboost.RowMajor))), nil)
}

func TestTableWithTextAndGaps(t *testing.T) {
	type person struct {
		name string
		age  int16
	}
	people := []person{{"a", 20}, {"b", 20}, {"c", -1}, {"d", 60}}
	age := gboost.Member("age", people, func(p *person) *int16 { return &p.age }, -1)
	train := must(gboost.Table(age, gboost.Strings("town", []string{"Århus", " Bern ", "NA", ""}, "NA")))
	defer train.Close()
	ok(train.Set(gboost.Label, []float64{0, 1, 0, 1}))
	ok(train.SetClassNames([]string{"no", "yes"}))
	model := fitted(t, "loss=log_loss n_estimators=5", train)
	same(t, must(model.Levels(1)), []string{"Bern", "Århus"})
	same(t, must(model.GetText("class_names")), []string{"no", "yes"})
	same(t, must(model.GetText("feature_names")), []string{"age", "town"})
	if code := must(model.LevelCode(1, "Oslo")); !math.IsNaN(code) {
		t.Errorf("an unseen level has code %v", code)
	}

	reordered := must(gboost.Table(
		gboost.Coded("town", []int32{1, 2, 0, 0}, []string{"Århus", "Bern"}, 1, 0),
		gboost.Numbers("age", []float64{20, 20, math.NaN(), 60})))
	defer reordered.Close()
	same(t, must(model.Predict(t.Context(), reordered, gboost.Probability)).Values,
		must(model.Predict(t.Context(), train, gboost.Probability)).Values)
}

func TestSlicesAreBorrowedUntilTheLastFoldCloses(t *testing.T) {
	x, y := problem()
	data := labelled(t, x, y)
	folds := must(data.Split("test_size=0.25 shuffle=false"))
	train, test, err := data.Fold(folds, 0)
	ok(err)
	same(t, []int{train.Rows(), test.Rows()}, []int{150, 50})
	watch := weak.Make(&x[0])
	data.Close()
	runtime.GC()
	if watch.Value() == nil {
		t.Fatal("the features were collected, or copied")
	}
	if r2 := must(fitted(t, "", train).Score(t.Context(), test, "")); r2 < 0.99 {
		t.Errorf("R2 is %v", r2)
	}
	// One side is closed, and the other is left to the collector.
	train.Close()
	for deadline := time.Now().Add(20 * time.Second); watch.Value() != nil; time.Sleep(time.Millisecond) {
		if runtime.GC(); time.Now().After(deadline) {
			t.Fatal("the features are still pinned")
		}
	}
}

func TestBadShapesAreRefused(t *testing.T) {
	x := make([]float64, 6)
	fails(t, second(gboost.Dense(x, 4, 2, gboost.RowMajor)), gboost.ErrArgument, "6 values, not 4 x 2")
	fails(t, second(gboost.Dense(x, -2, -3, gboost.RowMajor)), gboost.ErrArgument, "-2 x -3")
	fails(t, second(gboost.Strided(x, 2, 3, 4, 1)), gboost.ErrArgument, "index 6")
	fails(t, second(gboost.Strided(x, 3, 1, math.MaxInt, 1)), gboost.ErrArgument, "index")
	fails(t, second(gboost.Strided(x, 2, 1, -1, 1)), gboost.ErrArgument, "rowStride")
	fails(t, second(gboost.Sparse([]int32{0}, nil, x[:0], 2, 2, gboost.RowMajor)), gboost.ErrArgument, "offsets")
	fails(t, second(gboost.Sparse([]int32{0, 6}, nil, x, 1, 6, gboost.RowMajor)), gboost.ErrArgument, "indices")
	fails(t, second(gboost.Table(gboost.Numbers("a", x), gboost.Numbers("b", x[1:]))), gboost.ErrData, `"b"`)
	fails(t, second(gboost.Table(gboost.Strings("a", []string{"x\x00y"}))), gboost.ErrArgument, "NUL")
	elsewhere := gboost.Member("a", x, func(*float64) *float64 { return &x[1] })
	fails(t, second(gboost.Table(elsewhere)), gboost.ErrArgument, "inside its record")
	fails(t, unfitted(t, "").Fit(t.Context(), nil, nil), gboost.ErrArgument, "nil")
}

func TestTimesAndOrderedLevels(t *testing.T) {
	noon := time.Date(2024, 2, 29, 12, 0, 0, 0, time.UTC)
	later, never := noon.Add(time.Minute), time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC)
	train := must(gboost.Table(
		gboost.Times("when", []time.Time{noon, later, {}, noon, noon}),
		gboost.Durations("wait", []time.Duration{0, 0, 0, time.Hour, 0}),
		gboost.Ordered("size", []int8{0, 0, 0, 0, 1}, []string{"small", "large"}, 0)))
	defer train.Close()
	ok(train.Set(gboost.Label, []float64{1, 2, 3, 4, 5}))
	model := fitted(t, "n_estimators=200", train)
	same(t, must(model.GetText("feature_kinds")), []string{"time", "duration", "ordered"})
	same(t, must(model.Levels(2)), []string{"small", "large"})

	test := must(gboost.Table(
		gboost.Times("when", []time.Time{noon.In(time.FixedZone("", 7200)), never, {}}),
		gboost.Durations("wait", make([]time.Duration, 3)),
		gboost.Strings("size", []string{"small", "small", "small"})))
	defer test.Close()
	same(t, values(t, model, test), values(t, model, train)[:3])
	near(t, values(t, model, test)[2], 3)
}

func TestArrowAndLongGroupIds(t *testing.T) {
	data := must(gboost.FromArrow(arrowtest.Open()))
	same(t, []int{data.Rows(), data.Cols(), arrowtest.Unreleased()}, []int{4, 1, 1})
	ok(gboost.SetGroups(data, []uint64{1 << 63, 1<<63 + 1, 1 << 63, 1<<63 + 1}))
	folds := must(data.Split("cv=2"))
	same(t, folds[1:], []int32{1 - folds[0], folds[0], 1 - folds[0]})
	data.Close()
	same(t, []int{data.Cols(), arrowtest.Unreleased()}, []int{0, 0})
	fails(t, second(gboost.FromArrow(nil)), gboost.ErrArgument, "stream is NULL")
}
