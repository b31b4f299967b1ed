"""Between raw scores and predictions, for init estimators, by the model's own link."""

import numpy as np
from scipy import special

from ._library import Array, DataError, ParameterError
from ._model import Model

_TINY = np.finfo(np.float64).eps


def to_raw(values: Array, model: Model) -> Array:
    """From values or shares, or from a column of shares for each of several classes."""
    if model.link == "mean_deviation" or model.task == "survival":
        raise ParameterError(
            f"loss={model.param('loss')} takes no init estimator: give raw scores as offset"
        )
    if model.link in ("identity", "ascending"):
        return values
    if model.link == "log":
        if (values <= 0).any():
            raise DataError(f"init predicts {values.min()}: this loss needs above 0")
        return np.log(values)
    shares = values.clip(_TINY, 1 - _TINY)
    if (np.abs(shares - values) > 1e-6).any():
        raise DataError("init predicts values outside [0, 1], which this loss needs")
    if shares.ndim == 1 or model.task != "classification":
        return np.asarray(special.logit(shares) / model.get("link_slope"))
    logs = np.log(shares)
    return np.asarray(logs - logs.mean(axis=1, keepdims=True))


def from_raw(raw: Array, model: Model) -> Array:
    """The inverse of to_raw, for one row."""
    if model.link == "logit":
        return np.asarray(special.expit(raw * model.get("link_slope")))
    if model.link == "softmax":
        return np.asarray(special.softmax(raw))
    if model.link == "mean_deviation":
        return np.array([raw[0], np.exp(raw[1])])
    if model.link == "ascending":
        return np.sort(raw)
    return np.exp(raw) if model.link == "log" else raw
