"""The last layer's norm, the embedding's, and their product, against width."""

import pandas as pd
from matplotlib.figure import Figure

from survdescent.analysis.results import Results
from survdescent.analysis.summary import summarise
from survdescent.core.errors import Undefined
from survdescent.report import theme
from survdescent.report.width_plot import width_panels

TITLE = "Norms of the last layer and the embedding"
CAPTION = """At the last epoch: the spectral norm of the last layer W, the largest norm of the last hidden
layer f over training rows, and their product, taken with the bias (W̃ = [W b], f̃ = [f; 1]). Interpolation
forces only the product to grow. Lines are means over seeds and bands ± 1 SD."""

_SHOWN = {"head_norm": "‖W‖", "feature_norm": "max ‖f‖", "norm_product": "‖[W b]‖ · max ‖[f; 1]‖"}


def draw(results: Results) -> tuple[Figure, pd.DataFrame]:
    summary = summarise(results, results.metric(list(_SHOWN), split="train"))
    panels = list(width_panels(results, summary))
    if not panels:
        raise Undefined("Every network diverged.")
    figure, axes = theme.panels(3 * len(panels), columns=3, height=2.6)
    styles: dict[str, int] = {}
    for panel, three in zip(panels, theme.in_rows(axes, 3), strict=True):
        for ax, (metric, name) in zip(three, _SHOWN.items(), strict=True):
            panel.lines(ax, panel.rows[panel.rows["metric"] == metric], styles)
            panel.finish(ax, name, titled=ax is three[0])
            ax.set_ylim(bottom=0)
    theme.shared_legend(figure, axes)
    return figure, summary
