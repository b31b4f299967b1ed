"""The shap package, notebooks and onnxruntime."""

import html.parser
import io
import sys

import matplotlib
import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import shap
from IPython.core.interactiveshell import InteractiveShell
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from gboost import GradientBoostingClassifier, GradientBoostingRegressor, Model

matplotlib.use("agg")


def drawn_text():
    """What the current figure says, which it then clears."""
    texts = {each.get_text() for each in pyplot.gcf().findobj(matplotlib.text.Text)}
    pyplot.close("all")
    return " | ".join(sorted(texts))


def test_shaps_plots_take_a_table_with_text_gaps_and_dates(shops):
    X, y = shops
    X["opened"] = pd.date_range("2020-01-01", periods=len(X))
    model = GradientBoostingRegressor(n_estimators=10).fit(X, y)
    rows = X[:40]
    explanation = model.shap_explanation(rows)
    assert_allclose(
        explanation.values.sum(1) + explanation.base_values, model.predict(rows)
    )

    for plot in (shap.plots.bar, shap.plots.beeswarm, shap.plots.violin):
        plot(explanation, show=False)
        assert "town" in drawn_text()
    shap.plots.heatmap(explanation, show=False)
    assert "town" in drawn_text()
    shap.plots.scatter(explanation[:, "town"], color=explanation, show=False)
    assert {"Bern", "Århus", "missing"} <= set(drawn_text().split(" | "))
    shap.plots.scatter(explanation[:, "staff"], show=False)
    assert "staff" in drawn_text()
    row = int(np.argmax(rows["town"] == "Bern"))
    shap.plots.waterfall(explanation[row], show=False)
    text = drawn_text()
    assert "Bern" in text and f"2020-01-{row + 1:02}" in text
    shap.save_html(page := io.StringIO(), shap.plots.force(explanation[row]))
    assert "Bern" in page.getvalue()

    turned = rows[rows.columns[::-1]].assign(spare=1).astype({"chain": int})
    for same in (turned, pa.table(turned), pl.from_pandas(turned)):
        other = model.model_.shap_explanation(same)
        assert_array_equal(other.values, explanation.values)
        assert_array_equal(other.data[:, [0, 2]], explanation.data[:, [0, 2]])
    one = model.shap_explanation(rows.iloc[row].to_dict())
    assert_array_equal(one.values[0], explanation.values[row])


def test_each_class_is_an_output_of_the_explanation(numbers):
    X, y = numbers
    labels = np.array(["low", "mid", "top"])[np.digitize(y, [-1, 1])]
    model = GradientBoostingClassifier(n_estimators=5).fit(X, labels)
    explanation = model.shap_explanation(sparse.csr_array(X))
    assert explanation.shape == (300, 4, 3)
    assert_array_equal(explanation.data, X)
    top = explanation[:, :, "top"]
    assert_allclose(
        top.values.sum(1) + top.base_values, model.decision_function(X)[:, 2]
    )
    shap.plots.waterfall(top[0], show=False)
    assert "x0" in drawn_text()


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    """IPython's shell, marked as a kernel's. Gives what it was asked to show."""
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    # The shell replaces this module.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    shell, shown = InteractiveShell.instance(), []
    shell.kernel = object()
    shell.display_pub.publish = lambda data, **_: shown.append(data)
    yield shown
    InteractiveShell.clear_instance()


def test_a_notebook_shows_progress_only_if_asked(numbers, notebook, capfd):
    X, y = numbers
    model = GradientBoostingRegressor(n_estimators=50, scoring="mae")
    quiet = model.fit(X, y, X_val=X, y_val=y).predict(X)
    assert not notebook
    model.set_params(verbose=1).fit(X, y, X_val=X, y_val=y)
    assert '<progress value="50" max="50">' in notebook[-1]["text/html"]
    assert f"mae {np.abs(quiet - y).mean():.6g}" in notebook[-1]["text/html"]
    assert model.model_.param("verbose") == 1
    assert capfd.readouterr().err == ""
    model.fit(X, y, monitor=lambda stage, *_: stage == 6)
    assert "stage 7/50" in notebook[-1]["text/plain"]


def test_a_notebook_shows_the_report_in_a_frame(shops, notebook):
    X, y = shops
    X = X.rename(columns={"town": '"></iframe>&amp;'})
    report = GradientBoostingRegressor(n_estimators=3).fit(X, y).report(X, y)
    shown, _ = InteractiveShell.instance().display_formatter.format(report)
    tags, parser = [], html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append(
        (tag, dict(attributes))
    )
    parser.feed(shown["text/html"])
    ((tag, attributes),) = tags
    assert (tag, attributes["srcdoc"]) == ("iframe", report)
    assert "sandbox" in attributes
    assert len(shown["text/plain"]) < 100


def test_onnxruntime_scores_the_export(numbers):
    X, y = numbers
    model = Model(n_estimators=5).fit(X, y)
    session = onnxruntime.InferenceSession(model.export("onnx"))
    (values,) = session.run(["value"], {"input": X})
    assert_allclose(values.ravel(), model.predict(X), atol=1e-5)
