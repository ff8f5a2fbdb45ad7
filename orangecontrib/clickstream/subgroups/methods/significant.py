"""The default method: rules that are real, and whose every condition earns its place."""

import numpy as np

from ...base.progress import Progress
from ..covering import cover
from ..filters import earning, real
from ..model import Step
from ..steps import BIASED, COVERING, EARNING, FIRST, REAL, SEARCHED
from ..task import Selection, Task
from ..vetting import Vetting
from ..wordings import Wordings


def select(task: Task, progress: Progress) -> Selection:
    settings = task.settings
    searched = 0.05 if settings.permutations else 0.7
    found = task.search.run(task.scoring, progress=progress.part(0, searched, "Searching"))
    correction = task.correction(found)
    if settings.permutations:
        permuting = progress.part(searched, 0.7, "Permuting")
        correction = correction.permuted(task.search, task.scoring, settings.permutations, settings.seed, permuting)
    nodes = found.wanted
    steps = [Step(SEARCHED, len(found.sums) - 1), Step(BIASED, len(nodes))]
    criticals = correction.critical - correction.node_costs(found, nodes)
    nodes = real(found, nodes, criticals, progress.part(0.7, 0.75, "Testing"))
    steps.append(Step(REAL, len(nodes)))
    if settings.chi2_filter:
        nodes = earning(found, nodes, settings.alpha, progress.part(0.75, 0.8, "Testing"))
        steps.append(Step(EARNING, len(nodes)))
    vetting = Vetting(task, found, correction)
    wordings = Wordings(found, nodes)
    if settings.covering:
        # Apart, so that a broad low rule cannot swallow the sharp high rules inside it.
        sides = [nodes[found.directions[nodes] == direction] for direction in (1, -1)]
        covering = progress.part(0.8, 1, "Covering")
        covered = (
            cover(found, side, settings.bias_check, covering, vetting.accept, guard_sharp=True) for side in sides
        )
        chosen = [node for side in covered for node in side]
    else:
        distinct = wordings.distinct(found.ranked(nodes).tolist(), progress.part(0.8, 1, "Testing"))
        chosen = [node for node in distinct if vetting.accept(node)]
    nodes = found.ranked(np.array(chosen, np.int32))
    steps += [Step(COVERING, len(nodes))] * settings.covering
    if settings.top is not None:
        nodes = nodes[: settings.top]
        steps.append(Step(FIRST, len(nodes)))
    rules = [
        rule._replace(wordings=wordings.others(node))
        for node, rule in zip(nodes.tolist(), task.rules(found, nodes, correction), strict=True)
    ]
    # By evidence, or else a broad rule that is only the lack of all strong effects would head the list.
    rules.sort(key=lambda rule: round(rule.log10_p_raw, 6))
    return Selection(rules, steps, correction, vetting.withheld(rules))
