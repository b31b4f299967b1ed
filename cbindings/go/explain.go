package gboost

// #include "bridge.h"
import "C"

import "context"

func featureList(features []int) *C.size_t {
	list := make([]C.size_t, len(features))
	for i, feature := range features {
		list[i] = size(feature, "a feature")
	}
	return first(list)
}

// DependenceGrid returns points for [Model.PartialDependence], with a column for each feature:
// every combination of up to resolution values that span each of them in d.
func (m *Model) DependenceGrid(d *Data, features []int, resolution int) (Matrix, error) {
	return compute(context.Background(), m, d, func(c *C.gb_model, grid *Matrix, _ *C.gb_error) C.gb_status {
		values := given(readNumbers(func(out *C.double, room C.size_t, n *C.size_t, e *C.gb_error) C.gb_status {
			return C.gb_dependence_grid(c, d.c, featureList(features), length(features),
				size(resolution, "resolution"), out, room, n, e)
		}))
		*grid = Matrix{values, len(values) / max(len(features), 1), len(features)}
		return C.GB_OK
	})
}

// PartialDependence returns, for each point, the mean output over d with the features held at that
// point. With d nil the mean is over the training rows, which is much faster and gives only [Raw].
func (m *Model) PartialDependence(
	ctx context.Context, d *Data, features []int, points Matrix, kind Output,
) (Matrix, error) {
	if n := len(features); n == 0 || points.Cols != n || len(points.Values) != points.Rows*n ||
		len(points.Values)/n != points.Rows {
		return Matrix{}, failure(ErrArgument, "%d values, as %d x %d, are not points for %d features",
			len(points.Values), points.Rows, points.Cols, n)
	}
	return ask(m, func(c *C.gb_model) (means Matrix, err error) {
		err = d.readIfAny(func(data *C.gb_data) error {
			return (&hooks{ctx: ctx}).run(c, func(e *C.gb_error) C.gb_status {
				means = newMatrix(C.size_t(points.Rows), width(c, kind, AllStages))
				return C.gb_partial_dependence(c, data, featureList(features), length(features),
					doubles(points.Values), C.size_t(points.Rows), C.gb_output(kind),
					doubles(means.Values), length(means.Values), e)
			})
		})
		return means, err
	})
}

// PermutationImportance returns features x repeats: how much worse a metric of [Model.Score] gets
// when one feature's values are shuffled among the rows.
func (m *Model) PermutationImportance(
	ctx context.Context, d *Data, metric string, repeats int, seed uint64,
) (Matrix, error) {
	return compute(ctx, m, d, func(c *C.gb_model, drops *Matrix, e *C.gb_error) C.gb_status {
		*drops = newMatrix(count(c, "n_features"), size(repeats, "repeats"))
		return C.gb_permutation_importance(c, d.c, text(metric), C.size_t(repeats), C.uint64_t(seed),
			doubles(drops.Values), length(drops.Values), e)
	})
}
