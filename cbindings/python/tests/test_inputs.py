import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from gboost import (
    Data,
    DataError,
    Evaluation,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    Model,
)


def regressor(**params):
    return GradientBoostingRegressor(n_estimators=10, **params)


def unaligned(X):
    moved = np.zeros(X.nbytes + 1, np.uint8)[1:].view(X.dtype).reshape(X.shape)
    moved[:] = X
    return moved


def wide_indices(X):
    matrix = sparse.csr_array(X)
    matrix.indices = matrix.indices.astype(np.int64)
    return matrix


FORMS = {
    **{kind: lambda X, k=kind: X.astype(k) for kind in "bBhHiIlLefg"},
    "big-endian": lambda X: X.astype(">f8"),
    "objects": lambda X: X.astype(object),
    "lists": lambda X: X.tolist(),
    "fortran": np.asfortranarray,
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "strided": lambda X: X.repeat(2, axis=1)[:, ::2],
    "unaligned": unaligned,
    "csr": sparse.csr_matrix,
    "csc": sparse.csc_array,
    "coo": sparse.coo_array,
    "lil": sparse.lil_array,
    "wide indices": wide_indices,
    "frame": pd.DataFrame,
    "mixed frame": lambda X: pd.DataFrame(X).astype({0: "i1", 1: "Float32", 2: "O"}),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_the_same_numbers_gives_one_model(form, random):
    X = random.integers(0, 9, (200, 4)).astype(float)
    y = X[:, 0] * X[:, 1] + random.normal(size=200)
    expected = regressor().fit(X, y).predict(X)
    model = regressor().fit(form(X), y)
    assert_array_equal(model.predict(form(X)), expected)
    assert_array_equal(model.predict(form(X[7:8])), expected[7:8])


BORROWED = {
    "float32": lambda X: X.astype(np.float32),
    "fortran": np.asfortranarray,
    "strided": lambda X: X[:, ::-1],
    "booleans": lambda X: X > 0,
    "csr": sparse.csr_array,
    "csc": sparse.csc_array,
    "frame": pd.DataFrame,
    "mixed frame": lambda X: pd.DataFrame(X).astype({0: "f4", 1: "f4"}),
    "nullable frame": lambda X: pd.DataFrame(X).astype("Float64"),
    "polars": pl.DataFrame,
    "dates": lambda X: pd.DataFrame((X * 1e6).astype(int).view("M8[s]")),
}


@pytest.mark.parametrize("form", BORROWED.values(), ids=BORROWED)
def test_features_are_not_copied(form, random):
    numbers = random.normal(size=(20_000, 60))
    X, y = form(numbers), numbers[:, 0].copy()
    model = GradientBoostingRegressor(n_estimators=1)
    model.fit(form(numbers[:9]), y[:9])
    tracemalloc.start()
    model.fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < numbers.size / 2


def test_text_categories_and_gaps_are_learned(shops):
    frame, y = shops
    model = GradientBoostingRegressor(learning_rate=0.5).fit(frame, y)
    assert_allclose(model.predict(frame), y, atol=1e-3)
    assert list(model.is_categorical_) == [True, True, False]
    assert list(model.feature_names_in_) == ["town", "chain", "staff"]


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_levels_are_matched_by_name_whatever_their_type(shops):
    frame, y = shops
    model = regressor().fit(frame, y)
    expected = model.predict(frame)
    for same in (
        frame.astype({"town": "category", "chain": int}),
        frame.astype({"town": object, "chain": float, "staff": object}),
        frame.astype({"town": "string", "chain": str, "staff": float}),
        frame.assign(chain=frame["chain"].cat.reorder_categories([10, 20, 30])),
        frame.assign(town=" " + frame["town"] + " "),
        frame.to_numpy(),
        frame.to_numpy().tolist(),
        pl.DataFrame(frame.astype(object).where(frame.notna(), None).to_dict("list")),
    ):
        assert_array_equal(model.predict(same), expected)
    by_row = [model.predict(frame[row : row + 1])[0] for row in range(30)]
    assert_array_equal(by_row, expected[:30])


def test_unseen_levels_and_empty_columns_are_missing(shops):
    frame, y = shops
    model = regressor().fit(frame, y)
    expected = model.predict(frame.assign(town=None))
    assert_array_equal(model.predict(frame.assign(town="Oslo")), expected)
    assert_array_equal(model.predict(frame.assign(town=np.nan)), expected)
    gaps = frame["town"].isna()
    assert_array_equal(model.predict(frame)[gaps], expected[gaps])


def test_masked_cells_are_missing(numbers):
    X, y = numbers
    masked = np.ma.masked_greater(X, 1)
    expected = regressor().fit(masked.filled(np.nan), y).model_.to_bytes()
    assert regressor().fit(masked, y).model_.to_bytes() == expected
    assert regressor().fit(list(masked), y).model_.to_bytes() == expected


HIDDEN = {
    "masked": lambda values: np.ma.array(values, mask=np.arange(len(values)) == 2),
    "arrow": lambda values: pa.chunked_array(
        [pa.array(values, mask=np.arange(len(values)) == 2).dictionary_encode()]
    ),
}


@pytest.mark.parametrize("hide", HIDDEN.values(), ids=HIDDEN)
def test_a_hidden_label_weight_offset_or_group_is_refused(hide):
    X, y = np.arange(4).reshape(-1, 1), np.array([1, 0, 1, 0])
    fitted = GradientBoostingClassifier(n_estimators=1).fit(X, y)
    for name, attempt in (
        ("y", lambda: regressor().fit(X, hide(y))),
        ("y", lambda: fitted.fit(X, hide(y.astype(str)))),
        ("y", lambda: regressor().fit(X, y, X_val=X, y_val=hide(y))),
        ("y", lambda: fitted.score(X, hide(y))),
        ("y", lambda: Data(X, hide(y))),
        ("weight", lambda: regressor().fit(X, y, hide(y))),
        ("weight", lambda: fitted.score(X, y, hide(y))),
        ("offset", lambda: regressor().fit(X, y, offset=hide(y))),
        ("offset", lambda: fitted.predict(X, offset=hide(y))),
        ("group", lambda: Data(X, y, group=hide(y))),
        ("folds", lambda: Data(X, y).fold(hide(y))),
        ("predicted", lambda: Evaluation(y, hide(y))),
    ):
        with pytest.raises(DataError, match=f"{name} has missing values"):
            attempt()


def test_a_null_in_a_table_of_labels_is_refused():
    y = pa.table({"y": HIDDEN["arrow"](np.arange(4))})
    with pytest.raises(DataError, match="y has missing values"):
        regressor().fit(np.eye(4), y)


def test_a_mask_that_hides_nothing_changes_nothing(numbers):
    X, y = numbers
    expected = regressor().fit(X, y).predict(X)
    assert_array_equal(regressor().fit(X, np.ma.array(y)).predict(X), expected)


def test_large_group_ids_stay_distinct(random):
    small, y = np.arange(60) // 5, random.integers(0, 4, 60)
    scores, large = random.normal(size=60), 2**60 + np.arange(60) // 5
    ndcg = Evaluation(y, scores, group=small)["ndcg@3"]
    assert Evaluation(y, scores, group=large)["ndcg@3"] == ndcg
    folds = [Data(y[:, None], y, group=ids).split(cv=12) for ids in (small, large)]
    assert_array_equal(*folds)


@pytest.mark.parametrize(
    "classes",
    [
        np.array(["no", "yes"]),
        np.array(["a", "a ", ""], object),
        np.array([False, True]),
        np.array([-5, 3, 70], np.int8),
        np.array([2**62, 2**62 + 1]),
        np.array([1, 2], object),
        np.array(["2024-01", "2024-02"], "datetime64[M]"),
    ],
    ids=str,
)
def test_labels_come_back_as_given(classes):
    X = np.arange(60).reshape(-1, 1) % len(classes)
    y = classes[X[:, 0]]
    model = GradientBoostingClassifier(n_estimators=5).fit(X, y)
    assert_array_equal(model.predict(X), y, strict=True)
    assert_array_equal(model.classes_, np.sort(classes), strict=True)
    assert_array_equal(model.classes_[model.predict_proba(X).argmax(axis=1)], y)


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        ([1, 2], [0, 1], "rows x columns"),
        ([[1], [2]], [0, 1, 1], "3 values"),
        ([[1], [2]], ["a", None], "missing"),
        ([[1], [2]], pd.Series(["a", None]), "missing"),
        ([[1], [2]], np.array(["a", 1], object), "mixes"),
        ([[1], [2]], [0.5, 1], "continuous"),
        ([["a\0b"], ["c"]], [0, 1], "NUL"),
        (pd.DataFrame({"z": [1j, 2j]}), [0, 1], "column 'z'"),
        (pd.DataFrame({"raw": [b"\xff", b"a"]}), [0, 1], "column 'raw'"),
        (pl.Series([1, 2]), [0, 1], "rows x columns"),
        ([[1], [2]], np.array(["2024", "NaT"], "M8[Y]"), "missing"),
        (pd.DataFrame([[1, 2], [3, 4]], columns=["a", "a"]), [0, 1], "'a'"),
    ],
)
def test_bad_input_is_named(X, y, cause):
    with pytest.raises(DataError, match=cause):
        GradientBoostingClassifier().fit(X, y)


def test_text_where_the_fit_had_numbers_is_named(shops):
    frame, y = shops
    with pytest.raises(DataError, match="staff"):
        regressor().fit(frame, y).predict(frame.assign(staff="two"))


def test_a_column_of_other_objects_is_named():
    frame = pd.DataFrame({"basket": [[1], [2, 3]]})
    with pytest.raises(TypeError, match="column 'basket'"):
        Data(frame)


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_a_blank_column_name_is_taken(kind):
    frame = kind({"": [0, 1], "a": [0, 0]})
    assert list(GradientBoostingClassifier().fit(frame, [3, 4]).predict(frame)) == [
        3,
        4,
    ]


def test_a_model_scores_an_arrow_table_with_a_spare_blank_name():
    model = Model().fit(pl.DataFrame({"a": [0, 1]}), [0, 1])
    frame = pl.DataFrame({"": [0, 1], "a": [1, 0]})
    assert_allclose(model.predict(frame), [1, 0], atol=1e-4)


def test_a_damaged_sparse_matrix_is_refused():
    matrix = sparse.csr_array(np.eye(3))
    matrix.data = matrix.data[:1]
    with pytest.raises(DataError, match="shorter"):
        Data(matrix)


def test_data_keeps_its_arrays_alive(numbers):
    X, y = numbers
    data = Data(np.tile(X, (100, 1)), np.tile(y, 100))
    train, _ = data.fold(np.arange(len(data)) >= len(X), 1)
    del data
    litter = np.ones((100 * len(X), 4))
    model = Model(n_estimators=5).fit(train)
    assert model.to_bytes() == Model(n_estimators=5).fit(X, y).to_bytes()
    assert len(model.predict(litter[:0])) == 0
