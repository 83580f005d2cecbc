"""Clocks and memory gauges."""

import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np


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


def command(*arguments: object, module: str = "r2rmse") -> str:
    """Run a command to its end, and return what it printed."""
    done = subprocess.run([sys.executable, "-m", module, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"Failed: {' '.join(done.args)}\n{done.stderr}")
    return done.stdout


def largest_process(*arguments: object) -> int:
    """Run a command of ours. Returns the most resident memory that any one of its processes used."""
    return int(command(*arguments, module="benchmarks.gauge"))


def duration(seconds: float) -> str:
    """A time in a readable unit."""
    seconds = float(f"{seconds:.3g}")  # or 999.9 would be written 1e+03
    unit, scale = next(
        (unit, scale) for unit, scale in [("s", 1), ("ms", 1e3), ("µs", 1e6), ("ns", 1e9)] if seconds * scale >= 1
    )
    return f"{seconds * scale:.3g} {unit}"
