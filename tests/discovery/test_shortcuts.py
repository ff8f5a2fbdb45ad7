"""The quick ways through the selection give what the plain ways do."""

import numpy as np
import pandas as pd
import pytest

from orangecontrib.clickstream import count, discover
from orangecontrib.clickstream.discovery import find_rules
from orangecontrib.clickstream.discovery.kernels._fits import fit_levels
from orangecontrib.clickstream.discovery.search.exhaustive import ExhaustiveSearch
from orangecontrib.clickstream.discovery.space.measures import RESIDUAL, Scoring
from orangecontrib.clickstream.discovery.space.space import Space
from orangecontrib.clickstream.discovery.stats.regression import JointFit
from orangecontrib.clickstream.rules import Condition, Covers
from orangecontrib.clickstream.rules.cell_sets import cell_weights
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


@pytest.mark.parametrize("sizes", [(2, 3, 4, 3), (30, 20, 25, 6, 4), (200, 3, 2)])
def test_the_weighted_search_sums_each_rules_cells_whether_or_not_rows_merge(sizes):
    rng = np.random.default_rng(0)
    labels = {f"a{at}": rng.choice([*map("v{}".format, range(size)), None], 600) for at, size in enumerate(sizes)}
    frame = pd.DataFrame(labels).assign(x=rng.integers(5, size=600), y=rng.random(600) < 0.3)
    counts = count(frame, target="y")
    scoring = Scoring("wracc", *counts.totals, counts.family, min_coverage=4)
    space = Space(counts, scoring, ("equal", "interval", "not", "missing"))
    found = ExhaustiveSearch(space, 3, "weighted").run(scoring)
    nodes = rng.integers(1, len(found.sums), size=2000, dtype=np.int32)
    np.testing.assert_array_equal(found.sums[nodes], space.covers.sums(space.conjunctions(found.paths(nodes))))


@pytest.mark.parametrize("rate", [0.003, 0.4, 0.99])
def test_a_search_for_what_a_model_misses_most_skips_none_of_the_best(rate):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.choice(list("uvwxyz"), 5000) for name in "abcde"})
    counts = count(frame.assign(y=rng.random(5000) < rate), target="y", positive="True")
    scoring = Scoring(RESIDUAL, *counts.totals, counts.family, min_coverage=5)
    weights = cell_weights(counts, counts.trials * rate * rng.uniform(0.9, 1, len(counts)))
    search = ExhaustiveSearch(Space(counts, scoring), 3)
    few, every = (search.run(scoring, keep, weights) for keep in (30, 0))
    best_of_few, best_of_every = (np.sort(found.merits(found.wanted))[-30:] for found in (few, every))
    assert len(few.sums) < len(every.sums) / 2
    np.testing.assert_allclose(best_of_few, best_of_every)


def test_a_conditions_bits_are_the_cells_that_meet_it():
    frame = visits(rows=700).assign(b=lambda own: own["b"].mask(own["day"] == 0))
    counts = count(frame, target="y", positive="news")
    covers, cells = Covers(counts), counts.attribute_frame()
    expected = {
        A: cells["a"] == "u",
        Condition("a", "equal", ("absent",)): np.zeros(len(cells), bool),
        Condition("b", "missing"): cells["b"].isna(),
        Condition("b", "not", ("u",)): cells["b"].isin(["v", "w"]),
        Condition("b", "set", ("u", "w")): cells["b"].isin(["u", "w"]),
        Condition("day", "interval", (), 2, 5): cells["day"].between(2, 4),
    }
    for condition, meets in expected.items():
        np.testing.assert_array_equal(covers.cells([condition]), meets)


@pytest.mark.parametrize("of_odds", [False, True])
def test_levels_are_fitted_as_plain_sweeps_fit_them(of_odds):
    rng = np.random.default_rng(0)
    levels, trials = rng.integers(4, size=(3, 50), dtype=np.int32), rng.uniform(1, 9, 50)
    sizes = np.array([np.bincount(own, trials) for own in levels]) + 0.1
    seen, start = rng.uniform(0.2, 0.4, sizes.shape), rng.uniform(0.3, 0.5, 50)
    values = start
    for own, size, wanted in 2 * list(zip(levels, sizes, seen, strict=True)):
        fitted = (np.bincount(own, trials * (values / (1 + values) if of_odds else values)) + 0.03) / size
        odds_ratios = wanted / (1 - wanted) / (fitted / (1 - fitted))
        values = values * odds_ratios[own] if of_odds else values + (wanted - fitted)[own]
    np.testing.assert_allclose(fit_levels(levels, trials, start, sizes, seen, 0.03, of_odds, 2), values)
