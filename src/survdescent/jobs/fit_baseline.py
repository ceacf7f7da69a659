"""Fit one baseline for each seed of a block."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from survdescent.core.files import Archive, write_archive
from survdescent.core.outcomes import Array
from survdescent.core.sample import Sample
from survdescent.estimators.in_study import fit_baseline
from survdescent.jobs.provenance import loaded_versions


def run(output: Path, baseline: str, samples: str, seeds: list[int]) -> None:
    header: dict[str, Any] = {"baseline": baseline, "seeds": {}}

    def arrays(archive: Archive) -> Iterator[tuple[str, Array]]:
        for seed in seeds:
            header["seeds"][seed], own = fit_baseline(baseline, Sample.read(archive, seed)).packed(seed)
            yield from own
        header["versions"] = loaded_versions()

    with Archive(Path(samples)) as archive:
        write_archive(output, header, arrays(archive))
