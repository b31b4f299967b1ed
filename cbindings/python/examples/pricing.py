"""Prices used cars from text columns, with a range for each. The sales are generated."""

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from gboost import GradientBoostingRegressor

random = np.random.default_rng(0)
rows = 4000
new_price = {"city": 14000, "estate": 27000, "van": 31000, "coupe": 45000}
premium = {"petrol": 1.0, "diesel": 0.9, "electric": 1.3}
cars = pd.DataFrame(
    {
        "body": random.choice(list(new_price), rows),
        "fuel": random.choice(list(premium), rows),
        "age": random.integers(0, 15, rows),
    }
)
worth = cars["body"].map(new_price) * cars["fuel"].map(premium) * 0.87 ** cars["age"]
price = worth * random.lognormal(0, 0.1, rows)
train, test, train_price, test_price = train_test_split(cars, price, random_state=0)

# Text needs no encoding. The gamma loss suits errors that grow with the price.
model = GradientBoostingRegressor(loss="gamma", n_estimators=200).fit(
    train, train_price
)
error = np.mean(np.abs(model.predict(test) / test_price - 1))
print(f"mean error {error:.1%}")

low, high = (
    GradientBoostingRegressor(loss="quantile", alpha=alpha, n_estimators=300)
    .fit(train, train_price)
    .predict(test)
    for alpha in (0.1, 0.9)
)
covered = np.mean((low <= test_price) & (test_price <= high))
print(f"the 80% range holds {covered:.1%} of the test prices")

# A fuel that training never saw counts as missing.
offers = pd.DataFrame({"body": "van", "fuel": ["electric", "hydrogen"], "age": 3})
print(offers.assign(price=model.predict(offers).round(-1)))
