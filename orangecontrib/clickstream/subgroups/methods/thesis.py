"""Kliger's (2012) method: search, keep the biased, filter by χ², cover."""

from itertools import islice

import numpy as np

from ...base.progress import Progress
from ..covering import cover
from ..filters import chi2_filter
from ..model import Step
from ..steps import BIASED, CHI2, COVERING, FIRST, SEARCHED
from ..task import Selection, Task


def select(task: Task, progress: Progress) -> Selection:
    settings = task.settings
    found = task.search.run(task.scoring, progress=progress.part(0, 0.6, "Searching"))
    correction = task.correction(found)
    nodes = found.wanted
    steps = [Step(SEARCHED, len(found.sums) - 1), Step(BIASED, len(nodes))]
    if settings.chi2_filter:
        nodes = chi2_filter(found, nodes, settings.alpha, progress.part(0.6, 0.8, "Filtering"))
        steps.append(Step(CHI2, len(nodes)))
    if settings.covering:
        chosen = cover(found, nodes, settings.bias_check, progress.part(0.8, 1, "Covering"))
        nodes = np.fromiter(islice(chosen, settings.top), np.int32)
        steps.append(Step(COVERING, len(nodes)))
    else:
        nodes = found.ranked(nodes)[: settings.top]
        steps += [Step(FIRST, len(nodes))] * (settings.top is not None)
    return Selection(task.rules(found, nodes, correction), steps, correction)
