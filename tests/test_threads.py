import os
import subprocess
import sys

LATE_IMPORT = """
import numpy, threadpoolctl
from r2rmse.threads import one_thread
with one_thread():
    pass
import r2rmse.models.ridge
with one_thread():
    print(max(library["num_threads"] for library in threadpoolctl.threadpool_info() if library["user_api"] == "blas"))
"""


def test_one_thread_holds_for_scipys_blas_though_it_is_loaded_late():
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    assert subprocess.check_output([sys.executable, "-c", LATE_IMPORT], env=environment, text=True).strip() == "1"
