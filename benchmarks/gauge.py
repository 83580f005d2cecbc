"""Run r2rmse, and print the peak bytes of its largest process.

A child's count starts from its parent's size, so the parent must be as small as this.
"""

import resource
import subprocess
import sys

subprocess.run([sys.executable, "-m", "r2rmse", *sys.argv[1:]], stdout=subprocess.DEVNULL, check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(peak if sys.platform == "darwin" else 1024 * peak)
