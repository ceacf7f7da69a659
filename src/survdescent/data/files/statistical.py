"""A table from a Stata, SPSS or SAS file, with its value labels and declared missing values."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from survdescent.core.errors import InputError
from survdescent.data.files import statistical_decoder
from survdescent.data.files.charset import decode_text
from survdescent.data.files.expansion import DecoderError, ExpansionLimit
from survdescent.data.files.missing import MISSING_AMONG_NUMBERS, blank_codes
from survdescent.data.files.table import MAX_ROWS, Table, fold, number_cells, table_from_frame

# By suffix: the program, and pyreadstat's function.
_READERS = {
    ".dta": ("Stata", "read_dta"),
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS transport", "read_xport"),
}
_NOT_A_MEASUREMENT = MISSING_AMONG_NUMBERS - {"none", "-"}  # as a label, "None" is a count of 0
_BYTE_PRESERVING_ENCODING = "ISO-8859-1"


def read_statistical(source: str, raw: bytes, suffix: str, limit: ExpansionLimit) -> Table:
    program, reader_name = _READERS[suffix]
    declares_encoding = suffix != ".xpt"
    options = {
        "row_limit": MAX_ROWS + 1,
        "encoding": None if declares_encoding else _BYTE_PRESERVING_ENCODING,
    }
    try:
        decoded = limit.run_decoder(statistical_decoder, raw, reader_name, options)
    except DecoderError as error:
        raise InputError(f"{source} is not a readable {program} file ({error}). Save it as CSV.") from error
    frame = pd.DataFrame(
        decoded["columns"] if declares_encoding else _decode_columns(source, decoded["columns"])
    )
    if frame.empty:
        raise InputError(f"{source} is empty.")
    table = table_from_frame(frame, source)
    numbers = {name: number_cells(values.to_numpy()) for name, values in frame.select_dtypes(float).items()}
    table = replace(table, columns=table.columns | numbers, row_labels=np.arange(1, len(frame) + 1))
    value_labels, codes = {}, {}
    for name, declared in decoded["value_labels"].items():
        labels = {
            str(code).strip().removesuffix(".0"): str(label).strip() for code, label in declared.items()
        }
        unlabelled = set(table.cells(name).unique().to_pylist()) - {"", *labels}
        if not unlabelled or table.is_text(name):
            value_labels[name] = labels
        # Labels on a few values of a measurement mark its special codes.
        elif unknown := [code for code, label in labels.items() if fold(label) in _NOT_A_MEASUREMENT]:
            codes[name] = unknown
    table, _ = blank_codes(table, codes)
    article = "an" if program == "SPSS" else "a"
    unit = "milliseconds" if program == "Stata" else "seconds"
    notes = (f"{article} {program} file", *(f"{name!r} is in {unit}" for name in decoded["durations"]))
    return replace(table, notes=notes, value_labels=value_labels)


def _decode_columns(source: str, columns: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """Decode strings that were read with `_BYTE_PRESERVING_ENCODING`."""
    cells = (cell for values in (columns, *columns.values()) for cell in values)
    strings = [*dict.fromkeys(cell for cell in cells if isinstance(cell, str) and not cell.isascii())]
    lines = "\n".join(text.replace("\n", " ") for text in strings)
    _, decoded = decode_text(source, lines.encode(_BYTE_PRESERVING_ENCODING))
    texts = dict(zip(strings, decoded.split("\n"), strict=False))
    return {
        texts.get(name, name): [texts.get(cell, cell) for cell in values] for name, values in columns.items()
    }
