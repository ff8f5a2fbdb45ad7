#!/usr/bin/env bash
# Opens the real canvas on a virtual 1366 × 768 screen, with scratch settings and no calls to the network.
#   scripts/canvas.sh WORKFLOW.ows 'sleep 15; import -window root canvas.png' [options for Orange]
# The command runs on that screen (xdotool clicks and types there); when it ends, so does the canvas.
set -euo pipefail
if [ -z "${ON_VIRTUAL_SCREEN:-}" ]; then
    ON_VIRTUAL_SCREEN=1 exec xvfb-run --auto-servernum --server-args="-screen 0 1366x768x24" "$0" "$@"
fi
workflow=$1 command=$2
shift 2

scratch=$(mktemp -d)
export XDG_CONFIG_HOME=$scratch/config XDG_DATA_HOME=$scratch/data XDG_CACHE_HOME=$scratch/cache
export QT_QPA_PLATFORM=xcb QTWEBENGINE_DISABLE_SANDBOX=1

here=$(dirname "$0")
"$here/../.venv/bin/python" "$here/open_canvas.py" "$XDG_CONFIG_HOME" "$@" "$workflow" &
canvas=$!
trap 'kill $canvas 2>/dev/null; wait $canvas || true; rm -rf "$scratch"' EXIT
window=$(timeout 120 xdotool search --sync --onlyvisible --pid $canvas --name . | head -n 1)
xdotool windowmove "$window" 0 0 windowsize "$window" 1366 768
bash -c "$command"
