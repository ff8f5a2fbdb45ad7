"""Opens Orange with its preferences in a folder of their own, where its calls to the network start switched off.

Usage: open_canvas.py FOLDER [Orange's options] [WORKFLOW.ows]
"""

import sys
from pathlib import Path

from AnyQt.QtCore import QSettings, QSize
from AnyQt.QtWidgets import QMainWindow
from Orange.canvas.__main__ import OMain

OFFLINE = {
    "startup/check-updates": False,
    "notifications/check-notifications": False,
    "reporting/send-statistics": False,
    "reporting/permission-requested": True,
}


class Canvas(OMain):
    def create_main_window(self) -> QMainWindow:
        window = super().create_main_window()
        if not QSettings().contains("mainwindow/geometry"):  # Orange's own first window is too small for a tutorial.
            window.resize(QSize(1366, 768).boundedTo(window.screen().availableSize()))
        return window


if __name__ == "__main__":
    QSettings.setPath(QSettings.IniFormat, QSettings.UserScope, str(Path(sys.argv[1]).resolve()))
    preferences = QSettings(QSettings.IniFormat, QSettings.UserScope, "biolab.si", "Orange")
    for key, value in OFFLINE.items():
        preferences.setValue(key, preferences.value(key, value))
    preferences.sync()
    sys.exit(Canvas().run(["orange-canvas", "--no-splash", "--no-welcome", *sys.argv[2:]]))
