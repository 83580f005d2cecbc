"""One look for every progress bar."""

import sys

from tqdm import tqdm


def bar(label: str, total: float, show: bool = True, delay: float = 2) -> tqdm:
    """A bar on standard error that appears only in a terminal, and only if the work outlasts ``delay`` seconds."""
    layout = "{desc} {percentage:3.0f}%|{bar:24}| {elapsed}<{remaining}{postfix}"
    in_terminal = sys.stderr is not None and sys.stderr.isatty()
    return tqdm(
        total=total,
        desc=label,
        delay=delay,
        disable=not (show and in_terminal),
        leave=False,
        bar_format=layout,
    )
