"""Simulated Shop: the events of a shop whose true drop-outs are known."""

import tempfile
import weakref
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.widget import Output

from ..base.progress import Progress
from ..events import Events, read_events
from ..events.scratch import scratch_folder
from ..options import Shop
from ..present.tables import factor_text
from .common.entries import Rows
from .common.forms import Choice, Flag, Form, Number, declaration
from .common.signals import Recipe
from .common.simulating import RECOVERY_COLUMNS, SimulatingWidget, Truth
from .common.tables import Column

_DEFAULTS = vars(Shop()) | {"own_drop_outs": True, "as_log": False}
_TRUTH = [
    Column("step", "On the way to"),
    Column("rule", "Where", lambda rule: rule or "every visit", stretch=True),
    *RECOVERY_COLUMNS,
    Column("factor", "Factor", factor_text, "What the chance of going on is multiplied by"),
    Column("from_day", "From day", lambda day: str(day) if day else ""),
]


def _drop_out_fields() -> list[tuple[Any, int]]:
    """Make the controls of one planted drop-out, each with its share of the row's width."""
    from ..simulation.shop import ATTRIBUTES, STEPS  # On use, because Orange imports every widget at start-up.

    conditions = {f"{name}={value}": f"{name} = {value}" for name, values in ATTRIBUTES.items() for value in values}
    factor, day = Number(0, 10, 0.1, whole=False), Number(0, 999)
    factor.setPrefix("× ")
    factor.set_value(0.5)
    day.setPrefix("from day ")
    step = Choice({each.event: f"to {each.event}" for each in STEPS[1:]})
    first = Choice({None: "every visit"} | conditions)
    second = Choice({None: "(and nothing else)"} | {key: f"and {text}" for key, text in conditions.items()})
    return [(step, 4), (first, 6), (second, 6), (factor, 3), (day, 4)]


def _simulate(options: dict[str, Any], progress: Progress) -> tuple[Recipe, Events, Truth]:
    """Write the shop that the controls describe, and give the recipe that reads it, its events and the truth."""
    from ..simulation.shop_files import write_shop

    planted = [
        f"{step}:{first or ''},{second or ''}:{factor:f}@{day}"
        for step, first, second, factor, day in options["drop_outs"]
    ]
    shop = Shop.from_options(options | {"null": not options["own_drop_outs"], "drop_outs": planted})
    folder = tempfile.TemporaryDirectory(dir=scratch_folder())
    events, log = write_shop(folder.name, shop, progress.part(0, 0.7))
    recipe = Recipe((str(log if options["as_log"] else events),))
    weakref.finalize(recipe, folder.cleanup)  # The files last for as long as any widget holds their recipe.
    return (recipe, read_events(recipe.inputs, progress=progress.part(0.7, 1)), partial(_marked_truth, shop, events))


def _marked_truth(shop: Shop, table: Path, progress: Progress) -> pd.DataFrame:
    """List the true drop-outs, and whether a funnel with the default settings finds each in the table of events."""
    from ..api.funnels import funnel
    from ..simulation.recovery import mark
    from ..simulation.shop import STEPS, drop_outs, true_drop_outs

    occurring, planted = set(pd.read_csv(table, usecols=["event"])["event"]), drop_outs(shop)
    steps, by_step = [step.event for step in STEPS if step.event in occurring], {}
    if planted and len(steps) > 1:
        found = funnel(table, steps=steps, progress=progress)
        by_step = {step: (found.models[at], found.stages[at].counts) for at, step in enumerate(steps)}
    marks = [mark(each.effect, *by_step.get(each.step, (None, None))) for each in planted]
    return true_drop_outs(shop).join(pd.DataFrame(marks, columns=["outcome", "found_as"]))


class OWSimulatedShop(SimulatingWidget):
    name = "Simulated Shop"
    description = "Make the events of a simulated shop, with drop-outs of your own, and reveal the truth."
    icon = "icons/simulated_shop.svg"
    priority = 15
    keywords = "simulated shop, simulate, funnel, example, teaching, planted drop-outs, truth"
    size_hint = (1100, 360)

    class Outputs:
        recipe = Output("Logs", Recipe, default=True)
        events = Output("Events", Events, default=True)
        truth = Output("Truth", Table)

    DEFAULTS, TRUTH_COLUMNS = _DEFAULTS, _TRUTH
    PLANTED, WITHOUT_ANY = "drop-outs", "all visits go on alike"

    def __init__(self) -> None:
        super().__init__()
        self.form = traffic = Form(self.set_option, group=Shop)
        traffic.add("visits", "Visits", Number(100, 2_000_000, 5000))
        traffic.add("days", "Days", Number.of(declaration(Shop, "days")))
        traffic.add("seed", "Seed", Number.of(declaration(Shop, "seed")))
        traffic.add("as_log", "Write as", Choice({False: "A table of events", True: "An access log"}, 16))
        traffic.add("own_drop_outs", "", Flag("The shop's own drop-outs"), "Without them and yours, all go on alike")
        gui.vBox(self.controlArea, "Traffic").layout().addWidget(traffic)
        self.finish_controls("drop_outs", Rows("Add a Drop-out", _drop_out_fields))

    def start(self) -> None:
        self.cancel("truth")  # The files that it reads are about to go.
        self.run(partial(_simulate, self.chosen), lambda result: self._show(*result))

    def send_report(self) -> None:
        options = self.chosen
        self.report_items({"Simulated visits": options["visits"], "Days": options["days"], "Seed": options["seed"]})
        if self.reveal:
            self.report_frame("True drop-outs", self.view.table)

    def _show(self, recipe: Recipe, events: Events, truth: Truth) -> None:
        self.Outputs.recipe.send(recipe)
        self.Outputs.events.send(events)
        self.show_truth(truth)
