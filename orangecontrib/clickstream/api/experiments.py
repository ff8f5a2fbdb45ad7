"""Experiments as scripts get them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..analysis.experiments.balance import Visitors
from ..analysis.experiments.reading import Advice, Reading, read_experiment, require_treatment
from ..base.errors import ClickstreamError
from ..base.files import PathLike
from ..base.progress import SILENT, Progress
from ..counts import Counts
from ..counts.dataframes import as_pandas, is_frame
from ..events import Events
from ..options import INPUT_GROUPS, ExperimentSettings, Roles
from ..options.declaration import without
from ..options.signatures import takes_options
from ..pipeline.replay import Replay
from ..present.experiment import experiment_answer, policy_frame
from ..present.origin import Origin
from ..present.sections import Answer
from ..rules.chooser import Chooser
from .experiment_inputs import count_arms, look_at_visitors, recipe_keeping
from .inputs import Data, counts_of
from .shown import Shown


@takes_options(*INPUT_GROUPS, ExperimentSettings)
def experiment(
    data: Data = None, *, recipe: PathLike | None = None, progress: Progress = SILENT, **options: Any
) -> Experiment:
    """Read an A/B test: which arm wins, for whom, and whom to give which.

    `treatment` names the column that says which arm, or variant, each row got. The outcome is given as for `discover`.

    >>> test = experiment(frame, treatment="variant", control="A", target="bought", value=10, cost={"B": 0.15})
    >>> test.arms, test.to_frame(), test.predict(frame)
    """
    settings, options = ExperimentSettings.from_options(options), without(options, ExperimentSettings)
    require_treatment(settings)
    if isinstance(data, Counts):
        return _read(counts_of(data, recipe, options, progress), settings, None, progress)
    frame = as_pandas(data) if is_frame(data) else None
    whole = recipe_keeping(data, recipe, options, settings.named_columns)
    return experiment_on(whole.events(progress.part(0, 0.3), frame), whole.roles, settings, progress.part(0.3, 1))


def experiment_on(events: Events, roles: Roles, settings: ExperimentSettings, progress: Progress) -> Experiment:
    """Read the experiment in events that are clean already."""
    counts = count_arms(events, roles, settings, progress.part(0, 0.3, "Counting"))
    visitors = look_at_visitors(events, require_treatment(settings), progress.part(0.3, 0.4))
    return _read(counts, settings, visitors, progress.part(0.4, 1))


def _read(counts: Counts, settings: ExperimentSettings, visitors: Visitors | None, progress: Progress) -> Experiment:
    return Experiment.of(
        read_experiment(counts, settings, visitors, progress), origin=Origin.of_counts(counts, settings)
    )


@dataclass(frozen=True, eq=False, repr=False)
class Experiment(Shown, Reading):
    """This is what `experiment` gives: which arm wins, for whom, and whom to give which.

    `arms` compares each arm with the control, `to_frame()` lists the subgroups in which an arm does unusually well or
    badly, and `policy` says whom to give which. Read its `warnings` before acting on it.
    """

    origin: Origin = field(default_factory=Origin)
    """What was counted, and with which settings."""

    def answer(self) -> Answer:
        return experiment_answer(self, self.origin)

    @property
    def policy(self) -> pd.DataFrame:
        """List the policy's lines: `rule`, `arm` and `share`. The first that a row meets decides."""
        return policy_frame(self)

    @property
    def best_arm(self) -> str:
        """Name the arm that earns most if everyone gets it."""
        return self._advice.best_arm

    @property
    def gain(self) -> float:
        """Give what a trial earns more by the policy than by the best single arm, on held-out units."""
        return self._advice.gain.value

    @property
    def gain_interval(self) -> tuple[float, float]:
        """Give the gain's 95 % interval."""
        return self._advice.gain.interval()

    @property
    def chooser(self) -> Chooser:
        """Give the policy as the exporters take it."""
        return self._advice.policy

    def predict(self, data: Data) -> pd.DataFrame:
        """Give the `arm` that the policy chooses, and its `rule`, for each row of a frame or file, or cell of counts.

        Attributes that the rows lack, such as the device, are derived as they were for the experiment.
        """
        chosen = self.policy[["arm", "rule"]].iloc[_deciding_lines(self.chooser, data)]
        return chosen.set_axis(data.index) if isinstance(data, pd.DataFrame) else chosen.reset_index(drop=True)

    def in_subgroup(self, data: Data, subgroup: int) -> NDArray[np.bool_]:
        """Mark the rows that are in the subgroup of this row of `to_frame()`."""
        lines = self.members.lines
        return np.asarray(_deciding_lines(replace(self.members, lines=(lines[subgroup], lines[-1])), data) == 0)

    @property
    def _advice(self) -> Advice:
        if self.advice is None:
            raise ClickstreamError("Advice on a ratio needs a value: 1 if higher is better, and -1 if lower is.")
        return self.advice


def _deciding_lines(chooser: Chooser, data: Data) -> NDArray[np.intp]:
    rows: Any = as_pandas(data) if is_frame(data) else data
    if isinstance(rows, Counts) or (
        isinstance(rows, pd.DataFrame) and set(chooser.used_attributes) <= set(rows.columns)
    ):
        return chooser.deciding_lines(rows)
    _, batches = Replay(chooser.preparation, chooser.used_attributes).rows(rows)
    return np.concatenate([chooser.deciding_lines(attributes) for _, attributes in batches])
