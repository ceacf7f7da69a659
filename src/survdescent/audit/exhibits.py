"""A table, perhaps with its figure: shown on a page, and written as files for a paper."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from survdescent.core.files import write_text
from survdescent.report import theme
from survdescent.report.document import Content, Folded, PageTable, Picture, Text
from survdescent.report.writing import latex_text, number, write_csv

_LEAST_P = 0.001

# A format specification, or what gives one for a value and its limits.
Form = str | Callable[[float, float, float], str]


def with_interval(value: float, low: float, high: float, form: Form = "z.3f") -> str:
    """Such as "0.686 (0.631 to 0.741)", or as much of that as there is."""
    if pd.isna(value):
        return ""
    specification = form if isinstance(form, str) else form(value, low, high)

    def written(one: float) -> str:
        return format(one, specification) if abs(one) < 100 else number(one)

    return written(value) if pd.isna(low) else f"{written(value)} ({written(low)} to {written(high)})"


def p_value(p: float) -> str:
    return "" if pd.isna(p) else f"<{_LEAST_P}" if p < _LEAST_P else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def readable(table: pd.DataFrame, form: Form = "z.3f") -> pd.DataFrame:
    """Columns `x`, `x_low` and `x_high` become one, and `p` or `x_p` is printed as journals print it."""
    table = table.copy()
    for name in [name for name in table if f"{name}_low" in table]:
        limits = zip(table[name], table.pop(f"{name}_low"), table.pop(f"{name}_high"), strict=True)
        table[name] = [with_interval(value, low, high, form) for value, low, high in limits]
    for name in [name for name in table if name == "p" or name.endswith("_p")]:
        table[name] = table[name].map(p_value)
    return table


@dataclass(frozen=True)
class Exhibit:
    """`name` is that of its files. `table` holds the plotted values, and `form` formats its intervals."""

    name: str
    title: str
    caption: str
    table: pd.DataFrame
    figure: Figure | None = None
    form: Form = "z.3f"

    @cached_property
    def _readable(self) -> pd.DataFrame:
        return readable(self.table, self.form)

    def blocks(self, with_table: bool = False) -> list[Content]:
        """A figure's table is left to its file, unless it is asked for."""
        caption, file = " ".join(self.caption.split()), f"tables/{self.name}.csv"
        if self.figure is None:
            return [Text(caption, style="caption"), PageTable.of(self._readable, file)]
        picture = Picture.of_svg(theme.as_svg(self.figure), self.title, caption)
        if not with_table:
            return [picture]
        return [
            picture,
            Folded("The table behind this figure", [PageTable.of(self._readable, file)], open=True),
        ]

    def write(self, folder: Path) -> None:
        """CSV and LaTeX under `tables/`, and PNG and PDF under `figures/`."""
        write_csv(folder / f"tables/{self.name}.csv", self.table)
        write_text(folder / f"tables/{self.name}.tex", latex_text(self._readable))
        if self.figure is not None:
            theme.save(self.figure, folder / f"figures/{self.name}.png")
