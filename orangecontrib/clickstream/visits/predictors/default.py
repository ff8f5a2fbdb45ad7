"""This add-on's own predictor.

It estimates what each category is expected to earn at each place, and names the triple that earns most. That is seldom
the likeliest path: most visits end after one category, so places two and three are best spent on other likely starts.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...base.threads import thread_map, worth_threads
from .._kernels import BLOCKS, best_triples, path_outcomes
from ..paths import NONE, PLACES, RANGES, Floats, Ints, range_of
from ..scores import Prediction
from ..table import ENTRY, HOUR, VISITOR, WEEKDAY
from ..task import Factor, Task
from .effects import Effects, Outcomes, Singles
from .recency import recency_weights

# Hours and the like have few levels, for which this many visits are ample.
_AMPLE = 100_000

Stage = tuple[Factor, NDArray[np.int64] | None, bool]
"""A factor, the visits to learn it from if not all, and whether it holds the first category."""


def default(task: Task) -> Prediction:
    history, stages = task.history, _stages(task)
    weights = recency_weights(task.factors.get(VISITOR), history.category[history.offsets[:-1]], task.classes)
    parts: list[Callable[[], Any]] = [
        lambda: _categories(task, stages, weights),
        lambda: _chance_of_long(task, stages),
    ]
    categories, long = thread_map(lambda part: part(), parts, worth_threads(20 * len(history)))
    return Prediction(long, categories, _ranges(task, categories, weights))


def _stages(task: Task) -> list[Stage]:
    """From the broad to the personal, so that a visitor is shrunk toward those who are described alike."""
    visitor, visits = task.factors.get(VISITOR), len(task.history)
    some = np.arange(0, visits, -(-visits // _AMPLE), dtype=np.int64)
    stages: list[Stage] = [(factor, None, True) for factor in [*task.opening, *task.named(ENTRY)]]
    if visitor is None:
        stages += [(factor, None, False) for factor in task.named(*task.attributes)]
    else:
        # A trait is learned from one visit of each visitor, or a regular's habits would pass for their whole town's.
        latest, sample = _latest_visits(visitor), some[::5]
        for factor in task.named(*task.attributes):
            is_trait = (factor.train[latest[visitor.train[sample]]] == factor.train[sample]).mean() > 0.9
            stages.append((factor, latest if is_trait else some, False))
        stages += [(visitor, None, False), *((visitor * opening, None, True) for opening in task.opening)]
    return stages + [(factor, some, False) for factor in task.named(HOUR, WEEKDAY)]


def _latest_visits(visitor: Factor) -> NDArray[np.int64]:
    latest = np.zeros(visitor.size + 1, np.int64)
    np.maximum.at(latest, visitor.train, np.arange(len(visitor.train)))
    return latest[:-1]


def _categories(task: Task, stages: list[Stage], weights: Singles) -> Ints:
    history = task.history
    entries = path_outcomes(history.offsets, history.category, task.classes)
    effects = Effects(Outcomes(history.offsets, *entries, BLOCKS * task.classes), weights, task.size)
    for factor, among, holds_first in stages:
        # A known first category is left unexplained, so that it still tells each visitor's taste.
        effects.add(factor, among=among, spare=slice(task.classes if holds_first else 0))
    first = np.full(task.size, NONE, np.int32) if task.first is None else task.first
    return best_triples(effects.table, effects.rows, first)


def _chance_of_long(task: Task, stages: list[Stage]) -> Floats:
    long = task.history.long
    weights = recency_weights(task.factors.get(VISITOR), long.astype(np.int32), 2)
    outcomes = Outcomes(np.arange(len(long) + 1, dtype=np.int64), np.zeros(len(long), np.int32), long.astype("f4"), 1)
    effects = Effects(outcomes, weights, task.size)
    for factor, among, _ in stages:
        effects.add(factor, among=among)
    return np.clip(effects.expected()[:, 0], 0, 1).astype(float)


def _ranges(task: Task, categories: Ints, weights: Singles) -> Ints:
    """The likeliest range of each named category, should it come. Here an observation is a run, not a visit."""
    history = task.history
    visit = np.repeat(np.arange(len(history), dtype=np.int32), history.lengths)
    place = np.arange(len(visit)) - history.offsets[visit]
    category = task.category_factor(history.category, categories.ravel())
    # Pages are read differently on coming back to a category, and in the one that a visit starts with.
    returned = (place > 1) & (history.category == history.category[history.offsets[visit]])
    named_role = np.zeros_like(categories)
    named_role[:, 2] = 2 * (categories[:, 2] == categories[:, 0])
    named_role[:, 0] = 1
    role = Factor((2 * returned + (place == 0)).astype(np.int32), named_role.ravel(), 3)

    effects = Effects(Outcomes.of_classes(range_of(history.views), len(RANGES)), weights[visit], categories.size)
    effects.add(category * role)
    for visitor in task.named(VISITOR):
        reader = Factor(visitor.train[visit], np.repeat(visitor.test, PLACES), visitor.size)
        effects.add(reader)
        effects.add(reader * category)
    return effects.expected().argmax(axis=1).astype(np.int32).reshape(categories.shape)
