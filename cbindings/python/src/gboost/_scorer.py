"""scikit-learn's scorers, for a model that needs offsets."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from sklearn.metrics import get_scorer
from sklearn.utils.metadata_routing import MetadataRequest

_METHODS = ("predict", "predict_proba", "predict_log_proba", "decision_function")


@dataclass
class _WithOffset:
    estimator: Any
    offset: Any

    def __sklearn_tags__(self) -> Any:
        return self.estimator.__sklearn_tags__()

    def __getattr__(self, name: str) -> Any:
        found = getattr(self.estimator, name)
        if name not in _METHODS:
            return found
        method = partial(found, offset=self.offset)
        vars(method)["__name__"] = name
        return method


@dataclass
class OffsetScorer:
    """Wraps a scorer, or its name, so that it predicts with a routed `offset`.

    scikit-learn's own give `predict` nothing but X.
    """

    scoring: Any

    def __call__(
        self, estimator: Any, X: Any, y: Any, *, offset: Any = None, **metadata: Any
    ) -> Any:
        if offset is not None:
            estimator = _WithOffset(estimator, offset)
        return get_scorer(self.scoring)(estimator, X, y, **metadata)

    def get_metadata_routing(self) -> MetadataRequest:
        scorer = get_scorer(self.scoring)
        request = MetadataRequest(owner=type(self).__name__)
        if hasattr(scorer, "get_metadata_routing"):
            request = scorer.get_metadata_routing()
        request.score.add_request(param="offset", alias=True)
        return request
