"""One thread for linear algebra, where the work is many small systems.

More threads gain nothing there. On a busy machine they wait for each other, and take ten times as long or more.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """Also a decorator."""
    with _controller().limit(limits=1, user_api="blas"):
        yield
