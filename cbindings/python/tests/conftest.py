import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def numbers(random):
    """Exact in float32, so that scikit-learn sees the same features."""
    X = random.normal(size=(300, 4)).astype(np.float32).astype(np.float64)
    return X, X[:, 0] + X[:, 1] * X[:, 2] + 0.3 * random.normal(size=len(X))


@pytest.fixture
def shops(random):
    """The label is a function of the columns, gaps included."""
    frame = pd.DataFrame(
        {
            "town": random.choice(np.array(["Århus", "Bern", "Cork", None]), 400),
            "chain": pd.Categorical(random.choice([30, 10, 20], 400), [20, 30, 10]),
            "staff": pd.array(random.choice(np.array([1, 2, None]), 400), "Int64"),
        }
    )
    y = 4.0 * (frame["town"] == "Bern") + 2 * (frame["chain"] == 20)
    return frame, (y + frame["staff"].isna() - 3 * frame["town"].isna()).to_numpy()
