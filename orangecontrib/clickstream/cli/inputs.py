"""The arguments and options of every command that reads data."""

from collections.abc import Callable
from typing import Any

import click

from .context_options import context_options
from .options import Command, none_if_empty, with_options


def _flag(name: str, help: str) -> Callable[[Any], Any]:
    return click.option(name, is_flag=True, default=None, help=help)


_OPTIONS: tuple[Callable[[Any], Any], ...] = (
    click.option("--recipe", metavar="FILE", help="A TOML file of these settings, inputs included."),
    click.option("--target", metavar="COL[=VALUE]", help="The outcome, and the value that counts as a positive."),
    click.option("--target-kind", metavar="KIND", help="binary, nominal or numeric, if the values do not tell."),
    click.option("--weight", metavar="COL", help="How many trials each row stands for."),
    click.option("--positives", metavar="COL", help="Each row's clicks; goes with --trials."),
    click.option("--trials", metavar="COL", help="Each row's views."),
    click.option("--by", metavar="COLS", help="The attributes.  [default: a table's other columns; a log's context]"),
    click.option("--ignore", metavar="COLS", help="Columns that are not attributes."),
    click.option("--nominal", metavar="COLS", help="Columns whose numbers are codes."),
    click.option("--time", metavar="COL[,COL]", help="The time, or the date and the time of day.  [default: found]"),
    click.option("--time-zone", metavar="ZONE", help="The site's zone, such as Europe/Amsterdam.  [default: UTC]"),
    click.option("--day-first/--month-first", default=None, help="How to read a date such as 03/04/2024."),
    click.option("--visitor", metavar="COLS", help="Who the visitor is.  [default for a log: client,user_agent]"),
    click.option("--format", metavar="FORMAT", help="A format's name, or the server's LogFormat or log_format."),
    click.option("--encoding", metavar="NAME", help="Such as cp1250, if it is not UTF-8, UTF-16 or Windows-1252."),
    click.option("--decimal", metavar=".|,", help="The decimal mark, if the numbers do not show it."),
    click.option("--sheet", metavar="NAME", help="A workbook's sheet.  [default: the longest]"),
    click.option("--table", "--query", "table", metavar="NAME|SELECT", help="What to read from a database."),
    click.option("--engine", metavar="URL", help="Work where the data are: spark://local[2], postgresql://..."),
    _flag("--keep-bots", "Keep crawlers, monitors and scripts."),
    click.option("--bot-addresses", metavar="LIST", help="Addresses, networks and files of them, to drop as bots."),
    _flag("--keep-assets", "Keep an access log's images, scripts, styles and fonts."),
    click.option("--where", metavar="CONDITION", help='Keep only these rows: "status < 400".'),
    click.option("--drop", metavar="CONDITION", help='Drop these rows: "banner_id = 0".'),
    click.option("--unique", metavar="COLS", help="Of rows that agree in these, keep the earliest."),
    click.option(
        "--clicks", metavar="FILE", multiple=True, callback=none_if_empty, help="A click log; goes with --key."
    ),
    click.option("--key", metavar="COLS", help="What a click shares with its impression: cb, or cb=click_cb,ip."),
    click.option("--click-time", metavar="COL", help="The click log's time.  [default: found]"),
    click.option("--window", metavar="DURATION", help="How late a click may come, or none.  [default: 2h]"),
    click.option("--fold", metavar="COLS", help="Fold the impressions that agree in these into one page view."),
    click.option(
        "--goal", metavar="REGEX", help="A page view is positive if this path is requested later in its visit."
    ),
    click.option("--visit-gap", metavar="DURATION", help="The pause that ends a visit.  [default: 30m]"),
)


def input_options(command: Command) -> Command:
    """Adds `inputs` and the options of `count`, each None if it was not given: call `count(**options)`."""
    command = with_options(context_options(command), _OPTIONS)
    return click.argument("inputs", metavar="INPUT...", nargs=-1, callback=none_if_empty)(command)
