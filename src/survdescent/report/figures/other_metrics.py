"""Every test metric but Harrell's C and the IBS, against width."""

import math

import pandas as pd
from matplotlib.figure import Figure

from survdescent.analysis.results import Results
from survdescent.analysis.summary import matching, summarise
from survdescent.analysis.sweeps import require_values
from survdescent.core.registry import CORE_METRICS, METRICS
from survdescent.report import theme
from survdescent.report.labels import label, varying
from survdescent.report.width_plot import reference_lines, width_panels

TITLE = "Other metrics against width"
CAPTION = """Test values: means over seeds, with bands of ± 1 SD. Higher is better for the two concordances
and the AUC. Lower is better for the D-calibration statistic (log axis), the integrated calibration index and
the distance to the true curves. The slope and observed / expected are best at 1, and a slope under 1 means
overconfidence. A model with constant scores, such as Kaplan-Meier, has no slope. Recalibration keeps the
order of scores, so on measures of ranking its line can hide the last epoch's."""

_COLUMNS = 4
_BEST_AT_ONE = ("calibration_slope", "observed_expected")
_NOT_SHOWN = (*CORE_METRICS, "d_calibration_p")  # a mean of p-values says little


def draw(results: Results) -> tuple[Figure, pd.DataFrame]:
    asked = [metric for metric in METRICS if metric not in _NOT_SHOWN]
    summary = summarise(results, results.metric(asked, [*results.epoch_variants, "recalibrated"]))
    require_values(results, summary, "a test metric other than Harrell's C and the IBS")
    lines = []
    for panel in width_panels(results, summary):
        metrics = [metric for metric in asked if (panel.rows["metric"] == metric).any()]
        for line in range(math.ceil(len(metrics) / _COLUMNS)):
            lines.append((panel, line, metrics[line * _COLUMNS :][:_COLUMNS]))
    figure, rows = theme.a_row_each(lines, _COLUMNS, height=2.6)
    styles: dict[str, int] = {}
    for (panel, line, metrics), axes in rows:
        for ax, metric in zip(axes, metrics, strict=False):
            shown = matching(panel.rows, {"metric": metric})
            logarithmic = metric == "d_calibration" and shown["mean"].min() > 0
            # A band of ± 1 SD can reach below 0, which a log axis cannot show.
            shown = shown.assign(sd=shown["sd"].where(shown["sd"] < shown["mean"])) if logarithmic else shown
            panel.lines(ax, shown, styles, by=varying(panel.rows, ["variant"]))
            reference_lines(ax, results, summary, panel.dataset, metric)
            if metric in _BEST_AT_ONE:
                ax.axhline(1, color=theme.PALE, linewidth=2, zorder=0)
            if logarithmic:
                theme.log_axis(ax.yaxis)
            panel.finish(ax, label(metric), titled=not line and ax is axes[0])
        for ax in axes[len(metrics) :]:
            ax.remove()
    theme.shared_legend(figure, figure.axes)
    return figure, summary
