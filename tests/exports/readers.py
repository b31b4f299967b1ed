"""Scores our exports in LightGBM and onnxruntime, given tables as their users would."""

import json

import lightgbm
import numpy as np
import onnx
import onnxruntime
import pandas as pd


def is_text(column):
    return column.dtype.kind not in "biufmM"


def numbers(column):
    if column.dtype.kind == "M":
        column = column - pd.Timestamp(0)
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    return column.to_numpy(float)


def in_lightgbm(model, X, **options):
    booster = lightgbm.Booster(model_str=model.export("lightgbm"))
    frame = pd.DataFrame(
        {
            index: column.astype("category") if is_text(column) else numbers(column)
            for index, (_, column) in enumerate(X.reset_index(drop=True).items())
        }
    )
    return booster.predict(frame, **options)


def in_onnx(model, X, offset=None):
    """Each output, by name."""
    graph = model.export("onnx")
    onnx.checker.check_model(graph, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph, options)
    if any(is_text(column) for _, column in X.items()):
        inputs = {
            name: column.astype(object).fillna("").to_numpy(object)[:, None]
            if is_text(column)
            else numbers(column)[:, None]
            for name, column in X.items()
        }
    else:
        inputs = {"input": np.column_stack([numbers(it) for _, it in X.items()])}
    if offset is not None:
        inputs["offset"] = offset[:, None]
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, inputs), strict=True))


def hard_rows(model, X):
    """X, and copies of it with a column on a threshold or next to it, or with a new level."""
    document = json.loads(model.export("json"))
    thresholds = {}
    for node in (node for tree in document["trees"] for node in tree):
        if "threshold" in node:
            thresholds.setdefault(node["feature"], []).append(float(node["threshold"]))
    parts = [X]
    for index, (name, column) in enumerate(X.items()):
        kind = document["features"][index]["type"]
        if kind == "numeric" and index in thresholds:
            on = np.resize(thresholds[index], len(X))
            for values in (on, np.nextafter(on, np.inf), np.nextafter(on, -np.inf)):
                parts.append(X.assign(**{name: values}))
        if kind == "numeric":
            odd = [np.nan, np.inf, -np.inf, 0.0, -0.0, 1.7e308]
            parts.append(X.assign(**{name: np.resize(odd, len(X))}))
        elif kind in ("ids", "names") and column.dtype != np.int64:
            parts.append(X.assign(**{name: "new" if kind == "names" else 17.0}))
    return pd.concat(parts, ignore_index=True)


def assert_close(theirs, ours, share):
    """Holds each output to a share of its spread."""
    ours = ours.reshape(len(ours), -1)
    error = np.abs(theirs.reshape(ours.shape) - ours).max(axis=0)
    assert (error <= share * ours.std(axis=0)).all(), error
