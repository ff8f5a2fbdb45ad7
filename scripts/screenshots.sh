#!/usr/bin/env bash
# Takes every screenshot in doc/ again. Needs Debian's xvfb, xauth, xdotool and imagemagick.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export XDG_CONFIG_HOME=$scratch/config XDG_DATA_HOME=$scratch/data XDG_CACHE_HOME=$scratch/cache

# Widgets keep within their screen, and the one that Qt pretends to have is only 800 pixels wide.
echo '{"screens": [{"name": "laptop", "x": 0, "y": 0, "width": 1366, "height": 768, "logicalDpi": 96, "dpr": 1}]}' \
    >"$scratch/screen.json"
offscreen=offscreen:configfile=$scratch/screen.json
QT_QPA_PLATFORM=$offscreen .venv/bin/python -m scripts.widget_pictures doc/widgets/images
QT_QPA_PLATFORM=$offscreen .venv/bin/python -m scripts.lesson_pictures doc/images
# Fold the Data category away, open this add-on's, and drop the selection.
tidy='xdotool mousemove 100 74 click 1 sleep 1 mousemove 100 253 click 1 sleep 1 mousemove 800 600 click 1'
scripts/canvas.sh tutorials/01-*.ows "sleep 30; $tidy; sleep 2; import -window root $scratch/canvas.png"
convert "$scratch/canvas.png" -crop 1366x400+0+0 +repage \
    \( doc/widgets/images/rule-viewer.png -bordercolor '#888' -border 1 \) \
    -background white -gravity center -append doc/images/canvas.png
mogrify -strip +dither -colors 255 doc/images/{canvas,lesson-*,start-*}.png doc/widgets/images/*.png
