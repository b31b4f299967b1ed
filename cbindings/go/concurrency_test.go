package gboost_test

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"testing"
	"time"

	"gboost"
)

func onProgress(f func(gboost.Progress) error) *gboost.FitOptions {
	return &gboost.FitOptions{Callbacks: gboost.Callbacks{Progress: f}}
}

func TestProgressStopsOrFails(t *testing.T) {
	_, _, data, model := regression(t)
	broken := errors.New("broken")
	fails(t, model.Fit(t.Context(), data, onProgress(func(gboost.Progress) error { return broken })), broken, "")
	near(t, stages(model), 20)
	ok(model.Fit(t.Context(), data, onProgress(func(p gboost.Progress) error {
		if p.Stage == 7 {
			return gboost.Stop
		}
		return nil
	})))
	near(t, stages(model), 7)
}

func TestCustomLossMatchesSquaredError(t *testing.T) {
	_, _, data, _ := regression(t)
	model := unfitted(t, "loss=custom init=zero n_estimators=5")
	ok(model.Fit(t.Context(), data, &gboost.FitOptions{Callbacks: gboost.Callbacks{
		Loss: func(q gboost.LossQuery) error {
			for i := range q.Raw {
				q.Gradient[i] = q.Raw[i] - q.Labels[i]
			}
			return nil
		},
	}}))
	want := values(t, fitted(t, "init=zero n_estimators=5", data), data)
	for i, got := range must(model.Predict(t.Context(), data, gboost.Raw)).Values {
		near(t, got, want[i])
	}
}

func TestPanicAndGoexitReachTheCaller(t *testing.T) {
	_, _, data, model := regression(t)
	for want, escape := range map[any]func(){"boom": func() { panic("boom") }, nil: runtime.Goexit} {
		recovered := make(chan any)
		go func() {
			defer func() { recovered <- recover() }()
			model.Fit(t.Context(), data, onProgress(func(gboost.Progress) error { escape(); return nil }))
			t.Error("Fit returned")
		}()
		same(t, []any{<-recovered}, []any{want})
	}
	ok(data.Set(gboost.Group, make([]float64, rows)))
	near(t, stages(model), 20)
}

func TestContextEndsLongCalls(t *testing.T) {
	_, _, data, model := regression(t)
	ok(model.SetParams("n_estimators=1000000 learning_rate=0.00001"))
	for _, long := range []func(context.Context) error{
		func(ctx context.Context) error { return model.Fit(ctx, data, nil) },
		func(ctx context.Context) error { return second(model.CrossValidate(ctx, data, nil)) },
		func(ctx context.Context) error { return second(model.PermutationImportance(ctx, data, "", 1e6, 0)) },
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		err := long(ctx)
		cancel()
		fails(t, err, context.DeadlineExceeded, "")
		fails(t, err, gboost.ErrCancelled, "")
		fails(t, second(model.Predict(ctx, data, gboost.Value)), context.DeadlineExceeded, "")
	}
	near(t, stages(model), 20)
}

func TestCallbacksMayUseTheirModelAndData(t *testing.T) {
	_, y, data, model := regression(t)
	ok(model.SetParams("n_estimators=3"))
	ok(model.Fit(t.Context(), data, onProgress(func(gboost.Progress) error {
		near(t, stages(model), 20)
		fails(t, data.Set(gboost.Label, y), gboost.ErrInUse, "data")
		return model.SetParams("max_depth=5")
	})))
	near(t, stages(model), 3)
	same(t, []string{must(model.Param("max_depth"))}, []string{"5"})

	err := model.Fit(t.Context(), data, onProgress(func(gboost.Progress) error {
		return errors.Join(data.Close(), model.Close())
	}))
	fails(t, err, gboost.ErrClosed, "model")
	fails(t, data.Set(gboost.Label, y), gboost.ErrClosed, "data")
	fails(t, model.SetParams(""), gboost.ErrClosed, "model")
}

func TestManyGoroutinesUntilClose(t *testing.T) {
	x, _, data, model := regression(t)
	want := values(t, model, data)
	jobs := []func() error{
		func() error { return model.Fit(t.Context(), data, nil) },
		func() error { return model.SetParams("n_jobs=2") },
		func() error { return second(model.Get("feature_importances")) },
		func() error {
			got, err := model.Predict(t.Context(), data, gboost.Value)
			if err == nil {
				same(t, got.Values, want)
			}
			return err
		},
		func() error {
			var out [1]float64
			err := model.PredictRow(x[:cols], gboost.Value, out[:])
			if err == nil {
				same(t, out[:], want[:1])
			}
			return err
		},
	}
	var warm, ended sync.WaitGroup
	for i := range 3 * len(jobs) {
		warm.Add(1)
		ended.Add(2)
		go func() {
			defer ended.Done()
			job := jobs[i%len(jobs)]
			err := errors.Join(job(), job(), job())
			for warm.Done(); err == nil; runtime.Gosched() {
				err = job()
			}
			fails(t, err, gboost.ErrClosed, "")
		}()
	}
	warm.Wait()
	for range 3 * len(jobs) {
		go func() {
			defer ended.Done()
			data.Close()
			model.Close()
		}()
	}
	ended.Wait()
}
