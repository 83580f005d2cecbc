"""Clocks and memory gauges."""

import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import psutil


def race(runners: Mapping[str, Callable[[], Any]], rounds: int = 3) -> tuple[dict[str, float], dict[str, Any]]:
    """Each runner's best time and its result. They take turns, so that drift in the machine hits all alike."""
    seconds, results = dict.fromkeys(runners, np.inf), {}
    for _ in range(rounds):
        for name, run in runners.items():
            turn = time.perf_counter()
            while True:  # a very quick runner goes several times in its turn
                start = time.perf_counter()
                results[name] = run()
                seconds[name] = min(seconds[name], time.perf_counter() - start)
                if time.perf_counter() - turn > 0.2:
                    break
    return seconds, results


def best(run: Callable[[], Any], rounds: int = 2) -> float:
    """The best time of one runner."""
    return race({"": run}, rounds)[0][""]


def peak_bytes(run: Callable[[], Any]) -> int:
    """The most that Python and NumPy had allocated at once, beyond the inputs."""
    tracemalloc.start()
    try:
        run()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def command(*arguments: object, module: str = "r2rmse") -> int:
    """Run a command to its end. Returns the most resident memory that any one of its processes used."""
    line, peak = [sys.executable, "-m", module, *map(str, arguments)], 0
    with psutil.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while True:
            with suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
                if process.wait(0.5):
                    raise SystemExit(f"Failed: {' '.join(line)}")
                return peak
            with suppress(psutil.Error):
                peak = max(peak, *(each.memory_info().rss for each in [process, *process.children(recursive=True)]))


def duration(seconds: float) -> str:
    """A time in a readable unit."""
    seconds = float(f"{seconds:.3g}")  # or 999.9 would be written 1e+03
    unit, scale = next(
        (unit, scale) for unit, scale in [("s", 1), ("ms", 1e3), ("µs", 1e6), ("ns", 1e9)] if seconds * scale >= 1
    )
    return f"{seconds * scale:.3g} {unit}"
