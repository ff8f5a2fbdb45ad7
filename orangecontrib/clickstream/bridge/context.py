"""Orange tables as the side tables of context, and context as new features of a table."""

from typing import Any

import pandas as pd
from Orange.data import Domain, Table

from ..base.progress import Progress
from ..events import Events
from .frames import frame_from_table, variables_of, with_metas


def inline_table(table: Table) -> dict[str, list[Any]]:
    """Column by column, in plain values, so that the table can travel in a recipe or a rule file."""
    frame = frame_from_table(table, variables_of(table))
    for variable in variables_of(table):
        if variable.is_time and variable.have_date:
            clock = " %H:%M:%S" + ("Z" if variable.timezone.utcoffset(None) else "")
            frame[variable.name] = frame[variable.name].dt.strftime("%Y-%m-%d" + (clock if variable.have_time else ""))
    return {name: column.astype(object).where(column.notna(), None).tolist() for name, column in frame.items()}


def with_context(table: Table, events: Events, names: list[str], progress: Progress) -> Table:
    """The table with these columns of its events as more features."""
    if not names or not len(table):
        return table
    parts = pd.concat(events.frames(names, progress), ignore_index=True)
    wider = with_metas(table, parts.astype(dict.fromkeys(parts.select_dtypes(object), "category")))
    old, added = table.domain, wider.domain.metas[len(table.domain.metas) :]
    return wider.transform(Domain((*old.attributes, *added), old.class_vars, old.metas))
