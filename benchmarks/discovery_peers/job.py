"""What the peers' scripts share. They run in the peers' own environments."""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

JOB = json.loads(sys.argv[1])


def best_time(work: Callable[[], Any]) -> tuple[float, Any]:
    times = []
    while len(times) < 9 and sum(times) < 10:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def report(seconds: float, answer: Any) -> None:
    print(json.dumps({"seconds": seconds, "answer": answer}))
