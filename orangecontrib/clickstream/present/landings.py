"""What is said when many of the visits that saw a goal began there, and so were not counted."""

from ..base.text import plural
from ..counts import Target

LARGE_SHARE = 0.2


def landing_sentence(began: int, reached: float) -> str:
    """Say how many visits began at the goal, beside those that `reached` it later. It is empty if they are few."""
    if not began or began < LARGE_SHARE * (began + reached):
        return ""
    return (
        f"This leaves out {began:,} of the {plural(began + round(reached), 'visit')} that saw the goal, because they "
        "began there. It is only about visits that got there from another page or event."
    )


def landing_sentences(target: Target, began: int, positives: float) -> list[str]:
    """Give that sentence for the lead of an answer, if the positives are visits that reach the goal."""
    is_of_goal = target.name == "goal" and target.is_share
    return [text] if is_of_goal and (text := landing_sentence(began, positives)) else []
