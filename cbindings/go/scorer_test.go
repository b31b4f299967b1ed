package gboost_test

import (
	"database/sql"
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"gboost"
)

type place struct {
	City string `gboost:"city,missing=?"`
}

type house struct {
	Notes []string
	place
	Area   int16    `gboost:"area,missing=-1"`
	Plot   *float32 `gboost:"plot"`
	Agent  sql.NullString
	Lift   bool
	Sold   time.Time
	Listed time.Duration
	Price  float64 `gboost:"-"`
}

// market returns records and their table, in which every feature and gap moves the price.
func market(t *testing.T) ([]house, *gboost.Data) {
	var (
		houses        []house
		cities, agent []string
		plots, prices []float64
		lifts         []uint8
		sold          []time.Time
		listed        []time.Duration
	)
	times := []time.Time{{}, time.Unix(1e9, 1), time.Unix(2e9, 0), time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC)}
	for i := range rows {
		h := house{Area: int16(i%11 - 1), Lift: i%2 == 1, Sold: times[i/2%4], Listed: time.Duration(i % 13)}
		h.City, h.Agent = []string{"Oslo", " Zürich", "?"}[i%3], sql.NullString{String: "Ada", Valid: i%7 > 2}
		plots, agent = append(plots, math.NaN()), append(agent, "")
		if plot := float32(i % 5); plot > 0 {
			h.Plot, plots[i] = &plot, float64(plot)
		}
		if h.Agent.Valid {
			agent[i] = h.Agent.String
		}
		houses, cities, lifts = append(houses, h), append(cities, h.City), append(lifts, uint8(i%2))
		sold, listed = append(sold, h.Sold), append(listed, h.Listed)
		prices = append(prices, float64(i%3+(i+10)%11/4+(i+4)%5+len(agent[i])+i%2+i/2%4+i%13/6))
	}
	data := must(gboost.Table(
		gboost.Durations("Listed", listed), gboost.Strings("city", cities, "?"),
		gboost.Member("area", houses, func(h *house) *int16 { return &h.Area }, -1),
		gboost.Numbers("plot", plots), gboost.Strings("Agent", agent),
		gboost.Numbers("Lift", lifts), gboost.Times("Sold", sold),
	))
	t.Cleanup(func() { data.Close() })
	ok(data.Set(gboost.Label, prices))
	return houses, data
}

func TestRecordsScoreAsTheirTable(t *testing.T) {
	houses, data := market(t)
	model := fitted(t, "n_estimators=60 learning_rate=0.3", data)
	if slices.Contains(must(model.Get("split_counts")), 0) {
		t.Error("a feature is unused")
	}
	scorer, want := must(gboost.NewScorer[house](model)), values(t, model, data)
	offset, got := slices.Repeat([]float64{0.5}, rows), make([]float64, rows)
	ok(data.Set(gboost.Offset, offset))
	ok(model.Fit(t.Context(), data, nil))
	ok(must(gboost.NewScorer[house](model)).PredictAll(houses, offset, gboost.Value, got))
	same(t, got, values(t, model, data))

	model.Close()
	runtime.GC()
	var group sync.WaitGroup
	for i := range houses {
		group.Add(1)
		go func() {
			defer group.Done()
			ok(scorer.Predict(&houses[i], gboost.Value, got[i:]))
		}()
	}
	group.Wait()
	same(t, got, want)

	// The race detector empties pools now and then, so the best of single runs counts.
	fewest := math.Inf(1)
	for range 30 {
		fewest = min(fewest, testing.AllocsPerRun(1, func() {
			record, out := houses[3], [1]float64{}
			ok(scorer.Predict(&record, gboost.Value, out[:]))
		}))
	}
	if fewest != 0 {
		t.Errorf("a record takes %v allocations", fewest)
	}
}

func TestBadRecords(t *testing.T) {
	houses, data := market(t)
	model := fitted(t, "n_estimators=2", data)
	scorer, out := must(gboost.NewScorer[house](model)), make([]float64, rows)
	ok(scorer.PredictAll(nil, nil, gboost.Value, nil))
	fails(t, scorer.Predict(nil, gboost.Value, out), gboost.ErrArgument, "nil")
	fails(t, scorer.PredictAll(houses, nil, gboost.Value, out[:1]), gboost.ErrBuffer, "too short")
	fails(t, scorer.PredictAll(houses, out[:1], gboost.Value, out), gboost.ErrData, "offset has 1 values")
	houses[2].City = "K\xf6ln"
	fails(t, scorer.PredictAll(houses, nil, gboost.Value, out), gboost.ErrData, "'city': row 2 is not UTF-8")

	type list struct {
		X []int `gboost:"x"`
	}
	type mark struct {
		X uint8 `gboost:"x,missing=-1"`
	}
	fails(t, second(gboost.NewScorer[place](model)), gboost.ErrData, "needs a column named 'Listed'")
	fails(t, second(gboost.NewScorer[*house](model)), gboost.ErrArgument, "must be a struct")
	fails(t, second(gboost.NewScorer[list](model)), gboost.ErrArgument, "[]int cannot be a feature")
	fails(t, second(gboost.NewScorer[mark](model)), gboost.ErrArgument, `"-1" is not a uint8`)
	fails(t, second(gboost.NewScorer[house](unfitted(t, ""))), gboost.ErrNotFitted, "not fitted")
}
