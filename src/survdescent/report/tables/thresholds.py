"""The interpolation threshold, by counting and as measured."""

import pandas as pd

from survdescent.analysis.interpolation_widths import thresholds
from survdescent.analysis.results import Results

TITLE = "Interpolation thresholds"
CAPTION = """The measured threshold is the least width whose training loss is within a small share (the
setting threshold_share) of its infimum, on a scale where a model without covariates is at 1. Beside it: the
widths at which parameters equal training rows and training events (blank outside the sweep), and the
interpolation paper's upper bound on the parameters needed, where it gives one."""


def build(results: Results) -> pd.DataFrame:
    return thresholds(results)
