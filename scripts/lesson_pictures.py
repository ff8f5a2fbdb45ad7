"""Saves the pictures that only the lessons and the start page show. The other lessons show a widget's own picture.

Usage: lesson_pictures FOLDER
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from orangecontrib.clickstream.options import Shop
from orangecontrib.clickstream.simulation.shop_files import write_shop

from .widget_pictures import open_tab
from .workflows import ROOT, Workflow, messages, raising_crashes


class Scene(NamedTuple):
    """A scene is the widget with this title in a lesson's workflow, on this tab."""

    lesson: str
    title: str
    tab: str = ""


WORKFLOWS = ROOT / "tutorials"
SCENES = (
    Scene("02", "Rule Viewer"),
    Scene("03", "Figure 22"),
    Scene("04", "Filtered rules", "Overlap"),
    Scene("05", "Rules from noise", "Rate and size"),
    Scene("06", "Evaluate Rules", "Gain and calibration"),
    Scene("07", "Roles and Weights"),
)


def take(workflow: Workflow, widget: Any, path: Path) -> None:
    widget.show()
    workflow.settle()
    widget.grab()  # Plots lay out their axes as they are first painted.
    workflow.settle()
    if trouble := messages(widget):
        sys.exit(f"{widget.name} says: {trouble[0]}")
    widget.grab().save(str(path))


def take_lesson(scene: Scene, folder: Path) -> None:
    with Workflow(next(WORKFLOWS.glob(f"{scene.lesson}-*.ows"))) as workflow:
        if scene.tab:
            open_tab(workflow[scene.title], scene.tab)
        take(workflow, workflow[scene.title], folder / f"lesson-{scene.lesson}.png")


def take_start(scratch: Path, folder: Path) -> None:
    """Follow the start page: open a simulated shop's log in the starter workflow, and pick its goal."""
    _, log = write_shop(scratch / "shop", Shop())
    # Beside the workflow, the log is shown by a short, relative path.
    with Workflow(Path(shutil.copy(WORKFLOWS / "00-your-access-log.ows", scratch))) as workflow:
        reader = workflow["Log Reader"]
        reader.open_files([str(log)])
        workflow.settle()
        goal = reader.panel.controls["goal"].text
        goal.setEditText("/checkout/thanks")
        goal.activated.emit(0)
        take(workflow, reader, folder / "start-reader.png")
        workflow["Rule Viewer"].table.selectRow(0)
        take(workflow, workflow["Rule Viewer"], folder / "start-viewer.png")


if __name__ == "__main__":
    with raising_crashes(), TemporaryDirectory() as temporary:
        take_start(Path(temporary), Path(sys.argv[1]))
        for each in SCENES:
            take_lesson(each, Path(sys.argv[1]))
