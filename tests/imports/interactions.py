"""Records XGBoost's SHAP interaction values for some of the models in this folder.

python tests/imports/interactions.py
"""

import json
from pathlib import Path

import numpy as np
import xgboost as xgb

HERE = Path(__file__).parent
ROWS = 9


def interactions(name):
    case = json.loads((HERE / f"{name}.expected").read_text())
    rows = np.array(case["columns"], float).T[:ROWS]
    booster = xgb.Booster(model_file=HERE / case["files"][0])
    data = xgb.DMatrix(
        rows, feature_types=booster.feature_types, enable_categorical=True
    )
    values = booster.predict(data, pred_interactions=True)
    return [float(f"{value:.7g}") for value in values.ravel()]


if __name__ == "__main__":
    names = [f"xgboost-{name}" for name in ("regression", "multiclass", "dart")]
    names += [f"releases/xgboost-3.5.0-vector-{name}" for name in ("dart", "labels")]
    text = json.dumps({name: interactions(name) for name in names}, separators=",:")
    (HERE / "interactions.answers").write_text(text + "\n")
