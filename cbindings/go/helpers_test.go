package gboost_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gboost"
)

const rows, cols = 200, 3

func must[T any](value T, err error) T {
	ok(err)
	return value
}

func ok(err error) {
	if err != nil {
		panic(err)
	}
}

func second[T any](_ T, err error) error { return err }

func fails(t *testing.T, err, want error, cause string) {
	t.Helper()
	if !errors.Is(err, want) || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want %v about %q", err, want, cause)
	}
}

func same[T comparable](t *testing.T, got, want []T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func near(t *testing.T, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-6*max(1, math.Abs(want))) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// problem has whole features that every type can hold. The last does not matter.
func problem() (x, y []float64) {
	random := rand.New(rand.NewPCG(1, 2))
	for range rows {
		a, b, c := float64(random.IntN(10)), float64(random.IntN(4)), float64(random.IntN(10))
		x, y = append(x, a, b, c), append(y, 3*a+b*b)
	}
	return x, y
}

func labelled(t *testing.T, x, y []float64) *gboost.Data {
	data := must(gboost.Dense(x, len(y), len(x)/len(y), gboost.RowMajor))
	t.Cleanup(func() { data.Close() })
	ok(data.Set(gboost.Label, y))
	return data
}

func unfitted(t *testing.T, params string) *gboost.Model {
	model := must(gboost.New(params))
	t.Cleanup(func() { model.Close() })
	return model
}

func fitted(t *testing.T, params string, data *gboost.Data) *gboost.Model {
	model := unfitted(t, params)
	ok(model.Fit(t.Context(), data, nil))
	return model
}

// regression returns the problem, with a model of 20 stages.
func regression(t *testing.T) (x, y []float64, data *gboost.Data, model *gboost.Model) {
	x, y = problem()
	data = labelled(t, x, y)
	return x, y, data, fitted(t, "n_estimators=20", data)
}

func values(t *testing.T, model *gboost.Model, data *gboost.Data) []float64 {
	return must(model.Predict(t.Context(), data, gboost.Value)).Values
}

func stages(model *gboost.Model) float64 { return must(model.Get("n_stages"))[0] }
