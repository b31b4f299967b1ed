"""A learning problem as plain arrays, which every library is given alike."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .gboost import Array, Data


@dataclass(frozen=True)
class Rows:
    x: Any
    label: Array
    weight: Array | None = None
    offset: Array | None = None
    group: Array | None = None

    def take(self, rows: Array | slice) -> "Rows":
        parts = (None if part is None else part[rows] for part in vars(self).values())
        return Rows(*parts)  # type: ignore[arg-type]

    def data(self) -> Data:
        return Data(**vars(self))

    def group_sizes(self) -> Array | None:
        """Groups are ascending, so their counts come in the order of the rows."""
        if self.group is None:
            return None
        return np.unique_counts(self.group).counts


@dataclass(frozen=True)
class Problem:
    """Class labels and categorical columns hold codes from 0; NaN is missing."""

    train: Rows
    test: Rows
    categorical: tuple[int, ...] = ()
    classes: int = 0
