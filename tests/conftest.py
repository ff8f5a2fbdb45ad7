"""Keeps every test off the screen, and out of the user's own settings and caches."""

import atexit
import os
import shutil
import tempfile

# Set on import, because Qt and Orange read these when the test modules import them.
_scratch = tempfile.mkdtemp(prefix="clickstream-tests-")
atexit.register(shutil.rmtree, _scratch, ignore_errors=True)
for _kind in ("CONFIG", "DATA", "CACHE"):
    os.environ[f"XDG_{_kind}_HOME"] = os.path.join(_scratch, _kind.lower())
os.environ["CLICKSTREAM_CACHE"] = os.path.join(_scratch, "clickstream")
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Idle threads spin, on cores that the other test processes need.
os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["QTWEBENGINE_DISABLE_SANDBOX"] = "1"
os.environ["PYTHON_KEYRING_BACKEND"] = "keyrings.alt.file.PlaintextKeyring"
