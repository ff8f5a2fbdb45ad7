"""`clickstream demo`."""

from tempfile import TemporaryDirectory

import click

from ..base.text import amount
from .output import json_option, note, progress_bar


@click.command("demo")
@click.option(
    "--views", type=click.IntRange(min=1000), default=500_000, show_default=True, help="Simulate this many page views."
)
@click.option(
    "--seed", type=click.IntRange(min=0), default=0, show_default=True, help="The same seed gives the same site."
)
@json_option
def command(views: int, seed: int, as_json: bool) -> None:
    """Write a simulated news site's raw logs, clean them, join context, count, and print the rules."""
    from ..api import count
    from ..discovery import find_rules
    from ..simulation import Site, write_site
    from .discover import print_model

    with TemporaryDirectory(prefix="clickstream-demo-") as folder, progress_bar() as progress:
        recipe = write_site(folder, Site(views=views, seed=seed), progress=progress.part(0, 0.4, "Simulating"))
        counts = count(recipe=recipe, progress=progress.part(0.4, 0.95))
        model = find_rules(counts, progress=progress.part(0.95, 1))
    note(
        f"Simulated site: {amount(counts.audit['lines'])} log lines gave {amount(counts.trials.sum())} page views and "
        f"{amount(counts.positives.sum())} clicks, merged into {amount(len(counts))} rows."
    )
    print_model(model, as_json)
