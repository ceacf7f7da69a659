"""The integrated Brier score against width."""

import pandas as pd
from matplotlib.figure import Figure

from survdescent.analysis.results import Results
from survdescent.report.width_plot import metric_by_width

TITLE = "Prediction error against width"
CAPTION = """The integrated Brier score (IBS) on test rows, from the 10th to the 90th percentile of their
event times; lower is better. A model above the Kaplan-Meier line gives worse probabilities than one that
ignores every covariate. Lines are means over seeds and bands, in panels of up to four lines, ± 1 SD."""


def draw(results: Results) -> tuple[Figure, pd.DataFrame]:
    variants = [*results.epoch_variants, "recalibrated"]
    return metric_by_width(results, "ibs", variants, without=("everyone_survives",))
