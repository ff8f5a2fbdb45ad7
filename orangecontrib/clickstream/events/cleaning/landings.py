"""Where visits that begin at the goal count too, whatever describes their first page would give the goal away."""

import re
from collections.abc import Collection
from dataclasses import replace

from ...base.errors import listing
from ...base.progress import Progress
from .. import sql
from ..columns import Column
from ..event_tables import FIRST_EVENT
from ..query import Events
from ..sql import Sql

FEWEST_LANDINGS = 10
"""Fewer visits that began at the goal may share a rare value by chance, and are too few for a rule."""
NEARLY_ALL = 0.9
_NAMED_LIKE_PAGE = re.compile(r"(?i)(?<![a-z])(page|title|path|url|section|depth|product|item|article|sku)(?![a-z])")
_NAMED_LIKE_REFERRER = re.compile(r"(?i)refer")


def describes_page(events: Events, name: str) -> bool:
    """Tell by its name whether a column says which page or event a row is."""
    if name in (events.fields.url, events.fields.event, FIRST_EVENT):
        return True
    return bool(_NAMED_LIKE_PAGE.search(name)) and not _NAMED_LIKE_REFERRER.search(name)


def giveaways(visits: Events, began_at_goal: Sql, progress: Progress) -> list[str]:
    """List the attributes that describe the first page, or that all but tell which visits began at the goal."""
    began = {"began": Column(sql.total(sql.flag(began_at_goal)), "number"), "all": Column(sql.rows(), "number")}

    def tells(name: str) -> bool:
        tally = visits.aggregate({"value": visits.column(name)}, began, progress)
        landings, told = tally["began"].sum(), tally["began"][tally["began"] >= NEARLY_ALL * tally["all"]].sum()
        return bool(landings >= FEWEST_LANDINGS and told >= NEARLY_ALL * landings)

    return [name for name in visits.attributes if describes_page(visits, name) or tells(name)]


def without_giveaways(visits: Events, names: Collection[str]) -> Events:
    """Take these columns out of the attributes, and say so. `by` can still name them."""
    if not (gone := [name for name in visits.attributes if name in names]):
        return visits
    visits = replace(visits, attributes=tuple(name for name in visits.attributes if name not in gone))
    return visits.with_notes(f"Left out {listing(gone)}, which would give away the visits that began at the goal.")
