"""The scorecard's held-out AUC on public tables, beside XGBoost, Orange's CN2 and a tree of the same size."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.tree import DecisionTreeClassifier

from orangecontrib.clickstream import discover

from . import tables
from .discovery import XGBOOST
from .peers import ask, python_with

SPLITS = 5
# CN2 takes many minutes on a whole table, so it gets the first split only.
CN2_SPLITS = 1


def run() -> pd.DataFrame:
    rows = []
    for name in ("adult", "bank", "online_shoppers", "talkingdata"):
        if (frame := tables.public(name)) is None:
            continue
        splits = StratifiedShuffleSplit(SPLITS, test_size=0.3, random_state=0).split(frame, frame["positives"])
        scores = pd.DataFrame(
            [_split(frame, frame.index.isin(test), at < CN2_SPLITS) for at, (_, test) in enumerate(splits)]
        )
        gaps = scores["XGBoost"] - scores["scorecard"]
        first = {"scorecard, first split": scores["scorecard"][0]}
        rows.append({"table": name, **scores.mean(), **first, "gap": gaps.mean(), "gap's stdev": gaps.std()})
    return pd.DataFrame(rows)


def _split(frame: pd.DataFrame, held_out: np.ndarray, with_cn2: bool) -> dict[str, float]:
    attributes, clicked = frame.drop(columns=list(tables.COUNTS)), frame["positives"]
    model = discover(frame[~held_out], **tables.COUNTS, method="scorecard")
    with TemporaryDirectory() as folder:
        frame.assign(held_out=held_out).to_csv(path := Path(folder) / "table.csv", index=False)
        boosted = ask(
            python_with(*XGBOOST),
            "with_xgboost.py",
            path=path,
            nominal=list(attributes.select_dtypes([object, "string"])),
        )
    dummies = pd.get_dummies(attributes)
    tree = DecisionTreeClassifier(max_leaf_nodes=len(model) + 1, random_state=0).fit(
        dummies[~held_out], clicked[~held_out]
    )
    rates = {
        "scorecard": model.predict(frame[held_out])["rate"],
        "XGBoost": boosted["answer"],
        "tree": tree.predict_proba(dummies[held_out])[:, 1],
        **({"CN2, first split": _cn2(attributes, clicked, held_out)} if with_cn2 else {}),
    }
    return {"rules": len(model)} | {name: roc_auc_score(clicked[held_out], own) for name, own in rates.items()}


def _cn2(attributes: pd.DataFrame, clicked: pd.Series, held_out: np.ndarray) -> np.ndarray:
    """With rules of at least 50 rows and at most 3 conditions: its default of one row makes thousands of rules."""
    from Orange.classification import CN2Learner

    from orangecontrib.clickstream.bridge.frames import table_from_frame

    rows = attributes.astype(dict.fromkeys(attributes.select_dtypes([object, "string", bool]), "category"))
    table = table_from_frame(rows.assign(clicked=clicked.astype(str).astype("category")), target="clicked")
    learner = CN2Learner()
    learner.rule_finder.general_validator.min_covered_examples = 50
    learner.rule_finder.general_validator.max_rule_length = 3
    learner.rule_finder.search_strategy.constrain_continuous = True
    model = learner(table[~held_out])
    return model(table[held_out], model.Probs)[:, 1]
