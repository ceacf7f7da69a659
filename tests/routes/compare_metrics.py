"""Fails unless two metrics.csv files agree, up to the rounding of another build of torch or BLAS."""

import sys

import pandas as pd

expected, found = map(pd.read_csv, sys.argv[1:])
pd.testing.assert_frame_equal(found, expected, rtol=1e-3, atol=1e-4)
gap = (found["value"] - expected["value"]).abs().max()
print(f"{len(found)} metrics agree with the venv's run; the largest difference is {gap:.2g}.")
