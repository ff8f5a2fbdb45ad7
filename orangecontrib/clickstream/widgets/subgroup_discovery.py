"""Subgroup Discovery is the widget that finds rules."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import Qt
from Orange.widgets import gui

from ..counts import Counts
from ..discovery.methods import METHODS
from ..options import Settings
from ..options.discovery import MEASURES
from ..options.presets import PRESETS, describe_settings, preset_name
from ..rules import Step
from .common.controls import labelled
from .common.forms import Choice, Flag, Slider, round_numbers, wrapped_label
from .common.learning import Learned, LearningWidget, choices_for, number_for
from .common.plots import Plot
from .common.theme import colour

CUSTOM = "Custom"
DIRECTIONS = {"both": "High and low", "high": "High only", "low": "Low only"}
PREDICTIONS = {"smallest": "Smallest rule", "longest": "Longest rule", "best": "Best rule", "voting": "Vote"}
MEASURE_NAMES = {name: name.replace("_", " ").capitalize() for name in MEASURES} | {"wracc": "WRAcc", "chi2": "χ²"}
STEP_TITLES = {"Candidates": "Subgroups tried", "Rules": "Rules that passed"}
EFFECT_STOPS = (0, 0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.5, 0.75, 1)
USUAL_RATE = 0.3
"""The stops of the smallest difference suit this rate, where the data have no single one."""
GREATEST_SHARE = 0.7


def _unused_options(method: str) -> tuple[str, ...]:
    """List the options that a method has no use for."""
    return (*METHODS[method].unused_options, *(() if method == "significant" else ("permutations", "clustered")))


class Funnel(Plot):
    """The funnel shows how many rules each step leaves. Widths are logarithmic, or only the first would show."""

    steps: Sequence[Step] = ()

    def set_steps(self, steps: Sequence[Step]) -> None:
        self.steps = steps
        self.setVisible(bool(steps))
        self.setFixedHeight(len(steps) * (self.fontMetrics().height() + 9) + 16)
        self.redraw()

    def redraw(self) -> None:
        super().redraw()
        self.plotItem.hideAxis("bottom")

    def draw(self) -> None:
        if not self.steps:
            return
        rows, widths = np.arange(len(self.steps)), np.log10([step.rules + 1 for step in self.steps])
        brushes = [colour("green", 0.25)] * (len(rows) - 1) + [colour("green", 0.55)]
        self.plotItem.addItem(pg.BarGraphItem(x=0, width=widths, y=rows, height=0.86, brushes=brushes, pen=None))
        for row, step in enumerate(self.steps):
            label = pg.TextItem(f"{step.rules:,}", colour("text"), anchor=(0.5, 0.5))
            label.setPos(0, row)
            self.plotItem.addItem(label)
        self.set_axis("left", labels=[STEP_TITLES.get(step.name, step.name) for step in self.steps])
        self.plotItem.getAxis("left").setPen(colour("base", 0))
        self.plotItem.getAxis("left").setStyle(tickLength=0)
        self.plotItem.invertY(True)
        half = max(widths.max(), 1) / 2
        self.plotItem.setRange(xRange=(-half, half), yRange=(-0.5, len(rows) - 0.5), padding=0)


class OWSubgroupDiscovery(LearningWidget):
    name = "Subgroup Discovery"
    description = "Find the circumstances in which the rate is unusually high or low."
    icon = "icons/subgroup_discovery.svg"
    priority = 50
    keywords = "subgroup discovery, rules, segments, click-through rate, ctr, influencers"
    size_hint = (1120, 640)
    graph_name = "funnel.plotItem"

    def __init__(self) -> None:
        super().__init__()
        box = gui.vBox(self.controlArea, "Preset")
        self.preset = Choice(labelled([*PRESETS, CUSTOM]))
        self.preset.model().item(len(PRESETS)).setEnabled(False)
        self.preset.edited.connect(lambda: self.set_options(PRESETS[self.preset.value()].settings.to_options()))
        self.preset_description = wrapped_label(muted=True)
        # A steady height, so that a slider does not move from under the mouse when the text changes.
        self.preset_description.setFixedHeight(3 * self.preset_description.fontMetrics().lineSpacing())
        self.preset_description.setAlignment(Qt.AlignTop)
        box.layout().addWidget(self.preset)
        box.layout().addWidget(self.preset_description)

        self.add_size_sliders()
        bias = Slider("Smallest difference", [0, *round_numbers(1e-4, 0.5)], number_for("min_bias"))
        self.form.add("min_bias", "", bias, "A rule's rate, less the expected one: from 2 % to 2.5 % is 0.5 %")
        effect = Slider("Smallest relative\ndifference", EFFECT_STOPS, number_for("min_effect"))
        effect.number.scale = 100
        effect.number.setSuffix(" %")
        self.form.add("min_effect", "", effect, "The same as a share of the expected rate: from 2 % to 2.5 % is 25 %")
        self._add_details()

        self.funnel = Funnel()
        self.funnel.setToolTip("How many rules each step leaves")
        self.funnel.hide()
        self.results.layout().addWidget(self.table, 1)
        self.results.layout().addWidget(self.funnel)
        self._show_bias_as(percent=True)
        self.finish_controls()

    def _add_details(self) -> None:
        add = self.details.add
        methods = choices_for("method")
        del methods["scorecard"]  # It has a widget of its own.
        add("method", "Method", Choice(methods))
        add("direction", "Direction", Choice(choices_for("direction", DIRECTIONS)))
        measures = add("measure", "Measure", Choice(MEASURE_NAMES), "What makes one rule better than another")
        for row, meaning in enumerate(MEASURES.values()):
            measures.setItemData(row, meaning, Qt.ToolTipRole)
        add("precision_cost", "Cost of a miss", number_for("precision_cost", 0.1))
        add("top", "Most rules", number_for("top", blank="Auto"))
        self.add_search_details()
        add("permutations", "Permutations", number_for("permutations", 100))
        add("prediction", "Predict by", Choice({None: "Auto"} | choices_for("prediction", PREDICTIONS)))
        add("chi2_filter", "", Flag("Rules must differ from their parents"))
        add("covering", "", Flag("Drop rules that others cover"))
        add("bias_check", "", Flag("Check the difference while covering"))
        add("clustered", "", Flag("Must hold across days and other units"))

    def set_option(self, key: str, value: Any) -> None:
        if key == "method":
            self.options = self.options | dict.fromkeys(_unused_options(value))  # Their controls are about to hide.
        super().set_option(key, value)

    def show_options(self, settings: Settings) -> None:
        super().show_options(settings)
        self.preset.set_value(preset_name(settings) or CUSTOM)
        self.preset_description.setText(describe_settings(settings))
        unused = _unused_options(settings.method)
        applies = {
            "beam_width": settings.search == "beam",
            "precision_cost": settings.measure == "precision",
            "bias_check": settings.covering,
        }
        for key in self.form.controls:
            self.form.show_row(key, key not in unused and applies.get(key, True))

    def fit_sliders(self, counts: Counts) -> None:
        super().fit_sliders(counts)
        size = counts.family.typical_size(counts.rate)
        if not size > 0:
            size = USUAL_RATE
        most = min(5 * size, GREATEST_SHARE) if counts.target.is_share else 5 * size
        self.form.controls["min_bias"].set_stops([0, *round_numbers(size / 50, most)])
        self._show_bias_as(percent=counts.target.is_share)

    def show_rules(self, learned: Learned) -> None:
        rules = learned.model.rules
        self.funnel.set_steps(rules.steps)
        self.table.set_rules(rules, learned.frame)

    def clear(self) -> None:
        super().clear()
        self.funnel.set_steps(())

    def _show_bias_as(self, percent: bool) -> None:
        number = self.form.controls["min_bias"].number
        number.scale = 100 if percent else 1
        number.setSuffix(" %" if percent else "")
