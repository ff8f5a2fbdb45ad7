#!/usr/bin/env bash
# Sets everything up, then opens Orange on the first tutorial. With no display, runs the same chain and prints its rules.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ "$(uname)" = Linux ] && [ -z "${DISPLAY:-}${WAYLAND_DISPLAY:-}" ]; then
    scripts/setup.sh
    exec .venv/bin/clickstream demo
fi
scripts/setup.sh canvas
exec .venv/bin/python scripts/open_canvas.py .venv/settings "$@" tutorials/01-*.ows
