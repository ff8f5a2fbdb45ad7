"""`--help`, with a command's own options first and the shared ones under their topics."""

from collections.abc import Collection
from typing import Any

import click

from ..options import topics

OWN = "Options of this command"


class Flag(click.Option):
    """A flag stands for a declared option, and knows the topic that it is listed under."""

    def __init__(self, *arguments: Any, topic: str, **details: Any) -> None:
        super().__init__(*arguments, **details)
        self.topic = topic


class GroupedCommand(click.Command):
    """This command lists its options by topic. It leaves out the `unlisted` topics, which it has no use for."""

    def __init__(self, *arguments: Any, unlisted: Collection[str] = (), **details: Any) -> None:
        super().__init__(*arguments, **details)
        self.unlisted = unlisted

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows: dict[str, list[tuple[str, str]]] = {topic: [] for topic in (OWN, *topics.IN_ORDER)}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (row := parameter.get_help_record(ctx)):
                rows[getattr(parameter, "topic", "") or OWN].append(row)
        for topic, own in rows.items():
            if own and topic not in self.unlisted:
                with formatter.section(topic):
                    formatter.write_dl(own, col_max=26)
