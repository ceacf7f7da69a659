"""Split and encode a cohort for each seed of a block."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from survdescent.core.files import Archive, write_archive
from survdescent.core.outcomes import Array
from survdescent.data.splits import make_sample, split_rows
from survdescent.data.storage import read_stored_cohort


def run(output: Path, cohorts: str, fractions: list[float], seeds: list[int]) -> None:
    encoders: dict[int, Any] = {}

    def arrays(archive: Archive) -> Iterator[tuple[str, Array]]:
        for seed in seeds:
            cohort = read_stored_cohort(archive, seed)
            parts = split_rows(cohort, fractions, seed)
            sample, encoder = make_sample(cohort, parts, seed)
            encoders[seed] = encoder.to_json()
            yield from sample.arrays()
            yield f"rows/{seed}", np.concatenate(parts)  # Where each of the sample's rows is in the cohort.

    with Archive(Path(cohorts)) as archive:
        write_archive(output, {"encoders": encoders}, arrays(archive))
