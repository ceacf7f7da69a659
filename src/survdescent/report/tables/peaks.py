"""Each peak's place and size, against the classical minimum."""

import pandas as pd

from survdescent.analysis.results import Results
from survdescent.analysis.shapes import peak_sizes
from survdescent.report.labels import with_curve_labels

TITLE = "The peak against the classical minimum"
CAPTION = """Mean test values at the last epoch. The classical minimum and the peak are the two ends of a
curve's largest worsening with width, and the peak is blank if it never worsens. The rise has its paired 95%
interval, which does not allow for the choice of widths, and a p-value that does. The ratio is the peak's
value over the minimum's."""


def build(results: Results) -> pd.DataFrame:
    return with_curve_labels(results, peak_sizes(results))
