"""What has been worked out from one table, kept in memory for the next study of it."""

from collections.abc import Callable, Hashable
from typing import Any

import pandas as pd

#: How many tables of results stay on a shelf.
MOST_TABLES = 32


class Shelf:
    """Each thing is kept under its kind, and a key that holds all else that it depends on.

    >>> shelf = Shelf()
    >>> shelf.get("square", 3, lambda: 9), shelf.get("square", 3, lambda: 1 / 0), shelf.find("square", 4)
    (9, 9, None)
    """

    def __init__(self) -> None:
        self._kinds: dict[str, dict[Hashable, Any]] = {}

    def find(self, kind: str, key: Hashable) -> Any:
        """What is kept under a key, or None."""
        return self._kinds.get(kind, {}).get(key)

    def clear(self, kind: str) -> None:
        """Forget all things of one kind."""
        self._kinds.pop(kind, None)

    def get[Thing](self, kind: str, key: Hashable, make: Callable[[], Thing], room: int = 1) -> Thing:
        """What is kept under a key, or else a new one. The oldest goes first, so that the new can use its memory."""
        kept = self._kinds.setdefault(kind, {})
        if key not in kept:
            if len(kept) == room:
                del kept[next(iter(kept))]
            kept[key] = make()
        return kept[key]

    def table(self, kind: str, key: Hashable, make: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        """A table of results. The caller may alter it: pandas then copies what it changes."""
        return self.get(kind, key, make, MOST_TABLES).copy(deep=False)
