"""Tables as CSV and LaTeX, with users' text kept as text."""

import re
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd

from survdescent.core.files import whole_file, write_text

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_PLAIN_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"}
_LATEX |= {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "\n": " "}
_LATEX |= {
    "±": r"$\pm$",
    "ε": r"$\varepsilon$",
    "‖": r"$\|$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "×": r"$\times$",
}


def as_spreadsheet_text(value: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running text as a formula. A number needs none."""
    if isinstance(value, str) and value.startswith(_FORMULA_STARTS) and not _PLAIN_NUMBER.fullmatch(value):
        return f"'{value}"
    return value


def csv_text(table: pd.DataFrame, float_format: str | None = None) -> str:
    safe = table.copy(deep=False)
    for name in table.select_dtypes(["object", "string"]):
        changed = {text: as_spreadsheet_text(text) for text in table[name].dropna().unique()}
        if any(text != other for text, other in changed.items()):
            safe[name] = table[name].map(changed)
    header = [as_spreadsheet_text(name) for name in table.columns]
    return str(safe.to_csv(index=False, header=header, float_format=float_format, lineterminator="\n"))


def write_csv(path: Path, table: pd.DataFrame, float_format: str | None = "%.6g") -> None:
    write_text(path, csv_text(table, float_format))


def write_parquet(path: Path, table: pd.DataFrame) -> None:
    with whole_file(path) as scratch:
        table.to_parquet(scratch, index=False)


def shown(value: Any) -> str:
    """A value as people read it."""
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if value.is_integer() or abs(value) >= 1000 else f"{value:#.3g}".rstrip(".")
    return str(value)


def number(value: float) -> str:
    """To three significant digits, or to a whole number if that is more, with no zeros at the end."""
    if 10_000 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value:.0f}" if 100 <= abs(value) < 10_000 else f"{value:z.3g}"


def plus_minus(summary: pd.DataFrame) -> str:
    """The first row's mean and SD as "0.805 ± 0.035", or as much of that as there is."""
    values = summary[["mean", "sd"]].head(1).to_numpy(float).ravel()
    return " ± ".join(f"{value:.3f}" for value in values if pd.notna(value))


def without_blank_columns(table: pd.DataFrame, keep: Sequence[str]) -> pd.DataFrame:
    """Such as those of published values, in a study that has none."""
    return table[[name for name in table if name in keep or any(map(shown, table[name]))]]


def latex_text(table: pd.DataFrame) -> str:
    """A `tabular` for the booktabs package."""
    escapes = str.maketrans(_LATEX)
    rows = [[name.replace("_", " ") for name in table.columns], *table.astype(object).to_numpy().tolist()]
    header, *body = (" & ".join(shown(value).translate(escapes) for value in row) + r" \\" for row in rows)
    sides = "".join("r" if pd.api.types.is_numeric_dtype(kind) else "l" for kind in table.dtypes)
    lines = [f"\\begin{{tabular}}{{{sides}}}", r"\toprule", header, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([*lines, "\\end{tabular}\n"])


def write_caption(folder: Path, name: str, module: ModuleType) -> None:
    """The title, then the caption. The page reads these, and so need not import every figure."""
    write_text(folder / f"captions/{name}.txt", f"{module.TITLE}\n{' '.join(module.CAPTION.split())}\n")
