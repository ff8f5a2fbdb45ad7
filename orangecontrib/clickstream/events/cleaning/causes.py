"""Why a row is no page view on its own account: it is a bot's, the user's filter drops it, or it is an asset."""

from collections.abc import Callable, Sequence

import pandas as pd

from ...base.errors import ClickstreamError
from ...base.progress import Progress
from .. import sql
from ..addresses import address_test
from ..agents import are_bots
from ..formats.streams import read_text
from ..query import HIDDEN, Events
from ..settings import ReadSettings
from ..sql import Sql
from .filters import condition

CAUSES = ("bots", "filtered", "assets")
CAUSE = HIDDEN + "cause"
"""A place in CAUSES, counted from 1; 0 for a page view."""
ASSET = (
    r"(?i)^[^?#]*\.(?:css|m?js|map|wasm|png|jpe?g|gif|svgz?|ico|webp|avif|bmp|tiff?|woff2?|ttf|otf|eot|webmanifest)"
    r"(?:[?#;]|$)"
)


def with_causes(events: Events, settings: ReadSettings, progress: Progress) -> Events:
    """With CAUSE, unless nothing can be dropped."""
    branches: list[tuple[Sql, int]] = []

    def bots_by(column: str, test: Callable[[list[str]], Sequence[bool]]) -> Events:
        name = f"{HIDDEN}bot {len(branches)}"
        marked = events.mapped(
            events.text(column),
            lambda texts: pd.DataFrame({name: [1 if bot else None for bot in test(texts)]}, dtype="Int64"),
            progress,
        )
        branches.append((sql.not_null(marked[name]), 1))
        return marked.without(name)

    if events.fields.user_agent and not settings.keep_bots:
        events = bots_by(events.fields.user_agent, lambda agents: are_bots(agents).tolist())
    if settings.bot_addresses:
        if events.fields.client is None:
            raise ClickstreamError("A list of addresses needs a column of client addresses, called client or ip.")
        listed = address_test(settings.bot_addresses, read_text)
        events = bots_by(events.fields.client, lambda clients: list(map(listed, clients)))
    if settings.where:
        branches.append((sql.flag(condition(events, settings.where)).eq(0), 2))
    if settings.drop:
        branches.append((condition(events, settings.drop), 2))
    if events.access_log and events.fields.url and not settings.keep_assets:
        branches.append((sql.matches(events[events.fields.url], ASSET), 3))
    return events.with_column(CAUSE, sql.case(*branches, otherwise=0), "integer") if branches else events
