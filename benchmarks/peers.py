"""Running a peer in an environment of its own, which is made on first use."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

HOME = Path(__file__).parent
ENVIRONMENTS = HOME.parent / "build" / "peers"


def python_with(*requirements: str) -> Path:
    folder = ENVIRONMENTS / requirements[0].partition("=")[0]
    python, done = folder / "bin" / "python", folder / "requirements.txt"
    if not done.exists() or done.read_text().split() != list(requirements):
        print(f"Installing {' '.join(requirements)}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
        done.write_text("\n".join(requirements))
    return python


def ask(python: Path, script: str, **job: Any) -> dict[str, Any]:
    """The script gets the job as JSON, and prints its `seconds` and `answer` as JSON on its last line."""
    command = [python, HOME / "discovery_peers" / script, json.dumps(job, default=str)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()[-1])


def timed(work: Callable[[], Any], repeats: int = 9) -> tuple[float, Any]:
    """The least of several times, which is how the peers are timed too, and the result."""
    times = []
    while len(times) < repeats and sum(times) < 10:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result
