"""Cohorts on disk: one for a real dataset, one a seed for a simulated one."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from survdescent.core.files import Archive, write_archive
from survdescent.core.outcomes import Array, Outcomes
from survdescent.core.truth import stored_truth
from survdescent.data.cohort import NO_OUTCOME, Cohort, Column, Features, ReadingRecord


def write_cohorts(path: Path, cohorts: dict[int | None, Cohort]) -> None:
    """`cohorts` by seed, or under None if every seed shares the rows."""
    first = next(iter(cohorts.values()))
    header = {
        "columns": [asdict(column) for column in first.features.columns],
        "by": first.by and [asdict(column) for column in first.by.columns],
        "dropped": first.dropped,
        "record": asdict(first.record),
        "shared": None in cohorts,
    }
    write_archive(
        path, header, (array for seed, cohort in cohorts.items() for array in _arrays(seed, cohort))
    )


def _arrays(seed: int | None, cohort: Cohort) -> Iterator[tuple[str, Array]]:
    values = {"values": cohort.features.values, "groups": cohort.groups, **cohort.outcomes.arrays()}
    values |= {"by": cohort.by.values if cohort.by else None, "source_rows": cohort.source_rows}
    values |= vars(cohort.truth) if cohort.truth else {}
    return ((f"{_folder(seed)}{k}", np.asarray(v)) for k, v in values.items() if v is not None)


def _folder(seed: int | None) -> str:
    return "all/" if seed is None else f"{seed}/"


def read_stored_cohort(archive: Archive, seed: int = 0) -> Cohort:
    header = archive.header
    stored = archive.under(_folder(None if header["shared"] else seed))
    # Archives without a record know only one reason for dropping a row.
    record = header.get("record", {"excluded": {NO_OUTCOME: header["dropped"]} if header["dropped"] else {}})
    return Cohort(
        Features(_columns(header["columns"]), stored["values"]),
        Outcomes.stored_in(stored),
        stored.get("groups"),
        stored_truth(stored),
        ReadingRecord(**record),
        Features(_columns(header["by"]), stored["by"]) if "by" in stored else None,
        stored.get("source_rows"),
    )


def _columns(stored: list[dict[str, Any]]) -> tuple[Column, ...]:
    return tuple(Column(column["name"], column["levels"] and tuple(column["levels"])) for column in stored)
