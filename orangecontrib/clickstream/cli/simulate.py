"""`clickstream simulate`."""

import shlex
from pathlib import Path
from typing import Any

import click

from ..base.text import plural
from .output import json_option, note, print_json, progress_bar


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--views", default=200_000, show_default=True, help="Page views by people, after cleaning.")
@click.option("--days", default=70, show_default=True, help="Days from 13 June 2012.")
@click.option("--seed", default=0, show_default=True, help="The same seed gives the same files.")
@click.option("--null", is_flag=True, help="Leave out the site's own effects.")
@click.option(
    "--effect",
    "effects",
    multiple=True,
    metavar="A=V,...:FACTOR[@DAY]",
    help="Plant an effect: conditions=rain:1.6, or device=tablet:0.5@40 from day 40. Can be repeated.",
)
@click.option("--rate", type=float, help="The chance of a click before any effect.  [default: 0.005658]")
@click.option("--swing", type=float, help="Day-to-day swings of the rate: 0.2 is 20 %.")
@click.option("--heavy-visitors", type=int, help="Visitors who make a fifth of the views, each at their own rate.")
@click.option(
    "--layout",
    type=click.Choice(["pageviews", "impressions"]),
    default="pageviews",
    show_default=True,
    help="JSON page views, or a CSV line for each of a page's ten banners.",
)
@click.option("--compression", type=click.Choice(["gz", "zst", "none"]), default="gz", show_default=True)
@click.option(
    "--visits",
    type=int,
    is_flag=False,
    flag_value=379_485,
    metavar="[N]",
    help="Instead, write a portal's visits as the ECML/PKDD 2007 tables, N to train on.  [default: 379485]",
)
@click.option("--visitors", type=int, help="With --visits: how many people make them.  [default: one for 78 visits]")
@click.option("--drift", default=0.0, help="With --visits: the share of visitors who change their habits.")
@json_option
def command(folder: Path, effects: tuple[str, ...], layout: str, compression: str, as_json: bool, **given: Any) -> None:
    """Write a simulated news site to DIR: raw logs, page and weather tables, its true effects, and a recipe."""
    from ..simulation import Effect, Site, write_site

    visits, visitors, drift = (given.pop(name) for name in ("visits", "visitors", "drift"))
    if visits is not None:
        _write_visits(folder, visits, visitors, drift, given["seed"], as_json)
        return
    if visitors is not None or drift:
        raise click.UsageError("--visitors and --drift go with --visits.")
    settings = {name: value for name, value in given.items() if value is not None}
    site = Site(effects=tuple(map(Effect.parse, effects)), **settings)
    with progress_bar() as progress:
        recipe = write_site(folder, site, layout, compression, progress)
    if as_json:
        print_json({"recipe": str(recipe), "views": site.views, "days": site.days})
        return
    note(f"Wrote {plural(site.views, 'simulated page view')} over {plural(site.days, 'day')}. To find their rules:")
    click.echo(f"clickstream discover --recipe {shlex.quote(str(recipe))}")


def _write_visits(folder: Path, visits: int, visitors: int | None, drift: float, seed: int, as_json: bool) -> None:
    from ..simulation.portal import Portal, write_portal

    usual = max(round(visits * Portal.visitors / Portal.visits), 1)
    train, test, users = map(str, write_portal(folder, Portal(visitors or usual, visits, seed, drift)))
    if as_json:
        print_json({"train": train, "test": test, "users": users})
        return
    note(f"Wrote {plural(visits, 'simulated visit')} to train on, and a week more to test on. To predict them:")
    click.echo(shlex.join(["clickstream", "visits", train, "--test", test, "--users", users]))
