"""Read one file and do nothing with it: the yardstick for `r2rmse predict`."""

import sys

import r2rmse

r2rmse.load(sys.argv[1])
