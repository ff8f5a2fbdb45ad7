"""Whether rows, or the values of some attribute, differ among themselves by more than their attributes explain."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from ...counts import Attribute, Codes, Counts, Family, Floats, Strata, sums_by
from ...counts.binning import even_splits
from ...counts.coding import recoded
from ..kernels._fits import fit_levels, level_sums

FEWEST_SPARE_ROWS = 10
"""With fewer degrees of freedom, rows that differ cannot be told from an interaction of their attributes."""
FEWEST_CLUSTERS = 20
"""An attribute with so many values may be a unit that nobody has marked, such as the page or the campaign."""
LEVEL = 0.02
"""Rows, or clusters, are taken to differ if their test passes at this level."""
TYPICAL_SWING = 0.1**2
"""The test of rows is most powerful where their rates spread by about a tenth, which is where it starts to matter."""
NESTED = 0.5
"""An attribute belongs to the clusters if they account for this share of its variation."""
ROWS_A_PARAMETER = 20
"""A table with so many rows for each main effect can afford to fit them all."""
EFFECT_LEVEL = 0.05
FEWEST_EQUAL_CLUSTERS = 8
"""If a few values hold nearly all the trials, as a few browsers do, they are too few to compare."""
ENOUGH_ROWS = 4000
"""So many rows tell their variance to within a few per cent."""
FEWEST_TRIALS_A_LEVEL = 50
BINS = 5
SWEEPS = 6


class RowSpread(NamedTuple):
    """This is how much the rows of a report differ, beyond chance and their attributes."""

    correlation: float
    """Williams's ρ. It is 0 unless the rows were found to differ."""
    is_testable: bool = True


def row_spread(counts: Counts, rows: Strata, subgroups: Sequence[np.ndarray] = ()) -> RowSpread:
    """Estimate ρ in Var(positives) = n μ(1 − μ) (1 + (n − 1) ρ), for a row of n trials (Williams 1982).

    μ comes from a fit of the main effects, the days and these `subgroups` of cells. ρ makes Pearson's statistic about
    that fit equal its degrees of freedom.
    """
    main_effects = _main_effects(counts, len(rows.cell))
    if len(counts.attributes) == 1 and counts.attributes[0].kind == "nominal" and 2 * len(counts) <= len(rows.cell):
        main_effects = [np.arange(len(counts))]  # However many its values are, they are what rules will be about.
    rows = _telling_rows(rows, max(ENOUGH_ROWS, ROWS_A_PARAMETER * len(counts.days.labels if counts.days else ())))
    main_effects = [levels[rows.cell] for levels in main_effects]
    factors = [cells[rows.cell].astype(np.intp) for cells in subgroups]
    if counts.days is not None:
        factors.append(np.searchsorted(counts.days.labels, rows.labels[rows.group]))
    parameters = 1 + sum(np.count_nonzero(np.bincount(levels)) - 1 for levels in (*main_effects, *factors))
    if len(rows.cell) - parameters < FEWEST_SPARE_ROWS:
        return RowSpread(0.0, is_testable=False)
    if len(rows.cell) < ROWS_A_PARAMETER * parameters:
        main_effects = _telling_effects(counts, rows, factors, main_effects)
    factors += main_effects
    residuals = _Residuals.of(counts, rows, factors, 0.0)
    if not _differ(residuals.pearson, residuals.variances, residuals.leverage, rows.trials):
        return RowSpread(0.0)
    for _ in range(2):  # The fit depends on ρ through the rows' weights.
        residuals = _Residuals.of(counts, rows, factors, residuals.correlation(rows.trials))
    return RowSpread(residuals.correlation(rows.trials))


def _telling_rows(rows: Strata, most: int) -> Strata:
    """Keep so many rows of a long report: half of them the largest, which show a spread best, and half of any size."""
    if len(rows.cell) <= most:
        return rows
    by_size = rows.largest_first
    is_kept = np.zeros(len(by_size), bool)
    is_kept[by_size[: most // 2]] = True
    is_kept[by_size[np.linspace(most // 2, len(by_size) - 1, most // 2).astype(int)]] = True
    return rows.where(is_kept)


class _Residuals(NamedTuple):
    """These are the rows' departures from a fit, each with the variance that independent trials would give it."""

    excess: Floats
    variances: Floats
    leverage: Floats

    @classmethod
    def of(cls, counts: Counts, rows: Strata, factors: Sequence[Codes], correlation: float) -> "_Residuals":
        family, weights = counts.family, row_weights(rows.trials, correlation)
        offsets = None if counts.offsets is None else counts.offsets[rows.cell]
        trials = weights * rows.trials
        rates, levels = _fit_levels(family, factors, trials, weights * rows.positives, offsets)
        leverage = _leverage(levels, trials * family.information(rates) + 1e-300)
        return cls(
            rows.positives - rows.trials * rates, np.maximum(rows.trials * family.variance(rates), 1e-9), leverage
        )

    @property
    def pearson(self) -> Floats:
        return self.excess**2 / self.variances

    def correlation(self, trials: Floats) -> float:
        """Find by bisection the ρ at which the weighted residuals are as large as expected.

        Rows that expect less than one positive tell little and are noisy, so they weigh less.
        """
        telling = self.variances / (1 + self.variances)
        seen, due = telling * self.pearson, telling @ (1 - self.leverage)
        low, high = math.log(1e-12), 0.0
        for _ in range(16):
            middle = (low + high) / 2
            low, high = (middle, high) if seen @ row_weights(trials, math.exp(middle)) > due else (low, middle)
        return math.exp(high)


def _telling_effects(counts: Counts, rows: Strata, given: list[Codes], candidates: list[Codes]) -> list[Codes]:
    """Choose the main effects that stand out from the rows' own spread, a few at a time.

    In a short table, effects that are only noise would take up the few large rows, which are those that show a spread.
    """
    chosen: list[Codes] = []
    correlation = _Residuals.of(counts, rows, given, 0.0).correlation(rows.trials)
    while True:
        residuals = _Residuals.of(counts, rows, given + chosen, correlation)
        correlation = residuals.correlation(rows.trials)
        weights = row_weights(rows.trials, correlation)
        telling: list[Codes] = []
        others: list[Codes] = []
        for levels in candidates:
            excess, variances = (
                sums_by(levels, weights * residuals.excess),
                sums_by(levels, weights * residuals.variances),
            )
            chi2 = np.sum(excess[variances > 0] ** 2 / variances[variances > 0])
            (telling if chdtrc(np.count_nonzero(variances) - 1, chi2) < EFFECT_LEVEL else others).append(levels)
        if not telling:
            return chosen
        chosen, candidates = chosen + telling, others


def row_weights(trials: Floats, correlation: float) -> Floats:
    """Give the share of a row's trials that count as independent ones: 1 / (1 + (n − 1) ρ)."""
    return 1 / (1 + np.maximum(trials - 1, 0) * correlation)


def telling_rows(variances: Floats) -> float:
    """Count the rows that show how rows differ: (Σ a)² / Σ a², for the weights a of the test of rows (Kish 1965)."""
    weights = variances / (1 + TYPICAL_SWING * variances)
    return float(weights.sum() ** 2 / np.sum(weights**2))


def row_scale(family: Family, rows: Strata) -> float:
    """Estimate how many of these trials are worth one independent trial: Σ (positives − n μ)² / Σ n Var(μ).

    That is the sandwich variance of the overall rate over its plain variance.
    """
    trials = rows.trials.sum()
    rate = rows.positives.sum() / trials
    return float(np.sum((rows.positives - rows.trials * rate) ** 2) / (trials * family.variance(rate))) or 1.0


def scale_within_cells(rows: Strata, dispersions: Floats) -> tuple[float, int]:
    """Estimate how many times more the rows of a cell vary about its rate than its φ says, with the spare rows.

    It is Σ (y − n μ)² / Σ φ n μ (1 − n / N), for a row with n of its cell's N trials. What cells differ by is no part.
    """
    trials, positives = (sums_by(rows.cell, each)[rows.cell] for each in (rows.trials, rows.positives))
    share = rows.trials / np.maximum(trials, 1e-300)
    due = np.sum(dispersions[rows.cell] * positives * share * (1 - share))
    spare = int(np.count_nonzero(positives)) - len(np.unique(rows.cell[positives > 0]))
    return (float(np.sum((rows.positives - positives * share) ** 2) / due), spare) if due > 0 else (1.0, 0)


def main_effect_rates(counts: Counts, family: Family, trials: Floats, positives: Floats) -> Floats:
    """Fit an effect for each value of each attribute to these sums by cell, and give the cells' rates.

    Numbers are cut into bins, and values with under `FEWEST_TRIALS_A_LEVEL` share one effect.
    """
    factors = np.empty((len(counts.attributes), len(counts)), np.int32)
    for factor, attribute, codes, margin in zip(factors, counts.attributes, counts.codes, counts.margins, strict=True):
        levels = _levels(attribute, margin)
        levels = np.where(sums_by(levels, margin[:, 0])[levels] < FEWEST_TRIALS_A_LEVEL, 0, levels + 1)
        factor[:] = _by_cell(levels, codes)
    return _fit_levels(family, factors, trials, positives, None)[0]


def find_clusters(counts: Counts) -> int | None:
    """Find the attribute whose many values are units that other attributes belong to, and that differ in themselves.

    Of several, take that with the largest design effect. A campaign's channel, say, can then be judged only by
    comparing campaigns. An attribute to which nothing belongs cannot mislead, however its values differ.
    """
    effects = {}
    for at in range(len(counts.attributes)):
        nested = _nested_attributes(counts, at) if _has_many_labels(counts, at) else []
        if nested or (counts.attributes[at].kind == "words" and _has_many_labels(counts, at)):
            others = counts.select([name for name in counts.names if name not in nested])
            factors = _main_effects(others, len(counts))
            rates, _ = _fit_levels(counts.family, factors, counts.trials, counts.positives, counts.offsets)
            effects[at] = _cluster_effect(counts, counts.codes[at], rates)
    if not effects:
        return None
    best = max(effects, key=lambda at: effects[at])
    return best if effects[best] > 1 else None


def _main_effects(counts: Counts, rows: int) -> list[Codes]:
    """Give each cell's level of every attribute that has few values. Numbers are cut into bins."""
    factors = []
    for attribute, codes, margin in zip(counts.attributes, counts.codes, counts.margins, strict=True):
        if attribute.kind == "numeric" or (attribute.kind != "words" and len(attribute.values) < FEWEST_CLUSTERS):
            factors.append(_by_cell(_levels(attribute, margin), codes))
    # One that has a value for each row would explain every row. It is a main effect only if it is the only attribute.
    shared = [levels for levels in factors if levels.max() + 1 < rows or len(np.unique(levels)) < rows]
    return shared or factors


def _levels(attribute: Attribute, margin: Floats) -> Codes:
    """Give the level of each of an attribute's codes, from 0 for missing. A number with many values is binned."""
    codes = np.arange(len(attribute.values))
    if attribute.kind == "numeric" and len(codes) >= FEWEST_CLUSTERS:
        codes = np.searchsorted(even_splits(margin[1:, 0], BINS), codes, "right")
    return np.append(0, codes + 1)


def _by_cell(levels: Codes, codes: Codes) -> Codes:
    return recoded(codes, levels[1:], levels[0], np.int32)


def _fit_levels(
    family: Family, factors: Sequence[Codes] | Codes, trials: Floats, positives: Floats, offsets: Floats | None
) -> tuple[Floats, NDArray[np.int32]]:
    """Fit an effect for each level of each factor, one factor at a time. Give each row's rate, and the factors used."""
    positives = family.possible(trials, positives)
    overall = positives.sum() / trials.sum()
    linear = np.full(len(trials), family.link(overall))
    if offsets is not None:
        linear += offsets - np.average(offsets, weights=trials)
        factors = [np.zeros(len(trials), np.intp), *factors]  # The intercept is no longer known beforehand.
    levels = np.asarray(factors, np.int32).reshape(-1, len(trials))
    size = int(levels.max(initial=0)) + 1
    # A trace of the overall rate in every level keeps those without positives finite.
    trace = 0.01 * family.dispersion / family.variance(overall)
    sizes = level_sums(levels, trials, size) + trace
    seen = (level_sums(levels, positives, size) + trace * overall) / sizes
    if family.link_name == "odds":
        odds = fit_levels(levels, trials, np.exp(linear), sizes, seen, trace * overall, True, SWEEPS)
        rates = odds / (1 + odds)
    else:
        rates = fit_levels(levels, trials, linear, sizes, seen, trace * overall, False, SWEEPS)
    return rates, levels


def _leverage(levels: NDArray[np.int32], information: Floats) -> Floats:
    """Give each row's leverage as if the factors were unrelated: its share of each level, less its overall share."""
    by_level = 1 / np.maximum(level_sums(levels, information, int(levels.max(initial=0)) + 1), 1e-300)
    shares = information * sum(inverses.take(own) for inverses, own in zip(by_level, levels, strict=True))
    return np.clip(shares - (len(levels) - 1) * information / information.sum(), 0, 1)


def _differ(pearson: Floats, variances: Floats, leverage: Floats, trials: Floats) -> bool:
    """Test whether rows differ by the score test for a random effect (Dean 1992), with Satterthwaite's χ².

    The statistic is Σ a e² for Pearson's residuals e. Rows weigh by their size, up to where a typical swing would show.
    """
    weights = np.where(trials > 1, variances / (1 + TYPICAL_SWING * variances), 0)
    mean = np.sum(weights * (1 - leverage))
    variance = np.sum(weights**2 * (1 - leverage) * (2 + 1 / variances))
    if mean <= 0:
        return False
    return bool(chdtrc(2 * mean**2 / variance, np.sum(weights * pearson) * 2 * mean / variance) < LEVEL)


def _has_many_labels(counts: Counts, at: int) -> bool:
    attribute = counts.attributes[at]
    if attribute.kind not in ("nominal", "words") or len(attribute.values) < FEWEST_CLUSTERS:
        return False
    sizes = counts.margins[at][:, 0]
    return bool(sizes.sum() ** 2 / np.sum(sizes**2) >= FEWEST_EQUAL_CLUSTERS)


def _nested_attributes(counts: Counts, at: int) -> list[str]:
    """List the attributes whose value mostly follows from this one's.

    The measure is Goodman and Kruskal's (1954) τ for the other's commonest value, less what chance would give.
    Labels that are about as many as this one's are no property of its values, but another name for them.
    """
    sizes = counts.margins[at][:, 0]
    clusters, total = np.add(counts.codes[at], 1, dtype=np.int32), sizes.sum()
    rows = counts.input_rows
    # By chance alone, clusters of few rows look pure.
    squares = sizes if rows is None else sums_by(clusters[rows.cell], rows.trials**2, len(sizes))
    by_chance = np.sum(squares[sizes > 0] / sizes[sizes > 0]) / total if rows else np.count_nonzero(sizes) / total
    nested = []
    for other, (codes, margin) in enumerate(zip(counts.codes, counts.margins, strict=True)):
        attribute = counts.attributes[other]
        if other == at or (
            attribute.kind == "nominal" and len(attribute.values) >= max(FEWEST_CLUSTERS, len(sizes) / 3)
        ):
            continue
        commonest = int(margin[:, 0].argmax())
        is_inside = codes == commonest - 1
        if attribute.kind == "numeric":
            is_inside = codes < int(np.searchsorted(np.cumsum(margin[:, 0]), total / 2))
        inside = level_sums(clusters[None], counts.trials * is_inside, len(sizes))[0]
        share = inside.sum() / total
        if 0 < share < 1:
            explained = (np.sum(inside[sizes > 0] ** 2 / sizes[sizes > 0]) / total - share**2) / (share * (1 - share))
            if explained - by_chance > NESTED * (1 - by_chance) and by_chance < 0.99:
                nested.append(counts.names[other])
    return nested


def _cluster_effect(counts: Counts, codes: Codes, rates: Floats) -> float:
    """Give the design effect of an attribute's values about these rates, or 0 if it is not significant."""
    clusters, family = codes.astype(np.intp) + 1, counts.family
    residuals = sums_by(clusters, counts.positives - counts.trials * rates)
    variances = sums_by(clusters, counts.trials * family.variance(rates))
    trials = sums_by(clusters, counts.trials)
    present = variances > 0
    pearson, variances = residuals[present] ** 2 / variances[present], variances[present]
    # One or two values that stand out are a finding, not a sign that all values differ.
    usual = np.argsort(pearson)[:-2]
    differ = _differ(pearson[usual], variances[usual], np.zeros(len(usual)), trials[present][usual])
    return float(np.sum(pearson * variances) / variances.sum()) if differ else 0.0
