package gboost

// #include "bridge.h"
import "C"

import "context"

// SearchOptions holds the optional parts of a search or a cross-validation.
type SearchOptions struct {
	// Options are those of gb_search, such as "cv=5 scoring=rmse n_iter=20".
	Options string
	// Folds are your own, in the form that [Data.Split] gives.
	Folds []int32
	// Refit asks for [Results.Best].
	Refit bool
	// Scored is told how many scores of a candidate on a fold are done. It may return [Stop].
	Scored func(done, total int) error
	// The loss and the metric serve every fit, and the progress callback only the refit.
	Callbacks
}

// Candidate is one set of parameters, with its scores. A fold that failed scores NaN.
type Candidate struct {
	// Params is its changes, for [Model.SetParams].
	Params string
	// Failure is why it failed, or "".
	Failure string
	// Rank is 1 for the best.
	Rank                                   int
	TestScores, TrainScores                []float64
	MeanTest, StdTest, MeanTrain, StdTrain float64
}

// Results holds the scores of a search.
type Results struct {
	Candidates []Candidate
	BestIndex  int
	Metric     string
	// Table has a line for each candidate, best first.
	Table string
	// Best is the best candidate fitted to all rows, if Refit was set. The caller closes it.
	Best *Model

	// A lone candidate also has each row's outputs under the fit that left it out, or NaN if none
	// did. Probabilities has a column for each of Classes.
	Predictions, Probabilities Matrix
	Classes                    []float64
	// BestStages is where MeanTestByStage is best. A preset has neither.
	MeanTestByStage []float64
	BestStages      int
}

// CrossValidate scores the model's parameters on each fold, as the only candidate. The model does
// not change. The options may be nil.
func (m *Model) CrossValidate(ctx context.Context, d *Data, options *SearchOptions) (*Results, error) {
	return m.Search(ctx, d, "", options)
}

// Search cross-validates each candidate of a grid such as "max_depth=[3, 5] subsample=[0.5, 1]".
// The model does not change. The options may be nil.
func (m *Model) Search(ctx context.Context, d *Data, grid string, options *SearchOptions) (*Results, error) {
	if options == nil {
		options = &SearchOptions{}
	}
	return ask(m, func(c *C.gb_model) (results *Results, err error) {
		var best *C.gb_model
		var scores *C.gb_results
		defer func() {
			C.gb_free(best)
			C.gb_results_free(scores)
		}()
		h := &hooks{ctx: ctx, Callbacks: options.Callbacks, search: options.Scored}
		search := func(e *C.gb_error) C.gb_status {
			var refit **C.gb_model
			if options.Refit {
				refit = &best
			}
			var scored C.uintptr_t
			if options.Scored != nil {
				scored = C.uintptr_t(h.handle)
			}
			status := C.bridge_search(c, d.c, optionalText(grid), text(options.Options),
				(*C.int32_t)(first(options.Folds)), length(options.Folds), scored, refit, &scores, e)
			if status == C.GB_OK {
				results = readResults(scores, d.rows)
			}
			return status
		}
		err = d.read(func() error { return h.run(c, search) })
		if err == nil && best != nil {
			results.Best, best = adopt(best), nil
		}
		return results, err
	})
}

func readResults(r *C.gb_results, rows int) *Results {
	numbers := func(name string) []float64 {
		return given(readNumbers(func(out *C.double, room C.size_t, n *C.size_t, e *C.gb_error) C.gb_status {
			return C.gb_results_get(r, text(name), out, room, n, e)
		}))
	}
	words := func(name string, candidate int) string {
		return given(readText(func(out **C.gb_buffer, e *C.gb_error) C.gb_status {
			return C.gb_results_text(r, text(name), C.size_t(candidate), out, e)
		}))
	}
	ranks, folds := numbers("rank_test_score"), int(numbers("n_folds")[0])
	test := Matrix{numbers("test_scores"), len(ranks), folds}
	train := Matrix{numbers("train_scores"), len(ranks), folds}
	meanTest, stdTest := numbers("mean_test_score"), numbers("std_test_score")
	meanTrain, stdTrain := numbers("mean_train_score"), numbers("std_train_score")

	results := &Results{BestIndex: int(numbers("best_index")[0]), Metric: words("metric", 0), Table: words("table", 0)}
	byRow := func(name string) Matrix {
		if values := numbers(name); len(values) > 0 {
			return Matrix{values, rows, len(values) / rows}
		}
		return Matrix{}
	}
	results.Predictions, results.Probabilities = byRow("predictions"), byRow("probabilities")
	results.Classes, results.MeanTestByStage = numbers("classes"), numbers("mean_test_score_by_stage")
	if best := numbers("best_n_estimators"); len(best) > 0 {
		results.BestStages = int(best[0])
	}
	for i, rank := range ranks {
		results.Candidates = append(results.Candidates, Candidate{
			Params: words("params", i), Failure: words("error", i), Rank: int(rank),
			TestScores: test.Row(i), MeanTest: meanTest[i], StdTest: stdTest[i],
			TrainScores: train.Row(i), MeanTrain: meanTrain[i], StdTrain: stdTrain[i],
		})
	}
	return results
}
