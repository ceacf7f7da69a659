"""C and IBS against depth, at a fixed width."""

import pandas as pd
from matplotlib.figure import Figure

from survdescent.analysis.published import published_values
from survdescent.analysis.results import Results, networks
from survdescent.analysis.summary import groups, matching, summarise
from survdescent.analysis.sweeps import require_values
from survdescent.core.registry import CORE_METRICS
from survdescent.report import theme
from survdescent.report.labels import curve_label, label
from survdescent.report.width_plot import band, published_marks, reference_lines

TITLE = "Depth at a fixed width"
CAPTION = """Test values against the number of hidden layers, for each width that was run at several depths:
means over seeds, with bands of ± 1 SD. Published values of C are after 10,000 epochs, ± 1 SD."""


def draw(results: Results) -> tuple[Figure, pd.DataFrame]:
    summary = summarise(results, results.metric(list(CORE_METRICS), results.epoch_variants))
    fixed = [key for key in (*results.curve_keys, "width") if key != "depth"]
    valued = networks(summary).dropna(subset="mean")
    deepened = valued[valued.groupby(fixed, dropna=False)["depth"].transform("nunique") > 1]
    require_values(results, deepened, "test values at two depths and one width")
    figure, rows = theme.a_row_each(list(groups(deepened, fixed)), columns=2, height=2.7)
    for (settings, own), pair in rows:
        theme.title(pair[0], f"{curve_label(results, settings)}, width {settings['width']}")
        depths = sorted(map(int, own["depth"].unique()))
        for ax, metric in zip(pair, CORE_METRICS, strict=True):
            for index, variant in enumerate(results.epoch_variants):
                curve = matching(own, {"metric": metric, "variant": variant}).sort_values("depth")
                band(ax, curve["depth"], curve, label=label(variant), **theme.line_style(index))
            reference_lines(ax, results, summary, settings["dataset"], metric)
            ax.set(xlabel="Hidden layers", ylabel=f"{label(metric)} (test)", xticks=depths)
        published = published_values(results, settings | {"metric": "harrell_c"})
        if len(published := published[published["depth"].isin(depths)]):
            published_marks(pair[0], published["depth"], published)
    theme.shared_legend(figure, figure.axes)
    return figure, summary
