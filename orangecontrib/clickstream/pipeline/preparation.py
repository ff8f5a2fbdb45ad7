"""What a model remembers of how its counts were made. Rule files get passed around, so it is no more than is needed."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..base.addresses import line_without_addresses, without_addresses
from ..counts import Counts
from ..counts.names import named_like_address
from ..events.addresses import is_listed_inline
from ..options import ContextSettings, Roles

PARTICULAR = (
    "inputs",
    "table",
    "engine",
    "clicks",
    "encoding",
    "sheet",
    "by",
    "ignore",
    "since",
    "until",
    "allow_unmatched",
)
"""Options that belong to one run. They are never stored, and are ignored if a rule file has them."""
LEARNED = ("learned_zone", "learned_decimal", "learned_returning")
"""Options that reading works out, and that hold for newer input unless it shows otherwise."""
FILTERS = ("where", "drop")
WITHHELD = "withheld"
"""Lists the options that were not stored because they hold client addresses."""


def preparation_of(counts: Counts, roles: Roles, options: Mapping[str, Any]) -> dict[str, Any]:
    """List the options that would count newer input alike, given those that read and derived these counts' rows."""
    # Next week's file may have only numbers in a column that has text now.
    nominal = [attribute.name for attribute in counts.attributes if attribute.kind == "nominal"]
    if roles.target in roles.nominal:
        nominal.append(roles.target)
    words = [attribute.name for attribute in counts.attributes if attribute.kind == "words"]
    roles = replace(roles, nominal=tuple(nominal), words=tuple(words))
    if roles.ratio is not None:
        roles = replace(roles, positives=None, trials=None)  # They follow from it.
    return _for_rule_file({**options, **roles.to_options()})


def timeless(options: Mapping[str, Any], time: str | None = None) -> dict[str, Any]:
    """Take what is said of the `time` out of the filters: newer input is from another period."""
    if not any(map(options.get, FILTERS)):
        return dict(options)
    from ..events.cleaning.filters import without_times

    names = [time] if time else options.get("time") or ()
    filters = {name: without_times(str(options[name]), names, name == "drop") for name in FILTERS if options.get(name)}
    return {name: value for name, value in {**options, **filters}.items() if value is not None}


def _for_rule_file(options: Mapping[str, Any]) -> dict[str, Any]:
    """Keep what a rule file may hold. Look-ups and weather go by path, so that next week's readings are read."""
    kept = {name: value for name, value in options.items() if name not in PARTICULAR}
    is_pasted_format = re.search("[%$]", kept.get("format", ""))
    if not is_pasted_format:
        kept.pop("format", None)
    kept |= ContextSettings.from_options(kept).with_paths(portable_path).to_options()
    withheld = [name for name in FILTERS if _names_addresses(kept.get(name, ""))]
    if any(without_addresses(text) != text for text in kept.get("keep_agents", ())):
        withheld.append("keep_agents")
    if any(map(is_listed_inline, kept.get("bot_addresses", ()))):
        withheld.append("bot_addresses")
    elif "bot_addresses" in kept:
        kept["bot_addresses"] = [portable_path(path) for path in kept["bot_addresses"]]
    if withheld:
        kept[WITHHELD] = withheld
    return {name: value for name, value in kept.items() if name not in withheld}


def portable_path(name: str) -> str:
    """Write a path so that it holds in any working folder, and does not name the user."""
    path, home = Path(os.path.abspath(os.path.expanduser(name))), Path.home()
    return ("~" / path.relative_to(home) if path.is_relative_to(home) and home.name else path).as_posix()


def _names_addresses(condition: str) -> bool:
    """Tell whether a condition holds an address, even within a pattern, or is about a column of them."""
    plain, words = condition.replace("\\", ""), re.findall(r"[\w.-]+", condition)
    return line_without_addresses(plain) != plain or "client" in words or any(map(named_like_address, words))
