"""Tests of every attribute within every subgroup of the others, all from one search."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base.progress import Progress
from ..counts import Family, Floats, sums_by
from ..counts.merging import group_rows, representatives
from ..discovery.search.budget import Size, deepest_within
from ..discovery.search.exhaustive import ExhaustiveSearch
from ..discovery.search.limits import SearchTooLarge
from ..discovery.space.measures import Scoring
from ..discovery.space.space import Space
from ..discovery.stats.evidence import Evidence
from ..discovery.stats.significance import LOG_10
from ..options import InspectionSettings
from ..rules import Conjunction
from .contingency import TINY, cautious_terms, chi2_log_p
from .tables import Tables

USUAL_DEPTH = 3
BUDGET = Size(4e8, 5e5)
"""Unless the user sets the depth, the search goes only as deep as this allows, so that it stays interactive."""
LEAST_EXPECTED = 2
"""A value takes part in a context's test if so many trials of the rarer class are expected of it."""
LEAST_TRIALS = 10
"""Where trials are not yes or no, a value needs so many for its mean to be about normal."""
_ROWS_IN_CACHE = 8192


class Context(NamedTuple):
    """A context is a subgroup within which an attribute was tested."""

    conditions: Conjunction
    log10_p: float
    """Corrected for the search."""


class StackedRows(NamedTuple):
    """These are the rows of many contingency tables, stacked. Conditions are given as the search's items."""

    values: NDArray[np.int32]
    contexts: NDArray[np.int32]
    """Shaped (rows, conditions in a context)."""
    sums: Floats
    table: NDArray[np.intp]
    """The number of the table that each row belongs to."""
    tables: int

    def wholes(self) -> Floats:
        """Give each row the sums of its table."""
        return group_sums(self.table, self.sums)

    def terms(self, family: Family) -> Floats:
        """Give each row's `cautious_terms`. There may be millions, so they are worked out in blocks."""
        of_table = np.column_stack([sums_by(self.table, column) for column in self.sums.T])
        terms = np.empty(len(self.table))
        for start in range(0, len(terms), _ROWS_IN_CACHE):
            block = slice(start, start + _ROWS_IN_CACHE)
            terms[block] = cautious_terms(self.sums[block], of_table.take(self.table[block], axis=0), family)
        return terms


class ContextSearch:
    """A rule of n conditions is a row in n tables: that of each of its attributes, within the other conditions."""

    def __init__(self, tables: Tables, evidence: Evidence, settings: InspectionSettings, progress: Progress) -> None:
        """Count, in effective trials, every rule that is a value within a context as long as the settings allow."""
        counts, depth, bins = evidence.counts, settings.depth, settings.bins
        self.tables, self.evidence, self.settings = tables, evidence, settings
        self.counts, self.family = counts, counts.family
        least: float = LEAST_TRIALS
        if self.family.is_binomial:
            least = LEAST_EXPECTED / max(self.family.typical_size(counts.rate), TINY)
        scoring = Scoring("wracc", *counts.totals, self.family, least)
        self.space = Space(counts, scoring, bins=bins)
        longest = max(min(1 + (depth or USUAL_DEPTH), len(self.space.dimensions)), 1)
        if depth is None and longest > 2:
            longest = max(deepest_within(self.space, scoring, longest, BUDGET), 2)
        while True:
            try:
                self.found = ExhaustiveSearch(self.space, longest).run(scoring, progress=progress)
                break
            except SearchTooLarge:
                # The size was an estimate. A depth that the user did not ask for gives way.
                if depth is not None or longest <= 2:
                    raise
                longest -= 1
        self.attribute_of = np.array([each.attribute for each in self.space.dimensions], int)[self.space.dimension_of]
        # Words overlap, so they can be contexts, but not the rows of one table.
        self._has_values = np.array([attribute.kind != "words" for attribute in counts.attributes])
        self.is_word = ~self._has_values[self.attribute_of]

    def best_contexts(self, wanted: NDArray[np.bool_], searches: int) -> Iterator[tuple[str, Context]]:
        """Give each wanted attribute's clearest context of each length.

        The correction is Webb's (2008) layered one: alpha is shared among the `searches`, then among the lengths of
        context, and then among the tests of one length.
        """
        lengths = range(1, int(self.found.lengths.max()))
        for length in lengths:
            attributes, contexts, log10_p = self._tests(length, wanted)
            log10_tests = math.log10(max(len(log10_p), 1) * len(lengths) * searches)
            for at in _least_of_each(attributes, log10_p):
                conditions = self.space.conjunctions(contexts[at][None])[0]
                name = self.counts.names[attributes[at]]
                yield name, self._context(name, conditions, float(log10_p[at]), log10_tests)

    def best_pairs(self, searches: int) -> Iterator[tuple[tuple[str, str], Context]]:
        """Give, for each attribute and each other one, the value of the other within which it matters most."""
        attributes, contexts, log10_p = self._tests(1, self._has_values)
        names, log10_tests = self.counts.names, math.log10(max(len(log10_p), 1) * searches)
        pairs = attributes * len(names) + self.attribute_of[contexts[:, 0]]
        for at in _least_of_each(pairs, log10_p):
            condition = self.space.items[contexts[at, 0]]
            context = self._context(names[attributes[at]], (condition,), float(log10_p[at]), log10_tests)
            yield (names[attributes[at]], condition.attribute), context._replace(log10_p=min(context.log10_p, 0.0))

    def item_sums(self) -> Floats:
        """Give the sums of each single condition."""
        sums, is_single = np.zeros((len(self.space.items), 3)), self.found.lengths == 1
        sums[self.found.items[is_single]] = self.found.sums[is_single]
        return sums

    def _context(self, attribute: str, conditions: Conjunction, log10_p: float, log10_tests: float) -> Context:
        """Correct a test for its number. One that passes is done again across the units, and the weaker counts."""
        corrected = log10_p + log10_tests
        if self.evidence.units and corrected <= math.log10(self.settings.alpha):
            corrected = max(log10_p, self.tables.table(attribute, conditions).safe_log10_p) + log10_tests
        return Context(conditions, corrected)

    def _tests(self, length: int, wanted: NDArray[np.bool_]) -> tuple[NDArray, NDArray, Floats]:
        """Test the wanted attributes in all contexts of one length. Give each one's attribute, context and log10 p."""
        rows = self.rows(length, wanted)
        statistics = sums_by(rows.table, rows.terms(self.family), rows.tables)
        dof = np.bincount(rows.table, minlength=rows.tables) - 1
        testable = dof > 0
        log_p = chi2_log_p(statistics[testable], dof[testable])
        first_rows = representatives(rows.table, rows.tables)[testable]
        return self.attribute_of[rows.values[first_rows]], rows.contexts[first_rows], log_p / LOG_10

    def rows(self, length: int, wanted: NDArray[np.bool_] | None = None) -> StackedRows:
        """Take each condition of each rule in turn as the value, and the `length` others as its context."""
        wanted = self._has_values if wanted is None else wanted & self._has_values
        nodes = np.flatnonzero(self.found.lengths == length + 1).astype(np.int32)
        rules = self.found.tree.paths(nodes, length + 1)
        by_place = [wanted[self.attribute_of[rules[:, place]]] for place in range(length + 1)]
        kept = [rules.compress(chosen, axis=0) for chosen in by_place]
        values = np.concatenate([own[:, place] for place, own in enumerate(kept)])
        contexts = np.concatenate([np.delete(own, place, axis=1) for place, own in enumerate(kept)])
        sums = self.found.sums.take(np.concatenate([nodes[chosen] for chosen in by_place]), axis=0)
        keys = [self.attribute_of[values], *np.ascontiguousarray(contexts.T)]
        sizes = [len(wanted)] + [len(self.space.items)] * length
        return StackedRows(values, contexts, sums, *group_rows(keys, sizes, len(values)))


def group_sums(groups: NDArray[np.integer], rows: Floats) -> Floats:
    """Give each row the sum of all rows of its group."""
    return np.column_stack([sums_by(groups, column) for column in rows.T])[groups]


def _least_of_each(keys: NDArray[np.integer], values: Floats) -> list[int]:
    """Find the place of each key's least value. Values that differ only by rounding error tie, and the first wins."""
    order = np.argsort(np.round(values, 9), kind="stable")
    _, first = np.unique(keys[order], return_index=True)
    return order[first].tolist()
