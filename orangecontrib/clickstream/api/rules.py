"""Rules as scripts get them: a model that can also score raw input, by preparing it as its own data were."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..base.files import PathLike, write_text
from ..base.progress import SILENT, Progress
from ..counts import Counts
from ..counts.dataframes import as_pandas, is_frame
from ..counts.names import column_for
from ..events import Inputs
from ..events.event_tables import FIRST_EVENT, LANDING_PAGE
from ..options import INPUT_GROUPS, Roles
from ..options.signatures import takes_options
from ..rules import RuleModel, file
from ..rules.unseen import UnseenValues
from .inputs import Data, replay_of
from .shown import Shown

if TYPE_CHECKING:
    from ..present.sections import Answer


@dataclass(frozen=True, repr=False)
class Rules(Shown, RuleModel):
    """These rules are what `discover` finds and `load_rules` opens.

    Printed, they tell their findings in words. `to_frame()` gives a row for each rule, `near_miss_frame()` those that
    fell short, and `notes` what was left out or assumed. Going over them gives each `Rule`.
    """

    def answer(self) -> "Answer":
        from ..present.rule_answer import rule_answer

        return rule_answer(self, spelling=_as_arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the rules as their versioned file, so that they keep opening when these classes change."""
        return from_json, (file.to_json(self),)

    def save(self, path: PathLike) -> None:
        """Write the rule file, which `load_rules` opens."""
        write_text(path, file.to_json(self))

    @takes_options(*INPUT_GROUPS)
    def predict(
        self, data: Data, *, recipe: PathLike | None = None, progress: Progress = SILENT, **options: Any
    ) -> pd.DataFrame:
        """Give the `segment` (high, low or default), `rate` and `rule` of each row of a frame, or cell of counts.

        For a nominal target these describe the likeliest `value`, and `rate:V` is the rate of each value V. Files, and
        frames that lack derived attributes, are prepared as the rules' own data were; they come back with their rows.
        If the rules' trials were visits, events come back as a row for each visit.
        If many values are unseen, or spelt in another case than the rules', a warning gives their share.

        >>> rules.predict(frame)["segment"]
        """
        frame = as_pandas(data) if is_frame(data) else None
        unseen = self.unseen_values()
        if isinstance(data, Counts):
            rows = self.predict_noting(data, unseen)
        elif frame is not None and not (options or recipe or self._must_derive(frame) or self._must_cut(frame)):
            rows = self.predict_noting(frame, unseen)
        else:
            inputs = data if frame is None else frame
            _, batches = self.score_rows(inputs, unseen, recipe=recipe, progress=progress, **options)
            rows = pd.concat(batches, ignore_index=True)
            rows = rows if frame is None or replay_of(self).is_by_visit else rows.set_axis(frame.index)
        for note in unseen.notes():
            warnings.warn(note, stacklevel=2)
        return rows

    def score_rows(
        self,
        inputs: Inputs | None,
        unseen: UnseenValues | None = None,
        *,
        recipe: PathLike | None = None,
        progress: Progress = SILENT,
        **options: Any,
    ) -> tuple[tuple[str, ...], Iterator[pd.DataFrame]]:
        """Give notes for the user, and every input row in order, some at a time, with its prediction added.

        As the rows are drawn, their values are added to those that are `unseen`.
        """
        replay = replace(replay_of(self, recipe, options), attributes=self.used_attributes)
        notes, batches = replay.rows(inputs, progress)
        return notes, (self._scored(rows, self.predict_noting(attributes, unseen)) for rows, attributes in batches)

    def _scored(self, rows: pd.DataFrame, predicted: pd.DataFrame) -> pd.DataFrame:
        # An input column such as `rate` is kept, under another name.
        rows = rows.rename(columns={name: f"{name} (input)" for name in predicted.columns})
        return rows.assign(**{name: predicted[name].array for name in predicted.columns})

    def _must_derive(self, frame: pd.DataFrame) -> bool:
        """Tell whether the frame lacks attributes that the preparation may derive."""
        can_derive = self.preparation.keys() - {*Roles.names(), "time", "visitor"}
        return bool(can_derive) and not set(self.used_attributes) <= set(frame.columns)

    def _must_cut(self, frame: pd.DataFrame) -> bool:
        """Tell whether the rules are about visits, and the frame holds their events."""
        named = self.preparation.get("event") in frame.columns
        holds_events = named or any(column_for(role, frame.columns) for role in ("event", "url"))
        is_cut_already = {LANDING_PAGE, FIRST_EVENT} & set(frame.columns)
        return replay_of(self).is_by_visit and holds_events and not is_cut_already


def _as_arguments(options: Mapping[str, Any]) -> str:
    given = ", ".join(f"{name}={value!r}" for name, value in options.items() if value is not None)
    return f"Pass {given}." if given else f"Leave out {' and '.join(options)}."


def load_rules(path: PathLike) -> Rules:
    """Open a rule file. This only ever reads data: nothing in the file is run.

    >>> rules = load_rules("rules.json")
    """
    return Rules.of(file.read_rule_file(path))


def from_json(content: str) -> Rules:
    """Restore pickled rules from the text of their rule file. Pickles name this function, so it must stay here."""
    return Rules.of(file.from_json(content))
