"""SHAP values with their rows and names, as the shap package's plots take them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from ._columns import Column, array_column
from ._features import Table, column_labels, feature_names, is_arrow, read_features
from ._library import Array, DataError, lib
from ._times import as_times

if TYPE_CHECKING:
    from ._model import Model


def _columns(X: Any) -> list[Column]:
    if hasattr(X, "toarray"):
        X = X.toarray()
    if is_arrow(X):
        if (labels := column_labels(X)) is None or not hasattr(X, "__getitem__"):
            raise DataError("the plots need X's cells: give a table, not a stream")
        return [array_column(_arrow_cells(X[label]), label) for label in labels]
    table: Table = read_features(X, by_name=True)
    return table.columns


def _arrow_cells(column: Any) -> Array:
    """Through Python's objects, since NumPy would uncover what lies under a null."""
    cells = column.to_pylist() if hasattr(column, "to_pylist") else column.to_list()
    return np.fromiter(cells, object, len(cells))


def _positions(model: "Model", X: Any) -> list[int]:
    """Which column each feature is. The library has already accepted them."""
    ours, theirs = model.feature_names, feature_names(X)
    if not ours or not theirs:
        return list(range(model.n_features))
    places = {name.strip().replace(" ", "_"): at for at, name in enumerate(theirs)}
    places |= {name.strip(): at for at, name in enumerate(theirs)}
    return [places[name] for name in ours]


def _cells(column: Column, levels: list[str]) -> tuple[Array, Array]:
    """Numbers to place and colour points by, and what to print for each."""
    values, gaps = column.values, column.values == column.missing
    if column.levels is not None:
        # A gap has the code -1, and so takes the last entry.
        names = [*(name.strip() or "missing" for name in column.levels), "missing"]
        order = {name: at for at, name in enumerate(levels)}
        # Gaps and new levels get places too, or a scatter plot could not label them.
        codes = [order.setdefault(name, len(order)) for name in names]
        return np.array(codes, float)[values], np.array(names, object)[values]
    numbers = np.where(gaps, np.nan, values)
    if column.flags & (lib.GB_TIME | lib.GB_DURATION):
        times = as_times(values, column.flags)
        is_date = times.dtype.kind == "M"
        texts = np.datetime_as_string(times, "auto") if is_date else times.astype(str)
        return numbers, texts.astype(object)
    return numbers, numbers


def explanation(model: "Model", X: Any, values: Array) -> Any:
    """`values` are the model's output "shap" for X."""
    shap, count = import_module("shap"), model.n_features
    columns = _columns(X)
    cells = [
        _cells(columns[at], model.levels(feature))
        for feature, at in enumerate(_positions(model, X))
    ]
    data, shown = (np.column_stack(each) for each in zip(*cells, strict=True))
    shape = (len(values), model.n_outputs, count + 1)
    by_output: Array = values.reshape(shape).swapaxes(1, 2)
    names = None
    if model.n_outputs == 1:
        by_output = by_output[..., 0]
    else:
        classes = [f"{label:g}" for label in model.get("classes")]
        numbered = [f"output {at}" for at in range(model.n_outputs)]
        names = model.class_names or classes or model.output_names or numbered
    return shap.Explanation(
        by_output[:, :count],
        base_values=by_output[:, count],
        data=data,
        display_data=shown if shown.dtype == object else None,
        feature_names=model.feature_names or [f"x{at}" for at in range(count)],
        output_names=names,
    )
