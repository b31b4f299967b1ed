"""An `init` estimator, whose predictions reach the library as offsets."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from ._data import Data
from ._fields import as_doubles, distinct, positions
from ._library import Array, ParameterError
from ._model import Model


def is_estimator(init: Any) -> bool:
    return init is not None and not isinstance(init, str)


def check_methods(owner: Any, init: Any, method: str) -> None:
    if isinstance(init, type) or not (hasattr(init, "fit") and hasattr(init, method)):
        raise ParameterError(
            f"init is {init!r}: {type(owner).__name__} takes None, 'zero' or an "
            f"estimator with fit and {method}"
        )


def held_out(model: Model, data: Data, y: Array, weight: ArrayLike | None) -> Array:
    """Fold 0 decides when to stop, so the init estimator must not see it."""
    ordered, has_classes = model.param("ordered"), model.task == "classification"
    folds = data.split(
        test_size=model.param("validation_fraction"),
        random_state=model.param("random_state"),
        stratify=has_classes and not ordered,
        ordered=ordered,
    )
    held = folds == 0
    if has_classes:
        # As in the library's own split, a class that only those rows have is trained on.
        counts = True if weight is None else as_doubles(weight, "weight") > 0
        classes = positions(y, distinct(y, "y"), "y")
        held &= np.isin(classes, classes[~held & counts])
    return np.where(held, 0, -1)


def fit_initial(
    init: Any, X: Any, y: Array, weight: Array | None, folds: Array | None
) -> Any:
    """Fits a copy to the rows that have weight and are not held out."""
    kept = np.ones(len(y), bool) if weight is None else weight > 0
    if folds is not None:
        kept &= folds != 0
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
