"""A diverse beam search, for spaces too large to search exhaustively."""

from functools import cached_property

import numpy as np

from ...base.progress import SILENT, Progress
from ...base.threads import thread_map
from ...counts import Floats
from ...rules.cell_sets import Bits
from ..space.measures import RESIDUAL, Scoring, best_first
from ..space.space import Space
from .exhaustive import single_conditions
from .found import Found
from .layouts import Suffixes

Path = tuple[int, ...]

# Two rules whose cells overlap by more than this (Jaccard) would lead to the same refinements.
MOST_OVERLAP = 0.7
# For each place in the beam, so many of the best rules are kept to choose diverse ones from.
KEPT_PER_PLACE = 10


class BeamSearch:
    """This search refines the best rules of each length that differ enough. High and low rules have a beam each."""

    exhaustive = False

    def __init__(self, space: Space, depth: int, width: int) -> None:
        self.space = space
        self.depth = depth
        self.width = width

    def run(
        self,
        scoring: Scoring,
        keep: int = 0,
        weights: Floats | None = None,
        length_scores: Floats | None = None,
        progress: Progress = SILENT,
    ) -> Found:
        """Find the best rules of each length, with their parents."""
        weights = self.space.covers.weights if weights is None else weights
        kept: set[Path] = set()
        if not self.space.items:
            return self._tree(kept, scoring, weights)
        beam: list[Path] = [()]
        for length in range(1, self.depth + 1):
            step = progress.part((length - 1) / self.depth, length / self.depth)
            paths, sums = self._refinements(beam, scoring, weights, step)
            if not len(paths):
                break
            rankings = self._rankings(paths, sums, scoring)
            most = len(paths) if length <= self.space.required else max(KEPT_PER_PLACE * self.width, keep)
            best = [[tuple(path) for path in paths[ranking[:most]].tolist()] for ranking in rankings]
            kept.update(*best)
            if self.space.required < length < self.depth:
                best = [
                    self._diverse(side, sums[ranking[:most], 0]) for side, ranking in zip(best, rankings, strict=True)
                ]
            beam = sorted({path for side in best for path in side})
        return self._tree(kept, scoring, weights)

    def _rankings(self, paths: np.ndarray, sums: Floats, scoring: Scoring) -> list[np.ndarray]:
        """Rank rules of one length for each wanted direction. The others come last, as a refinement may be wanted."""
        expected = sums[:, 2] if scoring.measure == RESIDUAL else sums[:, 0] * scoring.positives / scoring.trials
        directions = np.where(sums[:, 1] >= expected, 1, -1).astype(np.int8)
        lengths = np.full(len(paths), paths.shape[1], np.uint8)
        merits = scoring.merits(sums, directions, lengths, self.space.scores(scoring.measure)[paths].sum(axis=1))
        order = best_first(merits, lengths, sums[:, 0])
        sides = {"both": [1, -1], "high": [1], "low": [-1]}[scoring.direction]
        return [order[np.argsort(directions[order] != side, kind="stable")] for side in sides]

    def _refinements(
        self, beam: list[Path], scoring: Scoring, weights: Floats, progress: Progress
    ) -> tuple[np.ndarray, Floats]:
        """List the distinct rules that are one condition longer than a rule of the beam, and their sums."""
        space = self.space
        suffixes = self._suffixes

        def refine(task: tuple[int, Bits]) -> tuple[np.ndarray, Floats]:
            """Search one rule's own cells to depth 1."""
            done, cover = task
            progress(done / len(beam))
            path, cells = beam[done], space.covers.unpacked(cover)
            items, sums = single_conditions(suffixes.walk(weights.T, cells), space, scoring)
            allowed = ~np.isin(space.dimension_of[items], space.dimension_of[list(path)])
            if len(path) < space.required:
                allowed &= space.dimension_of[items] == len(path)
            shared = np.tile(np.array(path, np.int32), (allowed.sum(), 1))
            return np.column_stack([shared, items[allowed]]), sums[allowed]

        covers = [space.covers.bits([space.items[item] for item in path]) for path in beam]
        paths, sums = zip(*thread_map(refine, enumerate(covers), space.threads), strict=True)
        distinct, first = np.unique(np.sort(np.concatenate(paths)), axis=0, return_index=True)
        return distinct, np.concatenate(sums)[first]

    @cached_property
    def _suffixes(self) -> Suffixes:
        return Suffixes(self.space)

    def _diverse(self, ranked: list[Path], trials: Floats) -> list[Path]:
        """Fill the beam with the best rules, passing over those that overlap too much with one already chosen."""
        covers = self.space.covers
        chosen: list[Path] = []
        rows = covers.item_rows(self.space.items, np.array(ranked, np.int32))
        free = np.ones(len(ranked), bool)
        while free.any() and len(chosen) < self.width:
            best = int(free.argmax())
            chosen.append(ranked[best])
            # Only rules of a like size can overlap that much, so the others need no count.
            alike = free & (np.minimum(trials, trials[best]) >= MOST_OVERLAP * np.maximum(trials, trials[best]))
            shared = covers.tally(rows[alike], covers.bits_of_rows(rows[best]))[:, 0]
            free[alike] = shared < MOST_OVERLAP * (trials[alike] + trials[best] - shared)
        return chosen

    def _tree(self, rules: set[Path], scoring: Scoring, weights: Floats) -> Found:
        """Make a tree of the rules and of every subset of each, which the filters compare it with."""
        closed, fresh = {(), *rules}, rules
        while fresh:
            fresh = {path[:at] + path[at + 1 :] for path in fresh for at in self._droppable(path)} - closed
            closed |= fresh
        paths = sorted(closed)
        node = {path: at for at, path in enumerate(paths)}
        padded = np.array([path + (-1,) * (self.depth - len(path)) for path in paths], np.int32)
        covers = self.space.covers
        return Found(
            self.space,
            scoring,
            np.array([node[path[:-1]] for path in paths], np.int32),
            np.array([path[-1] if path else -1 for path in paths], np.int32),
            np.array([len(path) for path in paths], np.uint8),
            covers.tally(covers.item_rows(self.space.items, padded), weights=weights),
        )

    def _droppable(self, path: Path) -> range:
        """List the places of the conditions that a rule can lose: a required one only if it is the last."""
        return range(min(self.space.required, len(path) - 1), len(path))
