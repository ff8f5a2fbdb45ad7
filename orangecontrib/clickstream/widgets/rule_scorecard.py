"""Rule Scorecard learns a short list of factors that gives every row a calibrated rate."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QPointF, Qt

from ..options import Settings
from ..present.no_rules import LIST_LEADS
from ..present.summaries import describe_combination, weightiest_rules
from ..rules import Rule, RuleModel
from .common.forms import Flag, Slider, splitter, wrapped_label
from .common.learning import Learned, LearningWidget, number_for
from .common.plots import Plot, number_tick
from .common.theme import colour

MOST_PLOTTED = 10
RULE_STOPS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 60, 100, 150)


class FactorPlot(Plot):
    """This plot has a bar for each of the weightiest rules, from no effect to that rule's."""

    model: RuleModel | None = None
    rules: Sequence[Rule] = ()

    def set_rules(self, model: RuleModel | None) -> None:
        self.model = model
        self.rules = () if model is None else weightiest_rules(model, MOST_PLOTTED)
        self.setVisible(bool(self.rules))
        self.redraw()

    def draw(self) -> None:
        if self.model is None or not self.rules:
            return
        target = self.model.target
        effects = target.shown_effect(np.array([rule.effect for rule in self.rules]))
        scale = "odds" if target.is_share else target.noun
        title = f"{target.effect_noun.capitalize()} on the {scale}, of the weightiest rules"
        if target.effect_noun == "factor":  # Halving gets as long a bar as doubling.
            effects = np.log10(effects)
            self.set_axis("bottom", title, lambda factor: f"×{number_tick(factor)}", log=True)
        else:
            self.set_axis("bottom", title)
        brushes = [colour("high" if effect > 0 else "low", 0.75) for effect in effects]
        rows = np.arange(len(effects))
        self.plotItem.addItem(pg.BarGraphItem(x0=0, x1=effects, y=rows, height=0.7, brushes=brushes, pen=None))
        self.add_baseline(0, vertical=True)
        labels = [f"{rule.value}: {rule.text}" if rule.value else rule.text for rule in self.rules]
        self.set_axis("left", labels=[self.fontMetrics().elidedText(text, Qt.ElideRight, 280) for text in labels])
        self.plotItem.setYRange(-0.6, len(rows) - 0.4, padding=0)

    def tip(self, point: QPointF) -> str:
        return self.rules[row].text if 0 <= (row := round(point.y())) < len(self.rules) else ""


class OWRuleScorecard(LearningWidget):
    name = "Rule Scorecard"
    description = "Learn a short list of factors that gives every row a calibrated rate."
    icon = "icons/rule_scorecard.svg"
    priority = 60
    keywords = "rule scorecard, factors, odds, calibrated, boosting"
    size_hint = (1120, 640)
    graph_name = "plot.plotItem"

    def __init__(self) -> None:
        super().__init__()
        self.add_size_sliders()
        self.form.add("top", "", Slider("Most rules", RULE_STOPS, number_for("top")))
        self.add_search_details()
        self.details.add("clustered", "", Flag("Must hold across days and other units"))

        self.plot = FactorPlot()
        self.plot.hide()
        self.table.setSelectionMode(self.table.MultiSelection)
        self.table.chosen.connect(self._show_sum)
        self.sum = wrapped_label()
        self.results.layout().addWidget(splitter(Qt.Vertical, {self.plot: 250, self.table: 280}), 1)
        self.results.layout().addWidget(self.sum)
        self.finish_controls()

    def settings(self) -> Settings:
        return replace(super().settings(), method="scorecard", permutations=0)

    def show_rules(self, learned: Learned) -> None:
        self.plot.set_rules(learned.model.rules)
        self.table.set_rules(learned.model.rules, learned.frame)
        self._show_sum()
        if (why := self.no_rules.why) and "method" in why.next_step.options:  # Another method would give no scorecard.
            self.no_rules.advice.setText(why.next_step.text.removesuffix(f" {LIST_LEADS}"))
            self.no_rules.button.hide()

    def clear(self) -> None:
        super().clear()
        self.plot.set_rules(None)
        self.sum.clear()

    def _show_sum(self) -> None:
        if not self.rules:
            self.sum.clear()
            return
        selected = [self.rules.rules[at] for at in self.table.selected]
        hint = "" if selected else " Click rules to combine them."
        self.sum.setText(describe_combination(self.rules, selected) + hint)
