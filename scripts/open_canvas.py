"""Opens Orange with its preferences in a folder of their own, where its calls to the network start switched off.

Usage: open_canvas.py FOLDER [Orange's options] [WORKFLOW.ows]
"""

import sys
from pathlib import Path

from AnyQt.QtCore import QSettings
from Orange.canvas.__main__ import main

OFFLINE = {
    "startup/check-updates": False,
    "notifications/check-notifications": False,
    "reporting/send-statistics": False,
    "reporting/permission-requested": True,
}

if __name__ == "__main__":
    QSettings.setPath(QSettings.IniFormat, QSettings.UserScope, str(Path(sys.argv[1]).resolve()))
    preferences = QSettings(QSettings.IniFormat, QSettings.UserScope, "biolab.si", "Orange")
    for key, value in OFFLINE.items():
        preferences.setValue(key, preferences.value(key, value))
    preferences.sync()
    sys.exit(main(["orange-canvas", "--no-splash", "--no-welcome", *sys.argv[2:]]))
