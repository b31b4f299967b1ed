"""An `init` estimator, whose predictions reach the library as offsets."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from ._library import Array, ParameterError


def is_estimator(init: Any) -> bool:
    return init is not None and not isinstance(init, str)


def check_methods(owner: Any, init: Any, method: str) -> None:
    if isinstance(init, type) or not (hasattr(init, "fit") and hasattr(init, method)):
        raise ParameterError(
            f"init is {init!r}: {type(owner).__name__} takes None, 'zero' or an "
            f"estimator with fit and {method}"
        )


def fit_initial(init: Any, X: Any, y: Array, weight: Array | None, kept: Array) -> Any:
    """Fits a copy to the rows that `kept` marks."""
    if not kept.all():
        X = X.tocsr() if hasattr(X, "tocsr") else X
        X, y = _safe_indexing(X, np.flatnonzero(kept)), y[kept]
        weight = None if weight is None else weight[kept]
    fitted = clone(init, safe=False)
    if weight is None:
        fitted.fit(X, y)
        return fitted
    try:
        fitted.fit(X, y, sample_weight=weight)
    except (TypeError, ValueError) as error:
        # A signature does not tell: wrappers take any keyword and pass it on.
        refusal = ValueError if isinstance(init, Pipeline) else TypeError
        if not (isinstance(error, refusal) and "sample_weight" in str(error)):
            raise
        name = type(init).__name__
        message = f"The initial estimator {name} does not support sample weights."
        raise ParameterError(message) from error
    return fitted
