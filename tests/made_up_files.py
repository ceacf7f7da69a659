"""Sixty invented people with 41 deaths, to be written out as exports that mislead."""

import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

from survdescent.data.cohort_file import read_cohort


def people(rows=60, deaths=41):
    random = np.random.default_rng(7)
    return pd.DataFrame(
        {
            "patient_id": [f"P{row:03}" for row in range(rows)],
            "age": random.integers(40, 89, rows),
            "sex": random.choice(["F", "M"], rows),
            "size_mm": random.lognormal(3.1, 0.5, rows).round().astype(int),
            "months": (0.1 + random.exponential(30, rows)).round(1),
            "died": random.permutation(1 * (np.arange(rows) < deaths)),
        }
    )


def read_saved(frame, path, **reading):
    """The cohort in `frame`, by way of a CSV file."""
    frame.to_csv(path, index=False)
    return read_cohort(path, **{"time": "months", "event": "died", "features": ["age", "sex"]} | reading)


def counts(cohort):
    return len(cohort.outcomes), cohort.outcomes.events


def expand_to_visits(frame, interval=12):
    """One row per started `interval` months, with the event on the last row and a growing `size_mm`."""
    visits = frame.loc[frame.index.repeat(np.ceil(frame.months / interval))].reset_index(drop=True)
    number = visits.groupby("patient_id").cumcount()
    end = interval * (number + 1)
    return visits.assign(
        months=np.minimum(end, visits.months),
        died=visits.died * (end >= visits.months),
        size_mm=visits.size_mm + number,
    )


def append_ods_rows(path, rows_xml):
    """Write the small OpenDocument fixture to `path`, with more rows."""
    fixture = Path(__file__).parent / "data/workbooks/small.ods"
    with zipfile.ZipFile(fixture) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(
                name, source.read(name).replace(b"</table:table>", f"{rows_xml}</table:table>".encode())
            )
