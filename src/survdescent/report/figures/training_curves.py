"""Loss, gradient norm and weight norm over epochs."""

import pandas as pd
from matplotlib.figure import Figure

from survdescent.analysis.results import Results
from survdescent.analysis.summary import groups, summarise_epochs
from survdescent.core.errors import Undefined
from survdescent.report import theme
from survdescent.report.labels import curve_label
from survdescent.report.width_plot import ordered_colours

TITLE = "Training curves"
CAPTION = """Means over seeds, a line a width: the loss on all training rows, the norm of the gradient on each
epoch's last batch, and the norm of all weights. Where members stop by themselves, a line shows those still
training."""

_SHOWN = {"loss": "Training loss", "gradient_norm": "Gradient norm", "weight_norm": "Weight norm"}


def draw(results: Results) -> tuple[Figure, pd.DataFrame]:
    summary = summarise_epochs(results, "train", list(_SHOWN))
    curves = list(groups(summary.dropna(subset="mean"), results.curve_keys))
    if not curves:
        raise Undefined("Every network diverged in its first epoch.")
    colours = ordered_colours(summary["width"].unique())
    figure, rows = theme.a_row_each(curves, columns=3, height=2.3)
    for (settings, curve), three in rows:
        theme.title(three[0], curve_label(results, settings))
        for ax, (metric, name) in zip(three, _SHOWN.items(), strict=True):
            for width, line in curve[curve["metric"] == metric].sort_values("epoch").groupby("width"):
                ax.plot(line["epoch"], line["mean"], color=colours[width], label=f"Width {width}")
            ax.set(xlabel="Epoch", ylabel=name)
            theme.log_axis(ax.xaxis)
            if metric != "loss" and (curve.loc[curve["metric"] == metric, "mean"] > 0).all():
                theme.log_axis(ax.yaxis)
    theme.shared_legend(figure, figure.axes)
    return figure, summary
