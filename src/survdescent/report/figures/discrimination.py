"""Harrell's C against width."""

import pandas as pd
from matplotlib.figure import Figure

from survdescent.analysis.results import Results
from survdescent.report.width_plot import AT_CHANCE, metric_by_width

TITLE = "Discrimination against width"
CAPTION = """Harrell's C on test rows; higher is better, and 0.5 is chance. Lines are means over seeds and
bands, in panels of up to four lines, ± 1 SD. Horizontal lines are baselines fitted on the same splits."""


def draw(results: Results) -> tuple[Figure, pd.DataFrame]:
    return metric_by_width(results, "harrell_c", results.epoch_variants, without=AT_CHANCE)
