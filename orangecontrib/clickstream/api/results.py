"""What `evaluate` and `place` give."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..analysis.evaluation import Evaluation
from ..analysis.placement import Placement
from ..present.evaluation import evaluation_answer
from ..present.origin import Origin
from ..present.placement import placement_answer
from ..present.sections import Answer
from .shown import Shown


@dataclass(frozen=True, eq=False, repr=False)
class Evaluated(Shown, Evaluation):
    """This is what `evaluate` gives: how each learner did on data that it had not seen.

    `results` holds them by name, and `side_by_side()` compares them. Its own `summary`, `folds`, `confusion`, `rules`,
    `gain` and `calibration` are those of the first learner.
    """

    origin: Origin = field(default_factory=Origin)
    """What was counted, and with which settings."""

    def answer(self) -> Answer:
        return evaluation_answer(self, self.origin)


@dataclass(frozen=True, eq=False, repr=False)
class Placed(Shown, Placement):
    """This is what `place` gives: which banner each segment gets, and what that gains over placing them blindly.

    `to_frame()` lists the plan, and `export_rules` writes it as a query or a program.
    """

    origin: Origin = field(default_factory=Origin)
    """What was counted, and with which settings."""

    def answer(self) -> Answer:
        return placement_answer(self, self.origin)
