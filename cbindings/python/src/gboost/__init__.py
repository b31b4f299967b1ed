"""Gradient-boosted decision trees.

The two estimators stand in for scikit-learn's. Model and Data reach the whole C interface.
"""

from ._classifier import GradientBoostingClassifier
from ._data import Data
from ._evaluation import Evaluation
from ._hooks import Progress
from ._library import (
    DataError,
    Error,
    FormatError,
    NotFittedError,
    ParameterError,
    version,
)
from ._metrics import Metric
from ._model import Model
from ._notebook import Report
from ._ranks import Communicator
from ._regressor import GradientBoostingRegressor
from ._results import Results
from ._scorer import OffsetScorer

__version__ = version()

__all__ = [
    "Communicator",
    "Data",
    "DataError",
    "Error",
    "Evaluation",
    "FormatError",
    "GradientBoostingClassifier",
    "GradientBoostingRegressor",
    "Metric",
    "Model",
    "NotFittedError",
    "OffsetScorer",
    "ParameterError",
    "Progress",
    "Report",
    "Results",
]
