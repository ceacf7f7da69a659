"""How the peak's parameter count grows with rows and with events."""

import pandas as pd

from survdescent.analysis.peak_scaling import PeakScaling
from survdescent.analysis.results import Results
from survdescent.report.labels import with_curve_labels

TITLE = "Which count sets the peak: log-log slopes"
CAPTION = """Slopes of the peak's log parameter count over datasets, with 95% intervals from resampling seeds.
The two counts rise together, so either alone can look like the cause. With the other held fixed, the count
that sets the peak keeps its slope, and the one that does not falls to 0. train_events are the events of
interest, and train_all_events include competing ones."""


def build(results: Results) -> pd.DataFrame:
    return with_curve_labels(results, PeakScaling.of(results).slopes().drop(columns="intercept"))
