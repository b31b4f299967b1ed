"""A dict or a one-row frame takes a short cut, which must change no answer or error."""

import datetime
import decimal
import enum
import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import gboost
from gboost import GradientBoostingClassifier, Model, _request

BIG = 2**60
Town = enum.StrEnum("Town", {"BERN": "Bern"})
CELLS = [
    *("Bern", " Cork\t", "Århus\u00a0", "Rome", "", " ", "a\0b", "\ud800", "x" * 300),
    *("10", "10.0", "0.1", "TRUE", "low", "2020-01-02", b"Bern", b"\xff", Town.BERN),
    *(0, 1, 3, 10, -1, 2**53, BIG, BIG + 1, 2**63 + 5, 10**400, True, False),
    *(0.1, 10.0, 2.5, float(BIG), np.inf, np.nan, None, pd.NA, pd.NaT, 1j, [1], {}),
    *(np.float32(0.1), np.float32(BIG), np.float16(1), np.int8(10), np.uint64(BIG + 1)),
    *(np.True_, np.str_("Cork"), decimal.Decimal("0.1"), datetime.date(2020, 1, 2)),
    *(pd.Timestamp("2020-01-03 12:00", tz="Europe/Oslo"), np.datetime64("2020-01-02")),
    *(datetime.timedelta(hours=2), np.timedelta64(90, "m"), datetime.time(1, 30)),
]
TYPES = [None, object, "category", "string[python]", "string[pyarrow]", "Int64"]
TYPES += ["Float32", "boolean", "float32", "double[pyarrow]", "Sparse[float]"]


@pytest.fixture(scope="module")
def fitted():
    random = np.random.default_rng(0)
    levels = {
        "amount": [0.1, 1.0, 2.5, 10.0, np.nan],
        "town": ["Bern", "Cork", "Århus", None],
        "chain": pd.Categorical([1, 10, 0.1]),
        "flag": pd.Categorical([False, True]),
        "size": pd.Categorical(["low", "high"], ["low", "high"], ordered=True),
        "id": [3, 10, BIG, BIG + 1],
        "day": pd.date_range("2020-01-01", periods=4),
        "wait": pd.to_timedelta([1, 2, 3], "h"),
    }
    codes = {name: random.integers(len(of), size=600) for name, of in levels.items()}
    X = pd.DataFrame({n: pd.Series(of).array[codes[n]] for n, of in levels.items()})
    total = sum(random.normal(size=5)[each] for each in codes.values())
    y = np.array(["a", "b", "c"])[np.digitize(total, np.quantile(total, [0.3, 0.6]))]
    model = GradientBoostingClassifier(n_estimators=30, categorical_features=["id"])
    return model.fit(X, y), X


def outcome(function, *arguments, **options):
    try:
        answer = function(*arguments, **options)
    except Exception as error:  # noqa: BLE001
        return type(error), str(error)
    return answer.shape, answer.dtype, answer.tobytes()


def assert_as_general(function, X, **options):
    """Gives whether there was an answer."""
    quick = outcome(function, X, **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_request.RequestScorer, "predict", lambda *_: None)
        assert quick == outcome(function, X, **options), X
    return len(quick) == 3


def test_any_cell_of_a_dict(fitted):
    model, X = fitted
    usual = X.iloc[0].to_dict()
    rows = [usual | {name: cell} for name in [*X, "spare"] for cell in CELLS]
    answered = [assert_as_general(model.predict_proba, row) for row in rows]
    assert 0.3 < np.mean(answered) < 0.8


@pytest.mark.filterwarnings("ignore")
def test_any_cell_and_type_of_a_frame(fitted, random):
    model, X = fitted
    answered = []
    for dtype in TYPES:
        for cell in CELLS:
            try:
                column = pd.Series([cell], dtype=dtype)
            except Exception:  # noqa: BLE001, S112
                continue
            for name in random.choice(X.columns, 2, replace=False):
                row = X[:1].assign(**{name: column})
                score = random.choice([model.predict_proba, model.model_.predict])
                answered.append(assert_as_general(score, row))
    assert 0.3 < np.mean(answered) < 0.8


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_other_columns_outputs_and_offsets(fitted):
    model, X = fitted
    row = X[:1]
    unused = row.assign(town=pd.Categorical(["Bern"], ["Bern", "a\0b"]))
    frames = [row[row.columns[::-1]], row.drop(columns="id"), row.assign(spare="x")]
    frames += [row.set_axis(range(8), axis=1), row[["town", *row]], row[[]], unused]
    for request in [*frames, *(frame.iloc[0].to_dict() for frame in frames)]:
        assert_as_general(model.predict, request)
        assert_as_general(model.model_.predict, request)
    for output in ("value", "raw", "leaf", "shap", "shap_interaction", "survival"):
        for offset in (
            None,
            [[1, 2, 3]],
            [1, 2, 3],
            [1],
            [[np.nan] * 3],
            [[1e200] * 3],
        ):
            assert_as_general(model.model_.predict, row, output=output, offset=offset)
    assert not assert_as_general(Model().predict, row)


def test_usual_requests_build_no_table_and_match_the_batch(fitted, monkeypatch):
    model, X = fitted
    expected, labels = model.predict_proba(X), model.predict(X)
    monkeypatch.setattr(gboost.Data, "__init__", None)

    def score(at):
        row = X.iloc[[at]]
        turned = dict(reversed(row.iloc[0].to_dict().items()))
        for request in (row, turned, turned | {f"spare {at}": at}):
            assert_array_equal(model.predict_proba(request), expected[[at]])
            assert_array_equal(model.predict(request), labels[[at]], strict=True)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(score, range(60)))


def test_a_refit_is_seen_and_nothing_piles_up(shops):
    X, y = shops
    model, request = Model(), {"town": "Bern", "chain": 20, "staff": None}
    assert model.fit(X, y).predict(request) == pytest.approx([7], abs=0.1)
    assert model.fit(X, -y).predict(request) == pytest.approx([-7], abs=0.1)
    known = len(_request._known_levels)
    for _ in range(20):
        model.predict(pd.DataFrame([request]).astype("category"))
    gc.collect()
    assert len(_request._known_levels) <= known


def test_a_dict_needs_names_and_single_values(numbers, fitted):
    unnamed = gboost.GradientBoostingRegressor(n_estimators=1).fit(*numbers)
    with pytest.raises(gboost.DataError, match="had no names"):
        unnamed.predict(dict.fromkeys("abcd", 1))
    model, X = fitted
    with pytest.raises(gboost.DataError, match="a dict is one row"):
        model.predict(X.to_dict("list"))
    with pytest.raises(gboost.DataError, match="'town'"):
        model.predict(X.iloc[0].drop("town").to_dict())
