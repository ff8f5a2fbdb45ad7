"""What Simulated Site and Simulated Shop share: planted effects, and a truth that stays hidden until it is revealed."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import pandas as pd
from Orange.widgets import gui
from Orange.widgets.settings import Setting

from ...base.progress import Progress
from ...bridge.frames import table_from_frame
from .entries import Rows
from .forms import Fold, Form
from .tables import Column
from .widget import ClickstreamWidget
from .wrapping import WrappingView

Truth = Callable[[Progress], pd.DataFrame]
"""This lists the true effects with their marks. That takes a search, so it waits until the truth is revealed."""
_SIGNS = {"found": "✓ found", "partly found": "◐ partly found", "missed": "✗ missed"}
_COLOURS = {"found": "green", "partly found": "amber", "missed": "high"}
RECOVERY_COLUMNS = (
    Column(
        "outcome",
        "Default search",
        lambda outcome: _SIGNS.get(outcome, outcome),
        "Whether a search with the default settings finds it in these data",
        lambda outcome: _COLOURS.get(outcome, "default"),
    ),
    Column("found_as", "Found as", stretch=True, width=110),
)
"""These show the marks of `simulation.recovery`. A link cannot lead rules back here, so the widget searches itself."""


class SimulatingWidget(ClickstreamWidget, openclass=True):  # type: ignore[call-arg]
    """Subclasses have a `form` and an output `truth`. They simulate in `start`, and then call `show_truth`."""

    DEFAULTS: ClassVar[Mapping[str, Any]]
    TRUTH_COLUMNS: ClassVar[Sequence[Column]]
    PLANTED: ClassVar[str]
    """This names what is planted, in the plural."""
    WITHOUT_ANY: ClassVar[str]
    """This says what the data are like if nothing is planted."""

    options: dict[str, Any] = Setting({}, schema_only=True)
    """This holds what the user has set."""
    reveal: bool = Setting(False, schema_only=True)
    form: Form
    truth: Truth | None = None

    def finish_controls(self, key: str, planted_rows: Rows) -> None:
        """Add the rows that plant effects and the view of the truth, restore the settings, and simulate."""
        gui.rubber(self.controlArea)
        planted = Form(self.set_option, self.form.controls)
        planted.add(key, "", planted_rows)
        self.mainArea.layout().addWidget(Fold(f"Plant {self.PLANTED}", planted))
        gui.checkBox(self.mainArea, self, "reveal", "Reveal the truth", callback=self._reveal)
        self.view = WrappingView()
        self.mainArea.layout().addWidget(self.view, 1)
        self.options = self.form.accepted(self.options)
        self.form.set_values(self.chosen)
        self.start()

    @property
    def chosen(self) -> dict[str, Any]:
        """Give the value of every control."""
        return {**self.DEFAULTS, **self.options}

    def set_option(self, key: str, value: Any) -> None:
        self.options = self.options | {key: value}
        self.start()

    def start(self) -> None:
        raise NotImplementedError

    def clear(self) -> None:
        super().clear()
        self.cancel("truth")
        self.truth = None
        self.view.set_frame(None)

    def show_truth(self, truth: Truth) -> None:
        """Keep the truth, and show and send it if it has been revealed."""
        self.truth = truth
        self._reveal()

    def _reveal(self) -> None:
        self.cancel("truth")
        self.view.set_frame(None)
        self.view.placeholder = f"The true {self.PLANTED} are hidden. Find them first, then compare."
        if not self.reveal:
            self.Outputs.truth.send(None)
        elif self.truth is not None:
            self.view.placeholder = f"Searching the data for the {self.PLANTED}…"
            self.run(self.truth, self._on_truth, "truth")

    def _on_truth(self, truth: pd.DataFrame) -> None:
        self.view.placeholder = f"There are no {self.PLANTED}: {self.WITHOUT_ANY}."
        self.view.set_frame(truth, self.TRUTH_COLUMNS)
        self.Outputs.truth.send(table_from_frame(truth, metas=["rule", "found_as"], name="truth"))
