"""Metrics of predictions."""

from typing import Self

from numpy.typing import ArrayLike

from ._fields import as_array, as_doubles, group_numbers, has_several_targets
from ._library import (
    Array,
    DataError,
    Pointer,
    c_text,
    construct,
    doubles,
    lib,
    read_list,
    read_numbers,
    read_text,
)


class Evaluation:
    """Labels with their predictions. `evaluation["roc_auc"]` gives any metric.

    `predicted` holds values, labels, scores or the larger class's probability, or else
    a column of probabilities for each class. With several targets it has the shape of
    `y`. Model.evaluate makes one from a model.
    """

    def __init__(
        self,
        y: ArrayLike,
        predicted: ArrayLike,
        *,
        weight: ArrayLike | None = None,
        group: ArrayLike | None = None,
        classes: ArrayLike | None = None,
    ) -> None:
        y = as_array(y, "y")
        self._has_several_targets = has_several_targets(y)
        labels = as_doubles(y, "y", 2 if self._has_several_targets else 1)

        def per_row(values: ArrayLike, what: str, dimensions: int = 1) -> Array:
            array = as_doubles(values, what, dimensions)
            if len(array) != len(labels):
                raise DataError(
                    f"{what} has {len(array)} rows, but y has {len(labels)}"
                )
            return array

        scores = per_row(predicted, "predicted", 2)
        weights = doubles(None if weight is None else per_row(weight, "weight"))
        if self._has_several_targets:
            if scores.shape != labels.shape:
                raise DataError(f"predicted is {scores.shape}, but y is {labels.shape}")
            if group is not None or classes is not None:
                raise DataError("group and classes do not go with several targets")
            tables = (doubles(labels), doubles(scores), *labels.shape, weights)
            self._handle = construct(
                "gb_evaluation **", lib.gb_evaluate_targets, *tables
            )
            return
        known = as_doubles([] if classes is None else classes, "classes")
        self._handle = construct(
            "gb_evaluation **",
            lib.gb_evaluate_arrays,
            doubles(labels),
            doubles(scores),
            len(labels),
            scores.shape[1] if scores.ndim == 2 else 1,
            weights,
            doubles(None if group is None else per_row(group_numbers(group), "group")),
            doubles(known if known.size else None),
            known.size,
        )

    @classmethod
    def _own(cls, handle: Pointer, has_several_targets: bool) -> Self:
        evaluation = object.__new__(cls)
        evaluation._handle = handle
        evaluation._has_several_targets = has_several_targets
        return evaluation

    def _get(self, name: str) -> Array:
        return read_numbers(lib.gb_evaluation_get, self._handle, c_text(name))

    def __getitem__(self, metric: str) -> float:
        return float(self._get(metric).item())

    def metrics(self) -> dict[str, float]:
        """The usual metrics for this kind of model, after those of its `scoring`."""
        names = read_list(lib.gb_evaluation_metrics, self._handle)
        return {name: self[name] for name in names}

    @property
    def classes(self) -> Array:
        return self._get("classes")

    def confusion_matrix(self) -> Array:
        """A row for each label and a column for each prediction, as in `classes`.

        With several targets, one such 2 x 2 matrix for each.
        """
        shape = (-1, 2, 2) if self._has_several_targets else (len(self.classes), -1)
        return self._get("confusion_matrix").reshape(shape)

    def roc_curve(self) -> tuple[Array, Array, Array]:
        """False positive rates, true positive rates and thresholds."""
        false, true, thresholds = self._get("roc_curve").reshape(-1, 3).T
        return false, true, thresholds

    def precision_recall_curve(self) -> tuple[Array, Array, Array]:
        """Precisions, recalls and thresholds."""
        points = self._get("precision_recall_curve").reshape(-1, 3)
        return points[:, 0], points[:, 1], points[:, 2]

    def report(self) -> str:
        """Precision, recall, F1 and support by class."""
        return read_text(lib.gb_evaluation_report, self._handle)
