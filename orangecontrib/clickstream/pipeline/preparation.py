"""What a model remembers of how its counts were made. Rule files get passed around, so it is no more than is needed."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..context import ContextSettings
from ..events.addresses import ADDRESS, is_listed_inline

PARTICULAR = ("inputs", "table", "engine", "clicks", "encoding", "sheet", "by", "ignore")
"""Options that belong to one run. They are never stored, and are ignored if a rule file has them."""
WITHHELD = "withheld"
"""Lists the options that were not stored because they hold client addresses."""


def travelling(options: Mapping[str, Any]) -> dict[str, Any]:
    """Look-ups and weather are stored by path, so that next week's run reads next week's readings."""
    kept = {name: value for name, value in options.items() if name not in PARTICULAR}
    if not re.search("[%$]", kept.get("format", "")):
        kept.pop("format", None)
    kept |= ContextSettings.from_options(kept).with_paths(portable_path).to_options()
    withheld = [name for name in ("where", "drop") if _names_addresses(kept.get(name, ""))]
    withheld += ["bot_addresses"] * any(map(is_listed_inline, kept.get("bot_addresses", ())))
    if "bot_addresses" in kept:
        kept["bot_addresses"] = list(map(portable_path, kept["bot_addresses"]))
    return {name: value for name, value in kept.items() if name not in withheld} | (
        {WITHHELD: withheld} if withheld else {}
    )


def portable_path(name: str) -> str:
    """A path that holds in any working folder, and does not name the user."""
    path, home = Path(os.path.abspath(os.path.expanduser(name))), Path.home()
    return ("~" / path.relative_to(home) if path.is_relative_to(home) and home.name else path).as_posix()


def _names_addresses(condition: str) -> bool:
    return bool(ADDRESS.search(condition) or re.search(r"(?i)\b(client|ip|ip_address|forwarded)\b", condition))
