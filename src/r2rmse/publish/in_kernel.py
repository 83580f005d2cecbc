"""What a build's kernel does between two notebooks."""

import ctypes
import gc
import sys


def tidy_up() -> None:
    """Free what the last notebook left behind."""
    gc.collect()
    gc.freeze()  # what is still alive is the libraries, which later collections need not walk through
    if sys.platform == "linux" and hasattr(library := ctypes.CDLL(None), "malloc_trim"):
        library.malloc_trim(0)  # glibc holds on to freed memory that lies between pieces in use
