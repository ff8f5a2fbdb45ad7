"""A kind of target that the product lacks goes through analysis, tables and exports by its own class alone."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from orangecontrib.clickstream import count, export_rules
from orangecontrib.clickstream.analysis.evaluation import evaluate_learners
from orangecontrib.clickstream.analysis.inspection import inspect_counts
from orangecontrib.clickstream.analysis.monitoring import monitor_rules
from orangecontrib.clickstream.analysis.schemes import Scheme
from orangecontrib.clickstream.counts.targets import Family, MeanTarget
from orangecontrib.clickstream.counts.targets.mean import Normal
from orangecontrib.clickstream.discovery import find_rules
from orangecontrib.clickstream.options import Settings
from orangecontrib.clickstream.present.evaluation import confusion_listing
from orangecontrib.clickstream.present.monitoring import summary_listing
from orangecontrib.clickstream.present.rules import sentence


class Proportional(Normal):
    own_variance = Family.own_variance

    def variance(self, rate):
        return self.dispersion * rate


class Load(MeanTarget):
    kind, noun, sum_noun = "load", "load", "requests"

    def family(self, trials, positives, squares):
        return Proportional(1.0, positives / trials)


def loads(seed, tablets):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"day": rng.integers(10, size=20_000), "tablet": rng.random(20_000) < 0.2})
    frame["y"] = rng.poisson(np.where(frame["tablet"], tablets, 2))
    return replace(count(frame, target="y", time="day"), target=Load("y"))


def test_its_variance_is_used():
    table = inspect_counts(loads(0, 4)).findings["tablet"].table
    seen, expected = table.observed[:, 0], table.expected[:, 0]
    assert table.chi2 == pytest.approx(np.sum(table.kept * (seen - expected) ** 2 / expected))
    model = find_rules(loads(0, 4), Settings(direction="high"))
    assert not monitor_rules(model, loads(1, 4)).drift
    assert "faded" in [alarm.kind for alarm in monitor_rules(model, loads(1, 2.5)).alarms]


def test_its_words_are_used():
    counts = loads(0, 4)
    model = find_rules(counts)
    assert "the load of y" in sentence(model, model.rules[0])
    assert '"Load"' in export_rules(model, "csv") and ">Load</th>" in export_rules(model, "html")
    assert "Load" in summary_listing(monitor_rules(model, counts), model.target).texts()[0]
    result = evaluate_learners(counts, {"rules": Settings()}, Scheme(folds=2, repeats=1)).results["rules"]
    assert confusion_listing(result).texts()[0] == ("Predicted segment", "Rows", "Y", "Load")
