"""The quick ways through the selection give what the plain ways do."""

import numpy as np
import pandas as pd
import pytest

from orangecontrib.clickstream import count, discover
from orangecontrib.clickstream.discovery import find_rules
from orangecontrib.clickstream.discovery.stats.regression import JointFit
from orangecontrib.clickstream.rules import Condition, Covers
from tests.support import simulated
from tests.support.simulated import REPORT


def visits(seed=0, rows=6000):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({name: rng.choice(list("uvw"), rows) for name in "abc"}).assign(day=rng.integers(9, size=rows))
    is_decided = (frame["a"] == "u") & (rng.random(rows) < 0.3)
    return frame.assign(y=np.where(is_decided, "news", rng.choice(["news", "sport", "shop"], rows)))


def fit_of(counts, terms):
    fit, covers = JointFit.of_intercept(counts), Covers(counts)
    for term in terms:
        fit = fit.with_term(term, covers.cells(term))
    return fit


A, B, C = (Condition(name, "equal", ("u",)) for name in "abc")


def test_sums_by_pattern_are_the_sums_cell_by_cell():
    counts = count(visits(), target="y", positive="news")
    fit, covers, rules = fit_of(counts, [(A,), (B, C)]), Covers(counts), [(A,), (B,), (A, C), ()]
    figures = np.random.default_rng(0).normal(size=(len(fit.trials), 4))
    by_cell = [(counts.trials * covers.cells(rule)) @ figures[fit.pattern_of_cell] for rule in rules]
    tallied = covers.tally_patterns(covers.rows(rules), covers.sums(rules)[:, 0], fit.pattern_of_cell, figures)
    np.testing.assert_allclose(tallied, by_cell)


def test_rules_have_the_same_cells_only_if_no_cell_differs():
    frame = visits().assign(number=np.arange(6000) % 900)
    is_first = frame.index == frame["a"].eq("u").iloc[3000:].idxmax()
    frame = frame.assign(copy=frame["a"], nearly=frame["a"].mask(is_first, "v"))
    covers = Covers(count(frame, target="y", positive="news"))
    copy, nearly = (Condition(name, "equal", ("u",)) for name in ("copy", "nearly"))
    rules = [(B,), (copy,), (nearly,), (A, B), (A, copy), ()]
    assert covers.same_cells(covers.rows(rules), covers.bits([A])) == [1, 4]


def test_a_fit_does_not_depend_on_the_way_to_it():
    counts = count(visits(), target="y", positive="news")
    direct, roundabout = fit_of(counts, [(A,), (B, C)]), fit_of(counts, [(A, B), (A,), (B, C)]).without((A, B))
    assert len(direct.trials) == 4 and direct.effect((A,)) > 0.5
    np.testing.assert_allclose(roundabout.effects, direct.effects, atol=1e-3)
    assert roundabout.log_likelihood == pytest.approx(direct.log_likelihood, abs=1e-3)


def test_a_value_of_a_nominal_target_gets_the_rules_that_it_would_alone():
    frame = visits()
    together = [rule for rule in discover(frame, target="y", time="day").rules if rule.value == "news"]
    alone = discover(frame, target="y", time="day", positive="news", alpha=0.05 / 3).rules
    assert [rule.text for rule in together] == [rule.text for rule in alone] == ["a=u"]
    assert together[0].interval == pytest.approx(alone[0].interval)


def test_a_bare_model_has_the_same_rules():
    counts = count(simulated.report(0, factor=1.5), **REPORT)
    whole, bare = find_rules(counts), find_rules(counts, bare=True)
    assert whole.rules and bare.rules == whole.rules
    assert whole.near_misses and not bare.near_misses
