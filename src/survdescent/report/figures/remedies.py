"""C and IBS with and without a remedy, such as weight decay: figure 3 of the double-descent paper."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from survdescent.analysis.results import Results
from survdescent.analysis.summary import groups, matching, summarise
from survdescent.analysis.sweeps import require_values
from survdescent.core.registry import CORE_METRICS
from survdescent.report import theme
from survdescent.report.labels import label
from survdescent.report.width_plot import reference_lines, width_panels

TITLE = "Each setting against width"
CAPTION = """Test values at the last epoch, a line for each setting that the study varies: means over seeds,
with bands of ± 1 SD. Stars mark each line's lowest C. Where there are two lines, amber marks the widths at
which the second has the higher C or the lower IBS; that is no test. With weight decay as the setting, this is
the layout of the double-descent paper's figure 3."""


def draw(results: Results) -> tuple[Figure, pd.DataFrame]:
    summary = summarise(results, results.metric(list(CORE_METRICS)))
    require_values(results, summary, "a test value")
    figure, rows = theme.a_row_each(list(width_panels(results, summary)), columns=2, height=3.1)
    styles: dict[str, int] = {}
    for panel, pair in rows:
        for ax, metric in zip(pair, CORE_METRICS, strict=True):
            shown = matching(panel.rows, {"metric": metric})
            panel.lines(ax, shown, styles)
            reference_lines(ax, results, summary, panel.dataset, metric)
            curves = [c.set_index("width")["mean"].dropna() for _, c in groups(shown, results.curve_keys)]
            if len(curves) == 2:
                _shade_gains(ax, curves, higher_is_better=metric == "harrell_c")
            for curve in filter(len, curves if metric == "harrell_c" else []):
                ax.plot(curve.idxmin(), curve.min(), label="Lowest C", **theme.STAR)
            panel.finish(ax, f"{label(metric)} (test)", titled=ax is pair[0])
    theme.shared_legend(figure, figure.axes)
    return figure, summary


def _shade_gains(ax: Axes, curves: list[pd.Series], higher_is_better: bool) -> None:
    both = pd.concat(curves, axis=1).dropna().sort_index()
    plain, remedied = both.to_numpy().T
    better = remedied > plain if higher_is_better else remedied < plain
    if len(both) > 1 and better.any():
        shade = ax.fill_between(both.index.to_numpy(float), plain, remedied, better, interpolate=True)
        shade.set(color=theme.COLOURS[4], alpha=0.45, linewidth=0, label="Second setting better")
