"""Seeded property tests: the compiled core agrees with its naive twin."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from orangecontrib.clickstream import count, discover
from orangecontrib.clickstream.base._popcount import instruction_sets
from orangecontrib.clickstream.counts.targets.rate import Binomial
from orangecontrib.clickstream.discovery.methods import METHODS
from orangecontrib.clickstream.discovery.search.exhaustive import ExhaustiveSearch
from orangecontrib.clickstream.discovery.stats.significance import log_p_values
from orangecontrib.clickstream.options import Settings
from orangecontrib.clickstream.options.discovery import KINDS, MEASURES, PREDICTIONS
from orangecontrib.clickstream.rules import Condition, Covers
from orangecontrib.clickstream.rules import cell_sets as covers
from tests.support import naive
from tests.support.tables import COUNTS, as_raw_rows, as_weighted_rows, random_table

KERNELS = ["weighted", *instruction_sets()]


def set_up(frame, **settings):
    task = METHODS[settings.get("method", "significant")].prepare(count(frame, **COUNTS), Settings(**settings))
    return task, naive.Naive(frame, task.space.items)


def rule_sets(model):
    return [frozenset(rule.conditions) for rule in model.rules]


def assert_finds_all(frame, kernel, depth, **settings):
    task, twin = set_up(frame, method="thesis", depth=depth, **settings)
    found = ExhaustiveSearch(task.space, task.search.depth, kernel).run(task.scoring)
    nodes = np.flatnonzero(found.lengths >= max(task.space.required, 1)).astype(np.int32)
    rules = list(map(frozenset, task.space.conjunctions(found.paths(nodes))))
    expected = twin.search(depth, settings["min_coverage"], settings.get("require", ()))
    assert len(rules) == len(expected) > 0
    assert set(rules) == set(expected)
    np.testing.assert_allclose(found.sums[nodes, :2], [twin.sums(rule) for rule in rules], atol=1e-9)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("seed", range(4))
def test_search(kernel, seed):
    frame = random_table(seed, attributes=5, rows=[60, 2500][seed % 2], weights=["unit", "whole"][seed // 2])
    assert_finds_all(frame, kernel, 4, min_coverage=1 + 6 * seed, threads=1 + seed % 3)


@pytest.mark.parametrize("kernel", KERNELS[:2])
@pytest.mark.parametrize("seed", range(4))
def test_search_with_every_kind_of_condition(kernel, seed):
    frame = random_table(seed, attributes=2, values=8, numeric=1)
    frame["a1"] = frame["a1"].astype(pd.CategoricalDtype(ordered=bool(seed % 2)))
    assert_finds_all(frame, kernel, 2, min_coverage=15, conditions=KINDS, bins=4)


@pytest.mark.parametrize("kernel", KERNELS[:2])
@pytest.mark.parametrize("require", [("a2",), ("a3", "a0")])
def test_search_with_required_attributes(kernel, require):
    assert_finds_all(random_table(3), kernel, 2, min_coverage=4, require=require)


@pytest.mark.parametrize("kernel", KERNELS[:2])
def test_search_past_64_bits_of_attributes(kernel):
    frame = random_table(5, attributes=40, rows=60)
    assert sum(np.log2(frame[name].nunique() + 1) for name in frame.columns[:-2]) > 64
    assert_finds_all(pd.concat([frame, frame.assign(a39="v0")]), kernel, 2, min_coverage=60)


@pytest.mark.parametrize("seed", range(len(MEASURES)))
def test_thesis_step_by_step(seed):
    measure, direction, bias_check = list(MEASURES)[seed], ["both", "high", "low"][seed % 3], bool(seed % 4)
    frame = random_table(seed, weights=["whole", "fractional"][seed % 2])
    settings = {"method": "thesis", "depth": 3, "min_coverage": 12, "min_bias": 0.05, "direction": direction}
    _, twin = set_up(frame, **settings)
    searched = twin.search(3, 12)
    biased = twin.biased(searched, 0.05, direction)
    filtered = twin.chi2_filter(biased)
    assert set(rule_sets(discover(frame, **COUNTS, **settings, covering=False))) == set(filtered)
    model = discover(frame, **COUNTS, **settings, measure=measure, bias_check=bias_check)
    assert [step.rules for step in model.steps[:3]] == [len(searched), len(biased), len(filtered)]
    assert twin.is_covering(rule_sets(model), filtered, measure, 12, 0.05 if bias_check else None)


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("weights", ["unit", "fractional"])
def test_top_is_exact_despite_pruning(measure, weights):
    seed = list(MEASURES).index(measure)
    direction, coverage = ["high", "both", "low"][seed % 3], 1 + 4 * (seed % 2)
    frame = random_table(seed, attributes=5, values=3, weights=weights)
    settings = {"method": "top", "depth": 4, "min_coverage": coverage, "measure": measure, "direction": direction}
    _, twin = set_up(frame, **settings)
    merits = {rule: twin.merit(rule, measure) for rule in twin.biased(twin.search(4, coverage), 0, direction)}
    model = discover(frame, **COUNTS, **settings, top=15, threads=2)

    def rank(rule):
        return -round(merits[rule], 9), len(rule), -round(twin.sums(rule)[0], 7)

    assert list(map(rank, rule_sets(model))) == sorted(map(rank, merits))[:15]
    assert [abs(rule.quality) for rule in model] == pytest.approx([abs(merits[rule]) for rule in rule_sets(model)])


@pytest.mark.parametrize("measure", ["wracc", "significance", "bias", "support", "coverage", "length"])
@pytest.mark.parametrize("direction", ["high", "low", "both"])
@pytest.mark.parametrize("rare", ["positives", "negatives"])
def test_both_kernels_find_the_same_top_among_many_trials(measure, direction, rare):
    frame = random_table(4, attributes=7, rows=8000)
    frame["p"] = np.minimum(frame["p"], 1) if rare == "positives" else np.maximum(frame["p"], frame["n"] - 1)
    task, _ = set_up(frame, method="top", measure=measure, direction=direction, min_coverage=50, depth=4)
    tops = []
    for kernel in KERNELS:
        found = ExhaustiveSearch(task.space, 4, kernel).run(task.scoring, 30)
        nodes = found.ranked(found.wanted)[:30]
        tops.append((found.paths(nodes).tolist(), found.sums[nodes].tolist()))
    assert tops == [tops[0]] * len(KERNELS)


@pytest.mark.parametrize("prediction", [*PREDICTIONS, "significant", "scorecard"])
def test_prediction(prediction):
    frame, fresh = (random_table(seed, numeric=2, values=4 + seed, rows=200) for seed in (1, 2))
    if prediction not in PREDICTIONS:
        model = discover(frame, **COUNTS, method=prediction)
    else:
        loose = {"min_coverage": 40, "min_bias": 0.1, "depth": 2, "covering": False, "top": 150}
        model = discover(frame, **COUNTS, method="thesis", conditions=KINDS, prediction=prediction, **loose)
        assert len(model) > 64
    expected, predicted = naive.predict(model, fresh), model.predict(fresh)
    assert predicted["segment"].tolist() == expected["segment"].tolist()
    np.testing.assert_allclose(predicted["rate"], expected["rate"])


@pytest.mark.parametrize("method", ["significant", "thesis", "top", "scorecard"])
def test_neither_merging_nor_threads_change_the_result(method):
    frame = random_table(7, attributes=5, rows=400, numeric=2)
    settings = {"method": method, "min_coverage": 25, "depth": 3}
    expected = discover(frame, **COUNTS, **settings, threads=1).to_frame()
    assert len(expected) > 2
    for model in (
        discover(frame, **COUNTS, **settings, threads=5),
        discover(as_weighted_rows(frame), target="y", weight="w", **settings),
        discover(as_raw_rows(frame), target="y", **settings, threads=2),
    ):
        pd.testing.assert_frame_equal(model.to_frame(), expected)


def test_fishers_test_matches_scipy_far_into_the_tails():
    rng = np.random.default_rng(0)
    total = rng.integers(10, 10**7, 200)
    n, positives = (rng.integers(1, np.maximum(total // rng.choice([2, 50, 5000], 200), 2)) for _ in range(2))
    p = np.minimum(rng.poisson(n * positives / total * rng.choice([0.7, 1, 1.3], 200)), np.minimum(n, positives))
    tails = [
        stats.hypergeom.logsf(a - 1, *own) if a * own[0] >= own[1] * own[2] else stats.hypergeom.logcdf(a, *own)
        for a, *own in zip(p[n < 3e4], total[n < 3e4], positives[n < 3e4], n[n < 3e4], strict=True)
    ]
    ours = log_p_values(np.column_stack([n, p, 0 * n]), np.column_stack([total, positives, 0 * n]), Binomial())
    np.testing.assert_allclose(ours[n < 3e4], np.minimum(np.array(tails) + np.log(2), 0), atol=1e-5)


def test_sums_in_planes_are_the_sums_cell_by_cell(monkeypatch):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 5, (3000, 6)).astype(str)).assign(trials=rng.integers(1, 70, 3000))
    counts = count(frame.assign(positives=rng.binomial(frame["trials"], 0.1)), positives="positives", trials="trials")
    rules = [[Condition(str(at), "not", (str(rng.integers(5)),)) for at in range(length)] for length in range(7)]
    within = Covers.packed(rng.random(len(counts)) < 0.5)
    wanted = [Covers(counts).sums(rules, cells) for cells in (None, within)]
    monkeypatch.setattr(covers, "FEWEST_CELLS_IN_PLANES", 1)
    monkeypatch.delattr(covers._cell_sets, "tally")
    np.testing.assert_array_equal([Covers(counts).sums(rules, cells) for cells in (None, within)], wanted)
