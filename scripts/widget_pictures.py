"""Saves a picture of each widget, as it stands in the first tutorial that uses it. Usage: widget_pictures FOLDER"""

import sys
from pathlib import Path

from .workflows import TUTORIALS, Workflow, raising_crashes, registry


def main(folder: Path) -> None:
    wanted = {widget.name for widget in registry().widgets("Clickstream")}
    for tutorial in TUTORIALS:
        with raising_crashes(), Workflow(tutorial) as workflow:
            for widget in workflow.widgets.values():
                if widget.name in wanted:
                    wanted.remove(widget.name)
                    widget.show()
                    workflow.settle()
                    widget.grab()  # Plots lay out their axes as they are first painted.
                    workflow.settle()
                    widget.grab().save(str(folder / f"{widget.name.lower().replace(' ', '-')}.png"))
    if wanted:
        sys.exit(f"No tutorial uses {', '.join(sorted(wanted))}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
