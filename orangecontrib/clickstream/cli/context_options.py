"""The options that add context, shared by every command that reads events."""

from collections.abc import Callable
from typing import Any

import click

from .options import Command, none_if_empty, with_options


def _repeated(name: str, metavar: str, help: str) -> Callable[[Command], Command]:
    return click.option(name, metavar=metavar, multiple=True, callback=none_if_empty, help=f"{help} Can be repeated.")


_OPTIONS: tuple[Callable[[Any], Any], ...] = (
    click.option("--context", metavar="NAMES", help="Context attributes to add, such as device,section,daypart."),
    click.option("--agent-column", metavar="COL", help="The user agent, if its name does not tell."),
    click.option("--url-column", metavar="COL", help="The page's URL, if its name does not tell."),
    click.option("--referrer-column", metavar="COL", help="The referrer, if its name does not tell."),
    click.option("--own-hosts", metavar="HOSTS", help="The site's host names, whose referrers are internal."),
    _repeated("--extract", "NAME[@COL]=REGEX", "Add what the pattern captures in the URL, or in COL."),
    click.option("--dayparts", metavar="NAME=HH:MM,...", help="When each part of the day starts."),
    click.option("--holidays", metavar="COUNTRY", help="Public holidays for day_type: NL, US-CA."),
    click.option("--southern", is_flag=True, default=None, help="Seasons of the southern hemisphere."),
    _repeated("--weather", "FILE", "Weather readings, for temperature and conditions."),
    click.option("--weather-columns", metavar="ROLE=COL,...", help="Such as time=Observed,temperature=Out."),
    click.option("--weather-unit", metavar="C|F|K", help="The unit of temperature, if the file does not tell."),
    click.option("--weather-zone", metavar="ZONE", help="The readings' time zone, if not the site's."),
    click.option("--weather-place", metavar="COL", help="The events' place, for weather of several places."),
    click.option("--weather-stale", metavar="DURATION", help="How long a reading holds.  [default: 3h]"),
    click.option("--temperature-bands", metavar="BANDS", help="0,10,20 or cold,5,mild,20,warm or thesis-winter."),
    _repeated("--condition-classes", "NAME=REGEX", "A class of conditions, or thesis-summer or thesis-winter."),
    _repeated("--join", "FILE:KEY", "Look up columns by keys (A,OURS=THEIRS) or by dates (FROM..TO)."),
    click.option("--rare", type=float, metavar="SHARE", help="Group added values rarer than this as 'other'."),
)


def context_options(command: Command) -> Command:
    """Each option arrives under the name that `ContextSettings` has for it, as None if it was not given."""
    return with_options(command, _OPTIONS)
