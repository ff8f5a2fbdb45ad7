"""Simulated Site: the raw logs of a news site whose true effects are known."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.widget import Output

from ..base.text import percent
from ..options.simulation import LAYOUTS, SimulationSettings, SiteSettings
from ..present.tables import factor_text, signed
from .common.entries import Rows, percentage
from .common.forms import Choice, Flag, Form, Number, declaration, wrapped_label
from .common.signals import Recipe
from .common.simulating import RECOVERY_COLUMNS, SimulatingWidget
from .common.tables import Column

if TYPE_CHECKING:  # Orange imports every widget at start-up, so the rest is imported on use.
    from .simulated_site_parts.work import Simulated

_DEFAULTS = vars(SimulationSettings()) | {"own_effects": True}
_TRUTH = [
    Column("rule", "Where", stretch=True, width=230),
    *RECOVERY_COLUMNS,
    Column("gained", "Clicks gained", signed, "The clicks that this effect adds. Few are hard to tell from chance"),
    Column("kind", "Kind"),
    Column("factor", "Factor", factor_text, "What this effect multiplies the chance of a click by"),
    Column("from_day", "From day", lambda day: str(day) if day else ""),
    Column("coverage", "Share", percent, "Of all page views"),
    Column("rate", "True rate", percent, "With all the other effects that apply there"),
]


def _effect_fields() -> list[tuple[Any, int]]:
    """Make the controls of one planted effect, each with its share of the width: two conditions, a factor and a day."""
    from .simulated_site_parts.work import CONDITIONS

    factor, day = Number(0, 1000, 0.1, whole=False), Number(0, 999)
    factor.setPrefix("× ")
    factor.set_value(1.6)
    day.setPrefix("from day ")
    first = Choice({None: "every page view"} | CONDITIONS)
    first.set_value("conditions=rain")
    second = Choice({None: "(and nothing else)"} | {key: f"and {text}" for key, text in CONDITIONS.items()})
    return [(first, 6), (second, 6), (factor, 3), (day, 4)]


class OWSimulatedSite(SimulatingWidget):
    name = "Simulated Site"
    description = "Make the raw logs of a simulated news site, with effects of your own, and reveal the truth."
    icon = "icons/simulated_site.svg"
    priority = 10
    size_hint = (1240, 600)
    keywords = "simulated site, simulate, newsroom, example, teaching, planted effects, truth"

    class Outputs:
        recipe = Output("Logs", Recipe, default=True)
        pages = Output("Pages", Table)
        weather = Output("Weather", Table)
        counts = Output("Counts", Table, default=True)
        truth = Output("Truth", Table)

    DEFAULTS, TRUTH_COLUMNS = _DEFAULTS, _TRUTH
    PLANTED, WITHOUT_ANY = "effects", "clicks are pure noise"

    def __init__(self) -> None:
        super().__init__()
        self.simulated: Simulated | None = None
        self.form = traffic = Form(self.set_option, group=SiteSettings)
        traffic.add("views", "Page views", Number(100, 10_000_000, 50_000))
        traffic.add("days", "Days", Number.of(declaration(SiteSettings, "days")))
        traffic.add("seed", "Seed", Number.of(declaration(SiteSettings, "seed")))
        layouts = LAYOUTS | {None: "None: counts only"}
        traffic.add("layout", "Logs", Choice(layouts, 16), "Impressions take ten lines for each page view")
        gui.vBox(self.controlArea, "Traffic").layout().addWidget(traffic)
        clicks = Form(self.set_option, traffic.controls, SiteSettings)
        clicks.add("rate", "Base rate", percentage(0, 100, 0.1))
        clicks.add("swing", "Daily swings", percentage(0, 200, 5))
        clicks.add("heavy_visitors", "Heavy visitors", Number.of(declaration(SiteSettings, "heavy_visitors")))
        clicks.add("banners", "Banners to test", Number.of(declaration(SiteSettings, "banners")))
        clicks.add("own_effects", "", Flag("The site's own effects"), "Without them and yours, clicks are noise")
        gui.vBox(self.controlArea, "Clicks").layout().addWidget(clicks)
        self.summary = wrapped_label()
        gui.vBox(self.controlArea, "Result").layout().addWidget(self.summary)
        self.finish_controls("effects", Rows("Add an Effect", _effect_fields))

    def start(self) -> None:
        from .simulated_site_parts.work import simulate

        self.run(partial(simulate, self.chosen), self._show)

    def clear(self) -> None:
        super().clear()
        self.simulated = None
        self.summary.clear()

    def send_report(self) -> None:
        if self.simulated is not None:
            self.report_items({"Site": self.simulated.summary, "Seed": self.form.controls["seed"].value()})
            if self.reveal:
                self.report_frame("True effects", self.view.table)

    def _show(self, simulated: Simulated) -> None:
        self.simulated = simulated
        self.summary.setText(simulated.summary)
        for name in ("recipe", "pages", "weather", "counts"):
            getattr(self.Outputs, name).send(getattr(simulated, name))
        self.show_truth(simulated.truth)
