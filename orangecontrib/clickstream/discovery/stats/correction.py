"""Correcting p-values for the search. All p-values here are natural logarithms."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...base.errors import ClickstreamError
from ...base.progress import Progress
from ...base.text import amount
from ...counts import Floats
from ...counts.folds import shuffler
from ...counts.merging import value_order
from ..search.beam import BeamSearch
from ..search.exhaustive import ExhaustiveSearch
from ..search.found import Found, Nodes
from ..space.measures import Scoring
from .significance import log_p_of_gain

Search = ExhaustiveSearch | BeamSearch


@dataclass(frozen=True, eq=False)
class Correction:
    """A correction shares alpha among the lengths of rule, and then among the candidates of each (Webb 2008).

    A rule's *layered* p-value is p × lengths × candidates of its length. Its *cost* is the log of that multiplier.
    """

    candidates: Floats
    """By length, from 1."""
    alpha: float
    runs: int = 1
    """So many runs of a method share alpha: one for each value of a nominal target."""
    null_minima: Floats | None = None
    """In each permutation of the target, the least layered p-value; ascending."""

    @cached_property
    def length_costs(self) -> Floats:
        """Give what a rule's length adds to its log p-value, from length 0."""
        layers = max(np.count_nonzero(self.candidates), 1)
        return np.log(np.maximum(np.concatenate([[1], self.candidates]), 1) * layers * self.runs)

    def costs(self, lengths: NDArray[np.uint8], condition_costs: Floats) -> Floats:
        """Add the costs of rules' lengths to those of their conditions."""
        return self.length_costs.take(lengths, mode="clip") + condition_costs

    def node_costs(self, found: Found, nodes: Nodes) -> Floats:
        return self.costs(found.lengths.take(nodes), found.path_sums(nodes, found.space.costs))

    @cached_property
    def critical(self) -> float:
        """Give the greatest layered p-value that passes."""
        if self.null_minima is None:
            return math.log(self.alpha)
        allowed = math.floor(self.alpha / self.runs * (len(self.null_minima) + 1) + 1e-9)
        calibrated = self.null_minima[allowed - 1] - 1e-9 if allowed else -math.inf
        return max(math.log(self.alpha), calibrated)

    def corrected(self, layered: Floats) -> Floats:
        """Turn layered p-values into corrected ones: no more than 1, nor than the permutations make them."""
        if self.null_minima is not None:
            as_extreme = np.searchsorted(self.null_minima, layered + 1e-9, "right")
            layered = np.minimum(layered, np.log(self.runs * (as_extreme + 1) / (len(self.null_minima) + 1)))
        return np.minimum(layered, 0)

    def advice(self) -> str:
        """Say why no rule passes."""
        tried = amount(round(self.candidates.sum()))
        if not self.candidates.any():
            return "No subgroup could be tested: the data are too few, or their attributes do not vary."
        return (
            f"No subgroup differs from the rest by more than chance would explain, among the {tried} that were tried."
        )

    def permuted(self, search: Search, scoring: Scoring, rounds: int, seed: int, progress: Progress) -> "Correction":
        """Shuffle the target over the trials, search again, and see how small p gets (Westfall and Young 1993)."""
        counts, rng = search.space.counts, shuffler(seed)
        if not counts.family.is_binomial:
            raise ClickstreamError(f"Permutations shuffle the trials of a rate, not of a {counts.target.noun}.")
        weights, order = search.space.covers.weights.copy(), value_order(counts)
        (fractions, whole), minima = np.modf(counts.trials[order]), []
        trials = whole.astype(np.int64)
        for done in range(rounds):
            progress(done / rounds)
            if counts.is_whole and trials.sum() < 1e9:  # Past that, NumPy cannot fix the total, and need not.
                weights[order, 1] = rng.multivariate_hypergeometric(trials, round(scoring.positives))
            else:  # Rows that are weighed down leave fractions of a trial, each with its share of the chance.
                weights[order, 1] = rng.binomial(trials, counts.rate) + rng.binomial(1, fractions * counts.rate)
            found = search.run(scoring, weights=weights)
            inside, outside = found.sums[1:], found.sums[0] - found.sums[1:]
            rate = found.sums[0, 1] / found.sums[0, 0]
            deviance = sum(counts.family.deviance(side[:, 0], side[:, 1], rate) for side in (inside, outside))
            costs = self.node_costs(found, np.arange(1, len(found.sums), dtype=np.int32))
            minima.append(np.min(log_p_of_gain(deviance / 2) + costs, initial=math.inf))
        return replace(self, null_minima=np.sort(minima))
