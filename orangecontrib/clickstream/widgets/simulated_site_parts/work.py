"""The work behind Simulated Site: from its options to logs, tables and the truth."""

import tempfile
import weakref
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd
from Orange.data import Table

from ...api import count
from ...base.progress import Progress
from ...base.text import percent, plural
from ...bridge.counts import counts_table
from ...bridge.frames import table_from_frame
from ...counts import Counts
from ...discovery import find_rules
from ...events.scratch import scratch_folder
from ...options.simulation import SiteSettings
from ...simulation import Effect, Site, simulate_counts, true_effects, write_site
from ...simulation.effects import parse_conditions
from ...simulation.recovery import recovery
from ...simulation.site_files import site_tables
from ...simulation.traffic import draw_traffic
from ..common.signals import Recipe
from ..common.simulating import Truth

CONDITIONS = {
    f"{name}={value}": f"{name} = {value}" for name, values in Site(banners=3).attributes.items() for value in values
}


@dataclass(frozen=True)
class Simulated:
    """This is all that the widget shows and sends."""

    recipe: Recipe | None
    pages: Table
    weather: Table
    counts: Table
    truth: Truth
    summary: str


def simulate(options: dict[str, Any], progress: Progress) -> Simulated:
    """Simulate the site that the widget's controls describe."""
    effects = (
        Effect(parse_conditions(f"{first or ''},{second or ''}"), factor, day)
        for first, second, factor, day in options["effects"]
    )
    site = Site.of(SiteSettings.from_options(options | {"null": not options["own_effects"]}), effects)
    pages, weather = site_tables(draw_traffic(site))
    counts = count(simulate_counts(site, day=True), positives="clicks", trials="views", time="day")
    summary = (
        f"{plural(site.views, 'simulated page view')} over {plural(site.days, 'day')}, with "
        f"{plural(counts.positives.sum(), 'click')} ({percent(counts.rate)})."
    )
    recipe = None
    if options["layout"]:
        recipe = _write_logs(site, options["layout"], progress)
        summary += " The logs also hold duplicates, crawlers and stray clicks."
    return Simulated(
        recipe,
        table_from_frame(pages.astype(dict.fromkeys(pages.columns[1:], "category")), name="pages"),
        table_from_frame(weather, metas=["time"], name="weather"),
        counts_table(counts),
        partial(_marked_truth, site, counts),
        summary,
    )


def _marked_truth(site: Site, counts: Counts, progress: Progress) -> pd.DataFrame:
    """List the true effects, and whether the default search finds each: the planted first, then the weightiest."""
    model = find_rules(counts, progress=progress) if counts.family.can_vary(counts.rate) else None
    truth = true_effects(site).join(recovery(site.all_effects, model, counts))
    truth["gained"] = site.views * truth["coverage"] * truth["rate"] * (1 - 1 / truth["factor"])
    own = truth.iloc[len(site.effects) :].sort_values("gained", key=abs, ascending=False)
    return truth.loc[[*range(len(site.effects)), *own.index]].reset_index(drop=True)


def _write_logs(site: Site, layout: str, progress: Progress) -> Recipe:
    folder = tempfile.TemporaryDirectory(dir=scratch_folder())
    recipe = Recipe.load(write_site(folder.name, site, layout, "zst", progress))
    weakref.finalize(recipe, folder.cleanup)  # The files last for as long as any widget holds their recipe.
    return recipe
