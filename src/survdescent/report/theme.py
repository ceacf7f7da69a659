"""One look for every figure: Okabe and Ito's colours, with dashes and markers that survive greyscale."""

import io
import logging
import math
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.lines import Line2D
from matplotlib.rcsetup import cycler
from matplotlib.ticker import AutoLocator

from survdescent.core.files import whole_file

MOST_ROWS = 12
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#7F3C8D", "#8C6D31")
MARKERS = "os^DvPX*"
DASHES: tuple[Any, ...] = (
    "-",
    (0, (4, 1.5)),
    (0, (1, 1)),
    (0, (5, 1, 1, 1)),
    (0, (2, 2)),
    (0, (6, 1, 1, 1, 1, 1)),
)
INK, GREY, PALE = "#222222", "#777777", "#DDDDDD"
_BASELINES = {
    "kaplan_meier": (GREY, DASHES[2]),
    "cox_ph": (INK, DASHES[1]),
    "cox_shrunk": (INK, DASHES[3]),
    "cox_splines": (GREY, DASHES[1]),
    "boosted": (INK, DASHES[4]),
    "networks": (GREY, DASHES[4]),
    "blend": (GREY, DASHES[0]),
    "auto": (INK, DASHES[2]),
    "random_survival_forest": (GREY, DASHES[3]),
    "true_model": (INK, DASHES[0]),
    "everyone_survives": (INK, DASHES[5]),
}
PUBLISHED: dict[str, Any] = {"marker": "D", "markerfacecolor": "white", "markersize": 4.5, "zorder": 4}
STAR: dict[str, Any] = {
    "marker": "*",
    "linestyle": "none",
    "color": INK,
    "markerfacecolor": "#F0E442",
    "markeredgewidth": 0.6,
    "markersize": 11,
    "zorder": 5,
}

# For the scripts that DejaVu Sans lacks: those of Linux, macOS and Windows.
_OTHER_SCRIPTS = (
    *(f"Noto Sans {script}" for script in ("CJK JP", "CJK SC", "Devanagari", "Bengali", "Tamil", "Thai")),
    "WenQuanYi Micro Hei",
    "Droid Sans Fallback",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Nirmala UI",
    "Unifont",
)
_INSTALLED = set(fontManager.get_font_names())
_ROUND_STEPS = (1, 2, 5, 10)

_TICKS = {"color": INK, "labelsize": 8.8, "major.size": 4.8, "major.width": 1.0, "minor.size": 3.2}
_STYLE: dict[Any, Any] = {
    **{f"{axis}tick.{name}": value for axis in "xy" for name, value in _TICKS.items()},
    **dict.fromkeys(["text.color", "axes.edgecolor", "axes.labelcolor"], INK),
    **dict.fromkeys(["font.size", "axes.titlesize"], 9.6),
    "axes.axisbelow": True,
    "axes.linewidth": 1.0,
    "axes.prop_cycle": cycler(color=COLOURS),
    "legend.fontsize": 8.8,
    "lines.linewidth": 1.2,
    "lines.solid_capstyle": "round",
    "patch.edgecolor": "white",
    "patch.force_edgecolor": True,
    "patch.linewidth": 0.8,
    # The first comes with matplotlib, so figures look the same everywhere.
    "font.family": [
        "DejaVu Sans",
        *(name for name in _OTHER_SCRIPTS if name in _INSTALLED),
        "sans-serif",
    ],
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "svg.fonttype": "none",
    "svg.hashsalt": "survdescent",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "grid.color": "#E8E8E8",
    "figure.constrained_layout.w_pad": 0.09,
    "figure.constrained_layout.h_pad": 0.06,
    "legend.frameon": False,
    "lines.markersize": 4,
    "pdf.fonttype": 42,
    "text.parse_math": False,  # a $ in a user's column name is text
    "axes.formatter.useoffset": False,
}
mpl.rcParams.update(_STYLE)
# It would report each of the other scripts' fonts that has no bold.
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)


def line_style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[(index + index // 8) % len(MARKERS)]}


def baseline_style(name: str) -> dict[str, Any]:
    colour, dashes = _BASELINES.get(name, (GREY, DASHES[5]))
    return {"color": colour, "linestyle": dashes, "linewidth": 1.0}


def panels(count: int, columns: int | None = None, height: float = 3.1) -> tuple[Figure, list[Axes]]:
    columns = columns or (2 if count == 4 else min(max(count, 1), 3))
    rows = math.ceil(max(count, 1) / columns)
    figure = Figure(figsize=(max(3.8 * columns, 5.5), height * rows + 0.6), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def a_row_each[Item](
    items: Sequence[Item], columns: int, height: float = 2.9
) -> tuple[Figure, list[tuple[Item, list[Axes]]]]:
    """A row of panels for each item. A figure too tall to read is cut short, and says so."""
    shown = items[:MOST_ROWS]
    figure, axes = panels(columns * len(shown), columns, height)
    if len(shown) < len(items):
        figure.suptitle(
            f"The first {len(shown)} of {len(items)} rows of panels; the table has all", color=GREY
        )
    return figure, list(zip(shown, in_rows(axes, columns), strict=True))


def title(ax: Axes, *lines: str) -> None:
    ax.set_title("\n".join(textwrap.fill(line, 38) for line in lines if line), loc="left", fontweight="bold")


def shortened(name: str, most: int = 36) -> str:
    """A user's name, cut in its middle, so that it cannot squeeze a panel to nothing."""
    name = " ".join(name.split())
    return name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"


def say_empty(ax: Axes, reason: str) -> None:
    """For one empty panel among others."""
    ax.text(0.5, 0.5, reason, transform=ax.transAxes, ha="center", va="center", color=GREY)
    ax.set_yticks([])


def in_rows(axes: list[Axes], columns: int) -> list[list[Axes]]:
    return [axes[first : first + columns] for first in range(0, len(axes), columns)]


def nothing_to_show(reason: str) -> Figure:
    figure = Figure(figsize=(5.5, 0.8))
    figure.text(0.5, 0.5, reason, ha="center", va="center", color=GREY, wrap=True)
    return figure


def log_axis(axis: Any, base: int = 10) -> None:
    """With plain numbers for labels, which need no mathematical typesetting."""
    getattr(axis.axes, f"set_{axis.axis_name}scale")("log", base=base)
    low, high = axis.get_view_interval()
    if base == 10 and high < 100 * low:
        axis.set_major_locator(mpl.ticker.LogLocator(subs=(1, 2, 5) if high > 3 * low else range(1, 10)))
    axis.set_major_formatter(mpl.ticker.FuncFormatter(lambda value, _: f"{value:,g}"))
    axis.set_minor_locator(mpl.ticker.NullLocator())


def in_percent(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_formatter(lambda value, _: f"{100 * value:.6g}%")


def shared_legend(figure: Figure, axes: Iterable[Axes]) -> None:
    """One legend under the panels, with each label once and the grey reference lines last."""
    entries = {
        name: handle for ax in axes for handle, name in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    entries = dict(sorted(entries.items(), key=lambda entry: _is_reference(entry[1])))
    if entries:
        columns = int(figure.get_figwidth() / (0.65 + 0.065 * max(map(len, entries))))
        columns = max(1, min(columns, len(entries)))
        # Each line of the legend past the first would otherwise squash the panels.
        figure.set_figheight(figure.get_figheight() + 0.17 * ((len(entries) - 1) // columns))
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns, handlelength=2.6)


def _is_reference(handle: Any) -> bool:
    return isinstance(handle, Line2D) and handle.get_color() in (INK, GREY, PALE)


def save(figure: Figure, png: Path) -> None:
    """As PNG, and as PDF beside it."""
    with _drawing(figure), whole_file(png.with_suffix(".pdf")) as scratch:
        figure.savefig(scratch, metadata={"CreationDate": None})
    with _drawing(figure), whole_file(png) as scratch:
        figure.savefig(scratch, dpi=200)


def as_svg(figure: Figure) -> str:
    """For a page. Its text stays text, which the reader's browser sets in fonts of its own."""
    with _drawing(figure), io.StringIO() as svg:
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
        return svg.getvalue()


@contextmanager
def _drawing(figure: Figure) -> Iterator[None]:
    for axis in (axis for ax in figure.axes for axis in (ax.xaxis, ax.yaxis)):
        if isinstance(locator := axis.get_major_locator(), AutoLocator):
            locator.set_params(steps=_ROUND_STEPS)
    with warnings.catch_warnings():
        # The page shows such a letter, even where no font on this machine has it.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield
    figure.set_layout_engine(None)  # The next format need not lay it out again.
