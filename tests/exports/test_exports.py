"""LightGBM and onnxruntime score our exports as we do."""

import json
import re
from pathlib import Path

import lightgbm
import numpy as np
import onnx
import pandas as pd
import pytest
import treelite
from cases import CASES, NUMBERS, ROWS, Case, level, signal
from gboost import FormatError, Model
from readers import assert_close, hard_rows, in_lightgbm, in_onnx

TESTS = Path(__file__).parents[1]
PAGE = (TESTS.parent / "docs/export.md").read_text()
SECTION = PAGE.split("## What LightGBM and ONNX can hold")[1].split("\n## ")[0]
TABLE = {
    name: cells
    for name, *cells in re.findall(
        r"^\| (.+) \| (.+) \| (.+) \|$", SECTION, re.MULTILINE
    )
    if name not in ("model", "column")
}


def quoted(cell):
    return re.findall("`(.+?)`", cell)


def is_refused(model, format, cell):
    if cell.startswith("refused"):
        with pytest.raises(FormatError, match=f"cannot hold .*: .*{quoted(cell)[0]}"):
            model.export(format)
    return cell.startswith("refused")


def without_tiny_numbers(X):
    """LightGBM reads these as zero."""
    floats = X.select_dtypes(float)
    return X[~((floats != 0) & (floats.abs() < 2e-35)).any(axis=1)]


def check_lightgbm(model, X):
    X = without_tiny_numbers(X)
    raw = model.predict(X, "raw")
    assert_close(in_lightgbm(model, X, raw_score=True), raw, 1e-9)
    classes = len(model.get("classes"))
    ours = model.predict(X, "probability" if classes else "value")
    assert_close(in_lightgbm(model, X), ours[:, 1] if classes == 2 else ours, 1e-9)

    back = Model.from_bytes(model.export("lightgbm"), "lightgbm")
    assert_close(back.predict(X, "raw"), raw, 1e-9)
    assert_close(back.predict(X), model.predict(X), 1e-9)
    for fact in ("feature_names", "class_names"):
        assert getattr(back, fact) == getattr(model, fact)


def check_onnx(model, X, offset=None):
    theirs = in_onnx(model, X, offset)
    assert set(theirs) >= {"value", "raw"}
    for output, values in theirs.items():
        ours = model.predict(X, output, offset=offset)
        if values.dtype == object:
            names = np.array(model.class_names)
            assert (values[:, 0] == names[ours.astype(int)]).all()
        else:
            assert_close(values, ours, 1e-5)


def test_the_tables_have_each_case_and_each_loss():
    assert list(TABLE) == list(CASES)
    with pytest.raises(ValueError, match="squared_error") as refusal:
        Model(loss="?")
    losses = re.findall(r"\w+", str(refusal.value).split("one of")[1])
    listed = {word for name in TABLE for word in quoted(name)}
    assert set(losses) - {"or", "ls", "lad", "deviance"} <= listed


@pytest.mark.parametrize("name", CASES)
def test_lightgbm_scores_the_text(name):
    case, cell = CASES[name], TABLE[name][0]
    model = case.fit()
    if not is_refused(model, "lightgbm", cell):
        booster = lightgbm.Booster(model_str=model.export("lightgbm"))
        assert quoted(cell) in ([], [booster.params["objective"]])
        check_lightgbm(model, hard_rows(model, case.X))


@pytest.mark.parametrize("name", CASES)
def test_onnxruntime_scores_the_graph(name):
    case = CASES[name]
    model = case.fit()
    if not is_refused(model, "onnx", TABLE[name][1]):
        X, offset = hard_rows(model, case.X), case.fields.get("offset")
        check_onnx(model, X, None if offset is None else np.resize(offset, len(X)))


def test_the_derived_case_has_every_operation():
    formulas = CASES["derived features"].fit().derived_features
    assert {formula.split()[1] for formula in formulas} == set("+-*/")
    assert len(CASES["calendar parts"].fit().derived_features) == 4


def test_some_threshold_is_infinite():
    text = CASES["numbers, with gaps and infinities"].fit().export("lightgbm")
    assert re.search(r"^threshold=.*\binf\b", text, re.MULTILINE)


def test_a_large_start_costs_onnx_no_digits():
    check_onnx(Case({}, 1e9 + signal).fit(), NUMBERS)


def test_trees_of_one_leaf():
    model = Case({}, np.full(ROWS, 2.5)).fit()
    assert (in_lightgbm(model, NUMBERS) == 2.5).all()
    assert (in_onnx(model, NUMBERS)["value"] == 2.5).all()


@pytest.mark.parametrize("name", ["`squared_error`", "named levels", "several targets"])
def test_lightgbm_gives_our_shap_values(name):
    model, X = CASES[name].fit(), CASES[name].X
    ours = model.predict(X, "shap").reshape(ROWS, -1)
    theirs = in_lightgbm(model, X, pred_contrib=True)
    assert np.abs(theirs - ours).max() <= 1e-6 * model.predict(X).std(axis=0).max()


@pytest.mark.parametrize("name", ["`log_loss`, more classes", "ids from 0 to 99,999"])
def test_treelite_reads_the_text(name, tmp_path):
    model, X = CASES[name].fit(), CASES[name].X
    (tmp_path / "model.txt").write_text(model.export("lightgbm"))
    loaded = treelite.frontend.load_lightgbm_model(tmp_path / "model.txt")
    raw = treelite.gtil.predict(loaded, X.to_numpy(float), pred_margin=True)
    assert_close(raw, model.predict(X, "raw"), 1e-9)


def test_names_stay_text():
    names = ['a "b"\\', "x=y=z", "x y z", "1\nTree=0", "北京 😀", "value", "gboost1"]
    X = pd.DataFrame(
        {
            name: np.array(names)[(level + level // 7 * shift) % 7]
            for shift, name in enumerate(names)
        }
    )
    model = Case({"loss": "log_loss"}, np.array(names)[level % 3], X).fit()
    check_lightgbm(model, X)
    dump = lightgbm.Booster(model_str=model.export("lightgbm")).dump_model()
    assert dump["feature_names"][:3] == ["a__b___0", "x_y_z_1", "x_y_z_2"]
    assert dump["pandas_categorical"] == [sorted(set(X[name])) for name in names]

    chosen = [model.class_names[int(label)] for label in model.predict(X)]
    assert list(in_onnx(model, X)["value_"][:, 0]) == chosen
    metadata = onnx.load_from_string(model.export("onnx")).metadata_props
    assert [json.loads(it.value) for it in metadata] == [names, sorted(names[:3])]


@pytest.mark.parametrize(
    ("file", "cell"),
    [
        ("lightgbm-zero-as-missing.txt", "exported"),
        ("lightgbm-forest.txt", "exported"),
        ("releases/xgboost-3.2.0-vector.json", "exported"),
        ("xgboost-binary.json", "refused: use `onnx`"),
    ],
)
def test_an_import_travels_on(file, cell):
    format = Path(file).name.split("-")[0]
    model = Model.from_bytes((TESTS / "imports" / file).read_bytes(), format)
    width = int(model.get("n_features")[0])
    values = [np.nan, -2, -0.5, 0, 0.7, 1, 2, 3.5, 4, 5, 40]
    X = pd.DataFrame(np.random.default_rng(0).choice(values, (500, width)))
    X.columns = model.feature_names or X.columns
    check_onnx(model, X)
    if not is_refused(model, "lightgbm", cell):
        check_lightgbm(model, X)


@pytest.mark.parametrize("ordered", [False, True])
def test_a_category_of_numbers_is_never_quietly_missed(ordered):
    codes = np.arange(ROWS) % 4
    store = pd.Categorical.from_codes(codes, [30, 2, 100, 7], ordered=ordered)
    X = NUMBERS.assign(store=store)
    model = Case({}, signal + 3 * codes, X).fit()
    with pytest.raises(ValueError, match="do not match"):
        in_lightgbm(model, X)
    numbers = X.astype({"store": int})
    assert_close(in_lightgbm(model, numbers), model.predict(X), 1e-9)
    back = Model.from_bytes(model.export("lightgbm"), "lightgbm")
    assert_close(back.predict(X), model.predict(X), 1e-9)
