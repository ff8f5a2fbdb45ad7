"""Reading choices are what Log Reader's controls hold. This module turns them into a recipe, and back.

They are the options of `ReadSettings`, and four more: `source` (files or database) with its `inputs` or `address`,
`runs_on` (None, database or spark) with its `spark` address, `outcome` (None, clicks or goal), and `suggested`, a
recipe's options for later steps. Unlike a recipe, they remember what is not in use, such as the other source.
"""

from collections.abc import Mapping
from typing import Any

from ..base.errors import ClickstreamError
from ..events.engines import Address
from ..events.engines.address import without_password
from ..events.reading import is_table_file
from ..options import ReadSettings
from ..options.declaration import without
from .recipe import Recipe

LOCAL_SPARK = "spark://local[*]"
ONLY_WITH = {
    ("source", "files"): ("inputs", "format", "encoding", "sheet", "columns", "decimal"),
    ("source", "database"): ("address", "password", "table"),
    ("outcome", "clicks"): ("clicks", "key", "window", "click_time"),
    ("outcome", "goal"): (
        *("goal", "per", "goal_after", "any_order", "count_landings"),
        *("goal_value", "saw", "allow_unmatched", "visit_gap"),
    ),
    ("runs_on", "spark"): ("spark",),
}
"""These choices apply only while another has a certain value."""


def unused_choices(choices: Mapping[str, Any]) -> set[str]:
    """Name the choices that do not apply, given the others."""
    choices = {**choices, "source": choices.get("source") or "files"}
    unused = {name for (other, value), names in ONLY_WITH.items() if choices.get(other) != value for name in names}
    if choices.get("per") == "view" or choices.get("goal_after") or not choices.get("goal"):
        unused.add("count_landings")
    return unused


def choices_of(recipe: Recipe) -> dict[str, Any]:
    """Give the choices that read as a recipe does. They hold no password."""
    choices = recipe.reading.to_options()
    engine = without_password(choices.pop("engine", ""))
    first_input = next(iter(recipe.inputs), "")
    is_spark = engine.startswith(("spark:", "sc:"))
    if is_spark:
        choices |= {"runs_on": "spark", "spark": engine}
    if "://" in engine and not is_spark:
        choices |= {"source": "database", "runs_on": "database", "address": engine}
        choices.setdefault("table", first_input)
    elif "://" in first_input or ("table" in choices and not is_table_file(first_input)):
        choices |= {"source": "database", "address": without_password(first_input)}
    else:
        choices["inputs"] = list(recipe.inputs)
        if "table" in choices:
            choices.setdefault("sheet", choices.pop("table"))
    choices["outcome"] = next((outcome for outcome in ("clicks", "goal") if outcome in choices), None)
    choices["suggested"] = without(recipe.to_options(), ReadSettings)
    choices["suggested"].pop("inputs", None)
    return choices


def recipe_of(choices: Mapping[str, Any], password: str | None) -> Recipe | None:
    """Make the recipe for these choices, or None until there is something to read."""
    unused = unused_choices(choices)
    used = {name: value for name, value in choices.items() if name not in unused and value is not None}
    options = {name: value for name, value in used.items() if name in ReadSettings.names()}
    # Cleaning needs the columns that a recipe names for the later steps.
    options |= {name: value for name, value in used.get("suggested", {}).items() if name.endswith("_column")}
    if not options.get("clicks"):
        options.pop("key", None)
    runs_on = used.get("runs_on")
    if runs_on == "spark":
        options["engine"] = used.get("spark", LOCAL_SPARK)
    if used.get("source") != "database":
        return Recipe.from_options({**options, "inputs": used["inputs"]}) if used.get("inputs") else None

    address = used.get("address", "")
    if password and "://" in address:
        address = Address.parse(address).with_password(password)
    if runs_on == "database":
        if address and "://" not in address:
            raise ClickstreamError("A SQLite file cannot be the engine; choose DuckDB.")
        options["engine"] = address
    if address:
        return Recipe.from_options({**options, "inputs": [address]})
    return Recipe.from_options(options) if runs_on == "spark" and options.get("table") else None
