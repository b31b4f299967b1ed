import re
import runpy
from pathlib import Path

import pytest

BINDING = Path(__file__).resolve().parent.parent


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(name):
    return runpy.run_path(str(BINDING / "examples" / f"{name}.py"))


def test_iris():
    result = run("iris")
    assert result["accuracies"].mean() > 0.92
    assert result["guess"] == "setosa"


def test_regression_curves():
    model = run("regression_curves")["model"]
    assert model.validation_score_.min() < 0.8 * model.validation_score_[0]
    top = model.feature_names_in_[model.feature_importances_.argsort()[-2:]]
    assert set(top) == {"bmi", "s5"}
    assert Path("diabetes.png").read_bytes().startswith(b"\x89PNG")


def test_pricing():
    result = run("pricing")
    # The noise alone gives 8%.
    assert result["error"] < 0.09
    assert 0.72 < result["covered"] < 0.86


def test_text_and_gaps():
    result = run("text_and_gaps")
    assert result["accuracy"] > 0.8
    assert result["model"].n_estimators_ < 1000


def test_selection_and_leaves():
    result = run("selection_and_leaves")
    assert list(result["chosen"]) == list(range(10))
    assert result["on_columns"] < 0.6
    assert result["on_leaves"] > 0.88


def test_the_page_runs_from_top_to_bottom():
    page = (BINDING.parent.parent / "docs/python.md").read_text(encoding="utf-8")
    blocks = re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    assert blocks
    exec("\n".join(blocks), {})  # noqa: S102
