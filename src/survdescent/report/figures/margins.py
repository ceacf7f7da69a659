"""Margins and norms against log(1/ε), with the theory's lower bounds."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from survdescent.analysis.bound_checks import checked_points
from survdescent.analysis.results import Results
from survdescent.analysis.summary import groups
from survdescent.core.errors import Undefined
from survdescent.report import theme
from survdescent.report.labels import settings_label

TITLE = "Margins and norms near interpolation"
CAPTION = """Each point is one network at one kept epoch, once its summed excess training loss ε is under log
2. Left: its least margin. Right: ‖[W b]‖ · max ‖[f; 1]‖. The theory says that no point can lie under the
black bound, which grows without limit as ε falls: no model interpolates with finite norms."""

_SHOWN = (
    ("margin", "margin_bound", "Least margin"),
    ("norm_product", "norm_bound", "‖[W b]‖ · max ‖[f; 1]‖"),
)


def draw(results: Results) -> tuple[Figure, pd.DataFrame]:
    points = checked_points(results)
    if points.empty:
        raise Undefined("No network reached ε < log 2, where the bounds begin to apply.")
    points["log_inverse_excess"] = -np.log(points["summed_excess"])
    models = list(groups(points, ["model"]))
    figure, axes = theme.panels(2 * len(models), columns=2, height=2.4)
    for (settings, rows), pair in zip(models, theme.in_rows(axes, 2), strict=True):
        theme.title(pair[0], settings_label(results, settings))
        x = rows["log_inverse_excess"]
        for ax, (value, bound, name) in zip(pair, _SHOWN, strict=True):
            ax.scatter(
                x, rows[value], s=9, color=theme.COLOURS[0], alpha=0.6, linewidth=0, label="Trained networks"
            )
            # A bound's slope depends on how many intervals a seed's rows reach: one line a slope.
            for _, same in rows.sort_values(x.name).groupby((rows[bound] / rows["margin_bound"]).round(6)):
                ax.plot(same[x.name], same[bound], color=theme.INK, linewidth=1, label="Lower bound")
            ax.set(xlabel="log(1/ε)", ylabel=name)
        theme.log_axis(pair[1].yaxis)
    theme.shared_legend(figure, axes)
    return figure, points.drop(columns="cell")
