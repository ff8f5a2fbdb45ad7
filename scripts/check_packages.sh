#!/usr/bin/env bash
# Builds the source distribution and the wheel from a plain clone of HEAD, and tries the add-on as users install it:
# from a git URL (with PyQt6) and from the wheel (with PyQt5, on which each widget's tests run too). Last, the wheel
# is tested on the lowest versions that it allows.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
scratch=$(mktemp -d)
trap 'wait; rm -rf "$scratch"' EXIT
export XDG_CONFIG_HOME=$scratch/config XDG_DATA_HOME=$scratch/data QT_QPA_PLATFORM=offscreen
unset PYTHONDONTWRITEBYTECODE
export PATH=$root/.venv/bin:$PATH
git clone --quiet "$root" "$scratch/clone"
cd "$scratch"

try_install() {
    local environment=$1
    shift
    uv venv --quiet --python "$root/.venv/bin/python" "$environment"
    uv pip install --quiet --python "$environment" Orange3-Associate "$@"
    XDG_CACHE_HOME=$scratch/cache "$environment/bin/python" clone/scripts/check_install.py
}

# Unoptimised, which compiles several times faster. The optimised kernels are what scripts/test.sh runs.
export CFLAGS=-O0
try_install from-git "Orange3-Clickstream[qt] @ git+file://$root@$(git -C "$root" rev-parse HEAD)" &
from_git=$!

python -m build --installer uv --outdir dist clone >build.log 2>&1 || { cat build.log; exit 1; }
tar -tzf dist/*.tar.gz >sdist.txt
for part in widgets/icons/category.svg tutorials/01- tutorials/data/xor.tab help/widgets/rule-viewer.html '\.pyx$'; do
    grep -q "$part" sdist.txt || { echo "The source distribution lacks $part"; exit 1; }
done
try_install from-wheel dist/*-cp311-abi3-*.whl PyQt5 PyQtWebEngine pytest pytest-xdist hypothesis
wait $from_git

rm -r clone/orangecontrib clone/tutorials # So that the tests run the installed wheel's code and tutorials.
cd clone
# What is left out is about stored files, which read alike on either Qt.
../from-wheel/bin/python -m pytest --quiet --numprocesses=2 --dist=loadfile tests/widgets \
    --ignore=tests/widgets/test_stored_{settings,workflows}.py

scripts/check_floors.sh ../dist/*-cp311-abi3-*.whl "$root/.venv/bin/python"
