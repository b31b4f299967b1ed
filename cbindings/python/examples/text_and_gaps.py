"""Predicts who leaves, from a generated table with text and missing values."""

import numpy as np
import pandas as pd
from sklearn.metrics import classification_report
from sklearn.model_selection import train_test_split

from gboost import GradientBoostingClassifier

random = np.random.default_rng(0)
rows = 3000
customers = pd.DataFrame(
    {
        "contract": pd.Categorical(random.choice(["monthly", "yearly"], rows)),
        "region": random.choice(["north", "south", "east", "west"], rows),
        "months": random.integers(1, 60, rows),
        "rating": pd.array(random.integers(1, 6, rows), "Int64"),
    }
)
risk = 3 * (customers["contract"] == "monthly") + 2 * (customers["region"] == "east")
risk += 3 - customers["rating"].astype(float) - customers["months"] / 12
outcome = np.where(risk + random.logistic(size=rows) > 0, "leaves", "stays")
# Those who leave skip the survey more often, so a gap is a clue. Do not fill it in.
skipped = random.random(rows) < np.where(outcome == "leaves", 0.4, 0.1)
customers.loc[skipped, "rating"] = pd.NA
customers.loc[random.random(rows) < 0.1, "region"] = None

train, test, y_train, y_test = train_test_split(customers, outcome, random_state=0)
model = GradientBoostingClassifier(n_estimators=1000, n_iter_no_change=20)
model.fit(train, y_train)
accuracy = model.score(test, y_test)
print(f"stopped at {model.n_estimators_} stages")
print(classification_report(y_test, model.predict(test)))

print(f"what pushes one customer towards '{model.classes_[1]}':")
reasons = model.shap_values(test.head(1))[0, :-1]
print(pd.DataFrame({"value": test.iloc[0], "log-odds": reasons.round(2)}))
