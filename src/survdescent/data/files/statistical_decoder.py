"""Decode a Stata, SPSS or SAS file. Runs in its own process: see `ExpansionLimit.run_decoder`."""

import datetime
import io
from typing import Any

import pyreadstat


def decode_file(raw: bytes, reader_name: str, options: dict[str, Any]) -> dict[str, Any]:
    """The `columns` as lists, their `value_labels`, and the names of the `durations` among them."""
    read = getattr(pyreadstat, reader_name)
    columns, metadata = read(io.BytesIO(raw), output_format="dict", **options)
    durations = [name for name, values in columns.items() if datetime.time in set(map(type, values))]
    if durations:
        # The library converts a duration to a time of day, which wraps at 24 hours.
        options |= {"usecols": durations, "disable_datetime_conversion": True}
        columns |= read(io.BytesIO(raw), output_format="dict", **options)[0]
    return {"columns": columns, "value_labels": metadata.variable_value_labels, "durations": durations}
