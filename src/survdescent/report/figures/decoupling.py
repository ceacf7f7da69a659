"""Discrimination beside prediction error: figure 1 of the double-descent paper."""

import pandas as pd
from matplotlib.figure import Figure

from survdescent.analysis.rescaling import rescaled_metrics
from survdescent.analysis.results import Results
from survdescent.analysis.summary import summarise
from survdescent.analysis.sweeps import sweeps_with_values
from survdescent.core.registry import CORE_METRICS
from survdescent.report import theme
from survdescent.report.labels import label
from survdescent.report.width_plot import WidthPanel, band, mark_peak, published_points, reference_lines

TITLE = "Discrimination beside prediction error"
CAPTION = """Test values at the last epoch: means over seeds, with bands of ± 1 SD. Left: Harrell's C, higher
being better, with a star where it has fallen furthest and any published values (10,000 epochs, ± 1 SD).
Middle: the integrated Brier score, lower being better. Right: both means rescaled from the curve's worst
width (0) to its best (1), which compares their shapes and says nothing of their sizes. This is the layout of
the double-descent paper's figure 1."""


def draw(results: Results) -> tuple[Figure, pd.DataFrame]:
    summary = summarise(results, results.metric(list(CORE_METRICS)))
    figure, rows = theme.a_row_each(sweeps_with_values(results, summary, "a test value"), columns=3)
    for sweep, (left, middle, right) in rows:
        panel, scaled = WidthPanel.of(results, sweep), rescaled_metrics(sweep, summary)
        for index, (ax, metric) in enumerate(zip((left, middle), CORE_METRICS, strict=True)):
            curve, style = sweep.own(summary, metric=metric), theme.line_style(index)
            band(ax, curve["width"], curve, label=label(metric), **style)
            reference_lines(ax, results, summary, sweep.dataset, metric)
            mark_peak(ax, curve, sweep.verdict.peak)
            panel.finish(ax, f"{label(metric)} (test)", titled=ax is left)
            right.plot(scaled.index.to_numpy(float), scaled[f"scaled_{metric}"], **style)
        published_points(left, results, sweep.settings, "harrell_c")
        panel.finish(right, "Rescaled: 0 worst, 1 best", titled=False, if_empty="Needs two different values")
        right.set_ylim(-0.05, 1.05)
    theme.shared_legend(figure, figure.axes)
    return figure, summary
