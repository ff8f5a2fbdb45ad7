"""A shop's steps are named much alike everywhere, so a new Funnel starts with those that occur."""

import re
from collections.abc import Sequence

_STAGES = (
    r"(view )?(item|product)( page| view| viewed| detail)?|view",
    r"(add(ed)? to |view )?(cart|basket)|addtocart",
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
