"""200 trees with XGBoost's own handling of categories: timed on counts, or scored on held-out rows."""

import pandas as pd
import xgboost
from job import JOB, best_time, report

frame = pd.read_csv(JOB["path"])
trials, positives, held_out = (
    frame.pop(name) if name in frame else None for name in ("trials", "positives", "held_out")
)
frame = frame.astype(dict.fromkeys(JOB["nominal"], "category"))
learning = slice(None) if held_out is None else ~held_out


def fit() -> xgboost.Booster:
    rates = (positives / trials)[learning]
    data = xgboost.QuantileDMatrix(frame[learning], rates, weight=trials[learning], enable_categorical=True)
    return xgboost.train({"objective": "binary:logistic", "max_depth": 5, "eta": 0.05}, data, 200)


seconds, model = best_time(fit) if held_out is None else (0, fit())
report(seconds, model.inplace_predict(frame if held_out is None else frame[held_out]).tolist())
