"""Threads, where the work is many small systems: one for each system, never several.

Several gain nothing there. On a busy machine they wait for each other, and take ten times as long or more.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

MOST_THREADS = 4


@cache
def _controller(has_scipy: bool) -> ThreadpoolController:
    """A controller knows only the libraries that are loaded when it is made, and SciPy brings a BLAS of its own."""
    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """Also a decorator."""
    with _controller("scipy.linalg" in sys.modules).limit(limits=1, user_api="blas"):
        yield


def side_by_side[Item, Found](
    work: Callable[[Item], Found], items: Iterable[Item], is_worthwhile: bool
) -> Iterator[Found]:
    """``map``, on a few threads if the work is mostly inside NumPy or Arrow, which let the others run."""
    if not is_worthwhile:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS))
    try:
        with one_thread():
            yield from pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)
