"""An expected outcome as a sum of effects, each shrunk by as much as the data show it to be noise.

An outcome is a vector. A factor's effects are the best linear predictions of a random-effects model. With many levels,
as for visitors, the covariance between the vector's entries is learned too, so that a visitor borrows from those who
behave alike, and a taste for a first category says something about the second.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._kernels import entry_means, residual_sums
from ..paths import Floats, Ints

Singles = NDArray[np.float32]

# Below this many levels for each entry of the outcome, entries are shrunk one by one.
_LEVELS_FOR_COVARIANCE = 5
_FEWEST_LEVELS_FOR_COVARIANCE = 50
# A rough ratio of signal to noise in one visit. It only weights levels while the real one is estimated.
_USUAL_SIGNAL = 0.1


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Sparse vectors: the entries of observation `i` run from `offsets[i]` up to `offsets[i + 1]`."""

    offsets: NDArray[np.int64]
    columns: Ints
    values: Singles
    width: int

    @staticmethod
    def of_classes(classes: Ints, width: int) -> "Outcomes":
        return Outcomes(np.arange(len(classes) + 1, dtype=np.int64), classes, np.ones(len(classes), np.float32), width)


class Effects:
    """Starts as the mean. Each factor added explains what those before it have left."""

    def __init__(self, outcomes: Outcomes, weights: Singles) -> None:
        self._outcomes, self._weights = outcomes, weights
        self._mean, squares = entry_means(outcomes.offsets, outcomes.columns, outcomes.values, weights, outcomes.width)
        self._variance = squares - self._mean**2 + 1e-6
        # Row 0 is no effect, for unknown levels. The mean is carried by the first factor's rows, or else by row 1.
        self.table = np.array([0 * self._mean, self._mean], np.float32)
        self._trained = np.empty((0, len(weights)), np.int32)
        self._rows_of_levels: list[Ints | None] = []

    def rows(self, levels: Sequence[Ints], size: int) -> Ints:
        """Given new observations' levels of each factor added, the rows of `table` that add up to their outcomes."""
        found = [rows.take(codes) for rows, codes in zip(self._rows_of_levels, levels, strict=True) if rows is not None]
        return np.array(found) if found else np.ones((1, size), np.int32)

    def expected(self, levels: Sequence[Ints], size: int) -> Singles:
        first, *others = self.rows(levels, size)
        return sum((self.table.take(rows, axis=0) for rows in others), self.table.take(first, axis=0))

    def add(self, levels: Ints, size: int, among: NDArray[np.int64] | None = None, spare: slice = slice(0)) -> None:
        """Learn a factor's effects, from all observations or `among` some, on every entry but the `spare` ones."""
        outcomes, is_first = self._outcomes, not len(self._trained)
        entries = outcomes.offsets, outcomes.columns, outcomes.values
        sums, masses, squares = residual_sums(*entries, self._weights, levels, size, self.table, self._trained, among)
        if is_first:
            sums -= masses.astype(np.float32)[..., None] * self.table[1]
        effects = _shrunk(sums, masses, squares, self._variance)
        effects[:, spare] = 0
        if not effects.any():
            self._rows_of_levels.append(None)
            return
        rows = np.append(len(self.table) + np.arange(size), int(is_first)).astype(np.int32)
        self._rows_of_levels.append(rows)
        self._trained = np.concatenate([self._trained, rows.take(levels)[None]])
        self.table = np.concatenate([self.table, effects + self.table[int(is_first)]], dtype=np.float32)


def _shrunk(sums: Singles, masses: Floats, squares: Floats, variance: Floats) -> Singles:
    mass = np.maximum(masses.sum(axis=0), 1e-30)
    means = (sums[0] + sums[1]) / mass.astype(np.float32)[:, None]
    # How many observations of equal weight would make a mean as precise.
    evidence = (mass**2 / np.maximum(squares.sum(axis=0), 1e-30)).astype(np.float32)[:, None]
    paired = np.flatnonzero(masses[1] > 0)
    if len(paired) < max(_LEVELS_FOR_COVARIANCE * len(variance), _FEWEST_LEVELS_FOR_COVARIANCE):
        return means * _trust(evidence, _separate_signals(means, evidence, variance))
    masses, squares = masses[:, paired], squares[:, paired]
    halves = sums[:, paired] / masses.astype(np.float32)[..., None]
    into, signals, back = _components(halves, (squares / masses**2).astype(np.float32), variance)
    return (means @ into * _trust(evidence, signals)) @ back


def _trust(evidence: Singles, signals: Singles | float) -> Singles:
    return np.asarray(1 - 1 / (1 + evidence * signals), np.float32)


def _separate_signals(means: Singles, evidence: Singles, variance: Floats) -> Singles:
    """Each entry's variance between levels, as a ratio to that within. It is 0 where chance could explain it."""
    excess = means**2 * evidence / variance - (evidence > 1e-9)
    weights = _trust(evidence, _USUAL_SIGNAL)
    total, error = (weights * excess).sum(axis=0), np.sqrt(2 * (weights**2).sum())
    # Among many entries a few pass the usual test by luck, so one must first pass a stricter one.
    real = (total > 2 * error) & (total > (2 + np.log(len(total))) * error).any()
    return np.where(real, total / max((weights * evidence).sum(), 1e-30), 0).astype(np.float32)


def _components(halves: Singles, noise: Singles, variance: Floats) -> tuple[Singles, Singles, Singles]:
    """Directions along which levels vary independently: the way into them, each one's signal, and the way back.

    What a level's two halves share is signal, and what they differ by is noise.
    """
    differences = (halves[0] - halves[1]) / np.sqrt(noise[0] + noise[1])[:, None]
    within = differences.T @ differences / len(differences) + np.diag(0.02 * variance + 1e-3 * variance.mean())
    weights = 1 / ((noise[0] + _USUAL_SIGNAL) * (noise[1] + _USUAL_SIGNAL))
    between = (halves[0] * (weights / weights.sum())[:, None]).T @ halves[1]
    root = np.linalg.cholesky(within)
    whiten = np.linalg.inv(root)
    signals, directions = np.linalg.eigh(whiten @ (between + between.T) @ whiten.T / 2)
    # Chance alone spreads the signals out by this much, so they are drawn back toward their mean.
    chance, spread = (len(signals) - 1) / 2 / weights.sum(), signals.var()
    signals = signals.mean() + (signals - signals.mean()) * max(1 - chance / max(spread, 1e-30), 0)
    into, back = whiten.T @ directions, directions.T @ root.T
    return into.astype(np.float32), np.maximum(signals, 0).astype(np.float32), back.astype(np.float32)
