"""A shop's steps are named much alike everywhere, so a new Funnel starts with those that its buyers take."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from ...base.errors import ClickstreamError
from ...base.progress import Progress
from ...events import Events, sql
from ...events.steps import written_step
from ...pipeline.funnel import cut_events

FEWEST_COUNTED = 0.9
"""The suggested funnel counts at least this share of the visits that have its last step."""
_STAGES = (
    r"(view )?(item|product)( page| view| viewed| detail)?|view",
    r"add(ed)? to (cart|basket)|addtocart",
    r"(view )?(cart|basket)",
    r"(begin |start )?checkout( started)?",
    r"(checkout |add )?shipping( info| details)?",
    r"(checkout |add )?payment( info| details)?",
    r"purchased?|order( completed| placed)?|transaction|(order )?confirmation|thank you",
)
"""The home page is no stage: many visits start elsewhere, and would be left out."""


def usual_steps(occurring: Sequence[str]) -> list[str]:
    """Take, for each usual stage in turn, the commonest event or path that is named for it. One alone is no funnel."""
    words = {step: re.sub(r"[\W_]+", " ", step).strip().lower() for step in occurring}
    firsts = (next((step for step in occurring if re.fullmatch(stage, words[step])), None) for stage in _STAGES)
    steps = [step for step in firsts if step is not None]
    return steps if len(steps) > 1 else []


def suggested_funnel(
    events: Events, occurring: Sequence[str], reading: dict[str, Any], progress: Progress
) -> dict[str, Any]:
    """Give the controls' values: those usual `steps` that most buyers take, in their order or else in `any_order`."""
    from ...events.cleaning.visits import FIRST_AT

    if not (steps := usual_steps(occurring)):
        return {}
    try:
        visits = cut_events(events, [written_step("is", step) for step in steps], reading, progress).visits
    except ClickstreamError:  # Following the steps will tell of it.
        return {"steps": [("is", step) for step in steps]}
    names = [f"{FIRST_AT}{number}" for number in range(len(steps))]
    buyers = visits.where(sql.not_null(visits[names[-1]])).distinct(*names, progress=progress.part(1, 1))
    steps, any_order = _as_taken(buyers[names].astype(float).set_axis(steps, axis=1), buyers["rows"])
    return {"steps": [("is", step) for step in steps], "any_order": any_order}


def _as_taken(times: pd.DataFrame, visits: pd.Series) -> tuple[list[str], bool]:
    """Choose among the columns of `times`, which say when so many buying `visits` first took each step."""
    enough = FEWEST_COUNTED * visits.sum()
    while len(times.columns) > 2 and visits[times.notna().all(axis=1)].sum() < enough:
        times = times.drop(columns=(visits @ times.iloc[:, :-1].isna()).idxmax())
    is_whole = times.notna().all(axis=1)
    times, visits = times[is_whole], visits[is_whole]
    places = visits @ times.rank(axis=1)
    order = [*places.iloc[:-1].sort_values(kind="stable").index, times.columns[-1]]
    is_in_order = ~(times[order].diff(axis=1) < 0).any(axis=1)
    if visits[is_in_order].sum() >= min(enough, visits.sum()):
        return order, False
    return list(times.columns), True
