"""The core's messages name the command's flags and Python's arguments. On the canvas they name the controls."""

import re

_READER_CONTROLS = {
    "click_time": "Clicks' time",
    "clicks": "Click log",
    "columns": "Columns",
    "count_landings": "Count visits that begin at the goal too",
    "day_first": "Dates",
    "decimal": "Decimal mark",
    "encoding": "Encoding",
    "event": "Event's name",
    "format": "Format",
    "goal": "Goal",
    "goal_after": "Earlier steps",
    "goal_value": "Goal's value",
    "keep_agent": "But keep",
    "keep_assets": "Drop images, scripts and styles",
    "keep_bots": "Drop bots",
    "month_first": "Dates",
    "saw": "Saw before",
    "sheet": "Sheet or table",
    "since": "Since",
    "table": "Sheet or table",
    "time": "Time",
    "time_format": "Time format",
    "time_zone": "Site's zone",
    "until": "Until",
    "visit": "Visit's id",
    "visit_gap": "Visit ends after",
    "visitor": "Visitor",
    "where": "Keep only",
}
CONTROLS = {name: f"“{title}” in Log Reader" for name, title in _READER_CONTROLS.items()} | {
    "any_order": "“Count the steps in any order” in Funnel",
    "by": "a tick under “Attribute” in Roles and Weights",
    "ignore": "the ticks under “Attribute” in Roles and Weights",
    "nominal": "a tick under “Numbers are labels” in Roles and Weights",
    "sampling_weight": "“It is a sampling weight” in Roles and Weights",
    "target": "“Outcome” in Roles and Weights",
    "unit": "“Other unit” in Roles and Weights",
    "words": "a tick under “Split into words” in Roles and Weights",
}
"""This says where each option is set on the canvas."""
_PHRASES = {
    r"Say what to explain: .*": "Choose a goal in Log Reader, or an outcome in Roles and Weights.",
    r"--context weekday compares": "tick “weekday” in Context Joiner to compare",
    r"name it under `adjust`": "tick it under “Adjust for”",
    r"`depth` allows more": "set the most conditions to allow more",
    r"\(--day-first or --month-first\)": "(--day-first)",
    r"\(--decimal \. or --decimal ,\)": "(--decimal)",
    r"as in --time-format (\S+?)\.?$": r"as \1 under --time-format.",
    r"(the query to read.*) \(--table\)": r"\1 (“Table” in Log Reader)",
    r'--ratio ".*': "tick “A ratio” in Roles and Weights.",
    r"There are more positives than trials": "The count is larger than what it is out of",
    r"to keep all, use --keep-bots": "to keep all, untick --keep-bots",
    r"(is the positive one), as in .*?; it has": r"\1, under “Counts as yes” in Roles and Weights; it has",
    r"(, or that of the clock)?, as in (place|time|temperature)=\w+": r"\1 on Context Joiner's Weather tab",
}
"""These show a flag or an argument in use, so that naming its control in its place would not make a sentence."""
_QUOTED_OR_OPTION = re.compile(
    r"\b[Tt]he option '(?P<named>\w+)'|(?<!\w)'[^'\n]*'(?!\w)|(?<![\w-])--(?P<flag>[a-z][a-z-]*)|`(?P<argument>\w+)`"
)


def for_canvas(message: object) -> str:
    """Name controls in place of options. Text in quotes is the user's own, and stays as it is."""
    text = str(message)
    for phrase, better in _PHRASES.items():
        text = re.sub(phrase, better, text, flags=re.MULTILINE)
    return _QUOTED_OR_OPTION.sub(_control, text)


def _control(found: re.Match[str]) -> str:
    name = (found["named"] or found["flag"] or found["argument"] or "").replace("-", "_")
    if name in CONTROLS:
        return CONTROLS[name]
    return found[0].replace("option", "setting").replace("_", " ") if found["named"] else found[0]
