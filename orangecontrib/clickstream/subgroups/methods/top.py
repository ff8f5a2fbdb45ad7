"""The exact best rules by one measure, unfiltered."""

from ...base.progress import Progress
from ..model import Step
from ..steps import FIRST
from ..task import Selection, Task


def select(task: Task, progress: Progress) -> Selection:
    keep = task.settings.top or 1
    found = task.search.run(task.scoring, keep, progress=progress.part(0, 1, "Searching"))
    nodes, correction = found.ranked(found.wanted)[:keep], task.correction()
    return Selection(task.rules(found, nodes, correction), [Step(FIRST, len(nodes))], correction)
