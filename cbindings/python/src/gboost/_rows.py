"""The arguments of an estimator's method that describe one set of rows."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from ._library import DataError


@dataclass
class Rows:
    X: Any
    y: ArrayLike | None
    weight: ArrayLike | None
    offset: ArrayLike | None
    group: ArrayLike | None
    event: ArrayLike | None

    def are_given(self) -> bool:
        """For validation rows, which are optional."""
        if all(part is None for part in vars(self).values()):
            return False
        if self.X is None or self.y is None:
            raise DataError("validation rows need both X_val and y_val")
        return True

    def arguments(self, suffix: str) -> dict[str, Any]:
        """By the names that fit has for them."""
        names = ("X", "y", "sample_weight", "offset", "group", "event")
        parts = zip(names, vars(self).values(), strict=True)
        return {name + suffix: part for name, part in parts}
