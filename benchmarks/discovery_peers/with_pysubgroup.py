"""pysubgroup has no weights, so for merged rows its WRAcc is given sums over the cover."""

from typing import Any

import numpy as np
import pandas as pd
import pysubgroup as ps
from job import JOB, best_time, report

frame = pd.read_csv(JOB["path"], keep_default_na=False)
trials, positives = frame.pop("trials").to_numpy(float), frame.pop("positives").to_numpy(float)
frame = frame.astype(str).astype(object)
weights = trials + 1j * positives  # Both sums in one pass.
selectors = ps.create_nominal_selectors(frame)
frame["target"] = positives > 0


class WeightedWRAcc(ps.WRAccQF):
    def calculate_constant_statistics(self, data: pd.DataFrame, target: Any) -> None:
        super().calculate_constant_statistics(data, target)
        self.dataset_statistics = self.tpl(trials.sum(), positives.sum())

    def calculate_statistics(self, subgroup: Any, target: Any, data: pd.DataFrame, statistics: Any = None) -> Any:
        cover = subgroup.representation
        return self.tpl(*weights.take(cover.nonzero()[0]).sum(keepdims=True).view(float))

    def optimistic_estimate(self, subgroup: Any, target: Any, data: pd.DataFrame, statistics: Any = None) -> float:
        return np.inf  # Every subgroup is wanted; its own estimate drops those with no positives.


def search() -> list:
    measure = ps.WRAccQF() if trials.max() == 1 else WeightedWRAcc()
    constraints = [ps.MinSupportConstraint(JOB["coverage"])] if JOB["coverage"] > 1 else None
    target = ps.BinaryTarget("target", True)
    task = ps.SubgroupDiscoveryTask(
        frame, target, selectors, measure, JOB["top"], JOB["depth"], constraints=constraints
    )
    return [quality for quality, subgroup, _ in getattr(ps, JOB["algorithm"])().execute(task).results if subgroup.depth]


seconds, qualities = best_time(search)
report(seconds, qualities if JOB["top"] <= 100 else len(qualities))
