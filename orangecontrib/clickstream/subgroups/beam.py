"""A diverse beam search, for spaces too large to search exhaustively."""

import numpy as np

from ..base.progress import SILENT, Progress
from ..counts import Floats
from .found import Found
from .measures import RESIDUAL, Scoring, best_first
from .space import Space

Path = tuple[int, ...]

# Two rules whose cells overlap by more than this (Jaccard) would lead to the same refinements.
MOST_OVERLAP = 0.7
KEPT_PER_PLACE = 10


class BeamSearch:
    """Refines the best rules of each length that differ enough in their rows. High and low rules have a beam each."""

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
        """The best rules of each length, with their parents."""
        weights = self.space.covers.weights if weights is None else weights
        item_scores = self.space.scores(scoring.measure)
        kept: set[Path] = set()
        beam: list[Path] = [()]

        def steps(length: int) -> Progress:
            return progress.part((length - 1) / self.depth, length / self.depth)

        for length in range(1, self.depth + 1):
            paths, sums = self._refinements(beam, scoring, weights, steps(length))
            if not len(paths):
                break
            expected = sums[:, 2] if scoring.measure == RESIDUAL else sums[:, 0] * scoring.positives / scoring.trials
            directions = np.where(sums[:, 1] >= expected, 1, -1).astype(np.int8)
            lengths = np.full(len(paths), length, np.uint8)
            merits = scoring.merits(sums, directions, lengths, item_scores[paths].sum(axis=1))
            order = best_first(merits, lengths, sums[:, 0])
            sides = [1, -1] if scoring.direction == "both" else [1 if scoring.direction == "high" else -1]
            # Rules of the other direction come last, for they may still hold a wanted refinement.
            rankings = [order[np.argsort(directions[order] != side, kind="stable")] for side in sides]
            most = len(paths) if length <= self.space.required else max(KEPT_PER_PLACE * self.width, keep)
            best = [[tuple(path) for path in paths[ranking[:most]].tolist()] for ranking in rankings]
            kept.update(*best)
            beam = best[0] if length <= self.space.required else [p for side in best for p in self._diverse(side)]
        return self._tree(kept, scoring, weights)

    def _refinements(
        self, beam: list[Path], scoring: Scoring, weights: Floats, progress: Progress
    ) -> tuple[np.ndarray, Floats]:
        space = self.space
        items = np.arange(len(space.items), dtype=np.int32)
        rows = space.covers.item_rows(space.items, items[:, None])
        paths, sums = [], []
        for done, path in enumerate(beam):
            progress(done / len(beam))
            allowed = ~np.isin(space.dimension_of, space.dimension_of[list(path)])
            if len(path) < space.required:
                allowed &= space.dimension_of == len(path)
            own = space.covers.tally(rows[allowed], space.covers.bits_of_rows(rows[list(path), 0]), weights)
            enough = own[:, 0] >= scoring.least_trials
            added = items[allowed][enough]
            paths.append(np.column_stack([np.tile(np.array(path, np.int32), (len(added), 1)), added]))
            sums.append(own[enough])
        distinct, first = np.unique(np.sort(np.concatenate(paths)), axis=0, return_index=True)
        return distinct, np.concatenate(sums)[first]

    def _diverse(self, ranked: list[Path]) -> list[Path]:
        covers = self.space.covers
        chosen: list[Path] = []
        rows = covers.item_rows(self.space.items, np.array(ranked, np.int32))
        trials = covers.tally(rows)[:, 0]
        free = np.ones(len(ranked), bool)
        while free.any() and len(chosen) < self.width:
            best = int(free.argmax())
            chosen.append(ranked[best])
            shared = covers.tally(rows[free], covers.bits_of_rows(rows[best]))[:, 0]
            free[free] = shared < MOST_OVERLAP * (trials[free] + trials[best] - shared)
        return chosen

    def _tree(self, rules: set[Path], scoring: Scoring, weights: Floats) -> Found:
        """With every subset of each rule, which the filters compare it with."""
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
        return range(min(self.space.required, len(path) - 1), len(path))
