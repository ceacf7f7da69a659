"""What is kept of one model in one split, and the file that holds such records."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from survdescent.audit.names import Name
from survdescent.core.files import Archive, write_archive
from survdescent.core.outcomes import Array


@dataclass(frozen=True)
class SplitRecord:
    """A model that could not be fitted or scored has no `arrays`, and `reasons` says why by metric.

    `arrays` holds `errors` (`[test rows]`, whose mean is the IBS), and the `log_likelihoods` and
    `log_rank_terms` of `likelihood.score_likelihood`. For the audited estimator it also holds `incidence`
    (`[test rows, horizons]`), and the `shuffled_rows` and `rises` of `effects.shuffled`.
    """

    name: Name
    split: int
    scores: dict[str, float] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)  # columns of metrics.csv, and what was chosen
    arrays: dict[str, Array] = field(default_factory=dict)


def write_tested(path: Path, records: Iterable[SplitRecord], **header: Any) -> None:
    records = list(records)
    arrays = ((f"{place}/{k}", v) for place, one in enumerate(records) for k, v in one.arrays.items())
    write_archive(path, header | {"tested": [vars(replace(one, arrays={})) for one in records]}, arrays)


def read_tested(archive: Archive) -> Iterator[SplitRecord]:
    for place, stored in enumerate(archive.header["tested"]):
        yield SplitRecord(**stored | {"name": Name(*stored["name"]), "arrays": archive.under(f"{place}/")})
