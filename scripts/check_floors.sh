#!/usr/bin/env bash
# Runs the core's tests on a built wheel, with the lowest version of each dependency that pyproject.toml allows.
#   scripts/check_floors.sh WHEEL PYTHON [arguments for pytest]      It needs uv on the PATH.
set -euo pipefail
wheel=$(realpath "$1") python=$2
shift 2
root=$(realpath "$(dirname "$0")/..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset PYTHONDONTWRITEBYTECODE PYTHONPATH
uv venv --quiet --python "$python" "$scratch/floors"
cd "$scratch"
cp -r "$root/tests" "$root/pyproject.toml" . # Without the sources, so that the tests import the wheel's code.

# An older Orange has chardet 5, and reads some files otherwise with 7: installing the add-on must not replace it.
# A newer Python has no wheels of the lowest versions, and gets the first that do.
uv pip install --quiet --python floors --resolution lowest-direct \
    --only-binary duckdb,numpy,pandas,pyarrow,scipy --requirements pyproject.toml chardet==5.2.0
uv pip freeze --quiet --python floors >lowest.txt
uv pip install --quiet --python floors --constraints lowest.txt "$wheel" hypothesis polars pytest pytest-xdist
grep -E '^(duckdb|numpy|pandas|pyarrow|scipy|sqlglot)==' lowest.txt | xargs

# The slowest tests are left out: long simulations, and random tables by the dozen.
[ $# -gt 0 ] || set -- tests/{analysis,cli/test_safety.py,context,counts,discovery,events,export,pipeline,visits} \
    --ignore=tests/discovery/test_{error_control,units}.py \
    --ignore=tests/analysis/test_{experiment,monitoring_nights,monitoring_outages,monitoring_ratios}.py \
    -k 'not test_every_source_gives'
floors/bin/python -m pytest --quiet --numprocesses=2 --dist=loadfile "$@"
