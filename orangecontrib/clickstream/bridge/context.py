"""Context is added to Orange tables too, and such tables can be its weather and look-ups."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from Orange.data import Domain, Table

from ..base.progress import Progress
from ..context.choices import Joined, join_chosen
from ..events import Events
from .counts import events_from_table
from .frames import frame_from_table, variables_of, with_metas


def join_tables(
    data: Events | Table, chosen: Mapping[str, Any], tables: Mapping[str, Table], progress: Progress
) -> tuple[Joined, Table | None]:
    """Add the chosen context, as `join_chosen` does. If the data are a table, also give that with its context."""
    events = events_from_table(data, progress.part(0, 0.1)) if isinstance(data, Table) else data
    inline = {name: inline_table(table) for name, table in tables.items()}
    joined = join_chosen(events, chosen, inline, progress.part(0.1, 0.9))
    if joined.events is None or not isinstance(data, Table):
        return joined, None
    return joined, with_context(data, joined.events, joined.added, progress.part(0.9, 1))


def inline_table(table: Table) -> dict[str, list[Any]]:
    """Give a table column by column, in plain values, so that it can travel in a recipe or a rule file."""
    frame = frame_from_table(table, variables_of(table))
    for variable in variables_of(table):
        if variable.is_time and variable.have_date:
            clock = " %H:%M:%S" + ("Z" if variable.timezone.utcoffset(None) else "")
            frame[variable.name] = frame[variable.name].dt.strftime("%Y-%m-%d" + (clock if variable.have_time else ""))
    return {name: column.astype(object).where(column.notna(), None).tolist() for name, column in frame.items()}


def with_context(table: Table, events: Events, names: list[str], progress: Progress) -> Table:
    """Add these columns of a table's events to the table, as features."""
    if not names or not len(table):
        return table
    parts = pd.concat(events.frames(names, progress), ignore_index=True)
    texts = parts.select_dtypes([object, "string"])
    wider = with_metas(table, parts.astype(dict.fromkeys(texts, "category")))
    old, added = table.domain, wider.domain.metas[len(table.domain.metas) :]
    return wider.transform(Domain((*old.attributes, *added), old.class_vars, old.metas))
