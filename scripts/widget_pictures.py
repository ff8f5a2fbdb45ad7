"""Saves a picture of each widget in its most telling view, as it stands in a tutorial.

Usage: widget_pictures FOLDER [--theme light|dark|both] [--screen] [NAME...]
"""

import argparse
import sys
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from AnyQt.QtCore import QSize
from AnyQt.QtWidgets import QLineEdit, QTabWidget
from Orange.data import Table

from .workflows import TUTORIALS, Workflow, dark_theme, raising_crashes, registry

SMALL_SCREEN = QSize(1366, 700)
"""A 1366 × 768 screen leaves this much for a window, beside its title and a task bar."""


class View(NamedTuple):
    """A view says where a widget is shown best: in which tutorial, on which tab, and after what else."""

    tutorial: str = ""
    """The start of its file's name. By default, the first tutorial that uses the widget."""
    tab: str = ""
    prepare: Callable[[Any], object] | None = None


def reveal(widget: Any) -> None:
    widget.controls.reveal.setChecked(True)


def select_first_rule(viewer: Any) -> None:
    viewer.table.selectRow(0)


def give_data(widget: Any) -> None:
    """Give data to a widget that its tutorial uses only as a learner or a preprocessor."""
    widget.set_data(Table("heart_disease"))
    widget.handleNewSignals()


def hide_scratch_folder(reader: Any) -> None:
    """Show only the name of the folder that the simulated logs were written to."""
    for box in reader.findChildren(QLineEdit):
        if Path(box.text()).is_absolute():
            box.setText(Path(box.text()).name)


VIEWS = {
    "DTNB": View(prepare=give_data),
    "Proportional Intervals": View(prepare=give_data),
    "Attribute Inspector": View(tab="Breakdown"),
    "Evaluate Rules": View("05", "Rules, held out"),
    "Experiment": View(tab="For whom?"),
    "Log Reader": View(prepare=hide_scratch_folder),
    "Rule Viewer": View(tab="Over time", prepare=select_first_rule),
    "Simulated Shop": View(prepare=reveal),
    "Simulated Site": View(prepare=reveal),
}


def open_tab(widget: Any, title: str) -> None:
    for tabs in widget.findChildren(QTabWidget):
        for at in range(tabs.count()):
            if tabs.tabText(at) == title:
                tabs.setCurrentIndex(at)
                return
    sys.exit(f"{widget.name} has no tab {title!r}.")


def take(workflow: Workflow, widget: Any, path: Path, fills_screen: bool) -> None:
    view = VIEWS.get(widget.name, View())
    widget.show()
    if fills_screen and widget.want_main_area:
        widget.resize(SMALL_SCREEN)
    if view.tab:
        open_tab(widget, view.tab)
    if view.prepare:
        view.prepare(widget)
    workflow.settle()
    widget.grab()  # Plots lay out their axes as they are first painted.
    workflow.settle()
    widget.grab().save(str(path))
    if widget.size() != widget.size().boundedTo(SMALL_SCREEN):
        print(f"{widget.name} is {widget.width()} × {widget.height()}, too large for a small screen.", file=sys.stderr)


def take_all(folder: Path, names: set[str], is_dark: bool, fills_screen: bool) -> None:
    wanted = set(names)
    for tutorial in TUTORIALS:
        text = tutorial.read_text(encoding="utf-8")
        here = {
            name
            for name in wanted
            if f'name="{name}"' in text and tutorial.name.startswith(VIEWS.get(name, View()).tutorial)
        }
        if not here:
            continue
        wanted -= here
        with dark_theme() if is_dark else nullcontext(), raising_crashes(), Workflow(tutorial) as workflow:
            for name in sorted(here):
                widget = next(each for each in workflow.widgets.values() if each.name == name)
                path = folder / f"{name.lower().replace(' ', '-')}{'-dark' if is_dark else ''}.png"
                take(workflow, widget, path, fills_screen)
    if wanted:
        sys.exit(f"No tutorial uses {', '.join(sorted(wanted))}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="NAME", help="The widgets to take; by default, all.")
    parser.add_argument("--theme", choices=("light", "dark", "both"), default="light")
    parser.add_argument("--screen", action="store_true", help="Make each window fill a 1366 × 768 screen.")
    options = parser.parse_intermixed_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    names = set(options.names) or {widget.name for widget in registry().widgets("Clickstream")}
    for theme in ("light", "dark") if options.theme == "both" else (options.theme,):
        take_all(options.folder, names, theme == "dark", options.screen)


if __name__ == "__main__":
    main()
