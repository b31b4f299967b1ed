"""Scores rows.txt with model.gboost, from a data frame, and prints the doubles' bytes."""

import sys

import gboost
import pandas as pd

homes = pd.read_csv(
    "rows.txt",
    sep=" ",
    names=["town", "roof", "area", "rooms"],
    dtype={"town": "category"},
    converters={"area": float},
)
probabilities = gboost.Model.load("model.gboost").predict(homes, "probability")
sys.stdout.buffer.write(probabilities.tobytes())
