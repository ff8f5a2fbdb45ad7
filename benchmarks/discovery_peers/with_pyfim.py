"""Eclat counts the trials of every subgroup, and nothing else. A border that nothing reaches suppresses its output."""

import fim
import pandas as pd
from job import JOB, best_time, report

frame = pd.read_csv(JOB["path"])
weights = frame.pop("trials").tolist()
items = [pd.factorize(frame[name])[0] + 1000 * at for at, name in enumerate(frame.columns.drop("positives"))]
transactions = dict(zip(zip(*(column.tolist() for column in items), strict=True), weights, strict=True))
options = {"target": "s", "supp": -JOB["coverage"], "zmax": JOB["depth"]}
seconds, _ = best_time(lambda: fim.eclat(transactions, **options, border=[2**30] * (JOB["depth"] + 1)))
report(seconds, len(fim.eclat(transactions, **options)))
