"""A dataset's sizes and keys, and the paths of its cohort and split files."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from survdescent.config.datasets import CohortFile, Dataset, Download, Simulated
from survdescent.core.errors import InputError
from survdescent.core.files import file_checksum
from survdescent.core.outcomes import Outcomes
from survdescent.core.registry import READERS, SIMULATORS
from survdescent.core.store import STORE
from survdescent.data.cohort import Cohort
from survdescent.planning.code_hash import compute_hash, hash_job_code
from survdescent.planning.resources import Estimate
from survdescent.planning.user_code import find_file

_MIN_EVENT_COUNT = 5
_MAX_VALUES_PER_FILE = 40_000_000
# Settings that change a report, and no fit.
_REPORT_SETTINGS = ("by", "accept")


def split_seeds(seed_count: int, block_size: int) -> list[range]:
    return [range(first, min(first + block_size, seed_count)) for first in range(0, seed_count, block_size)]


def format_seeds(seeds: range) -> str:
    return f"seeds-{seeds[0]}-{seeds[-1]}"


@dataclass(frozen=True)
class DatasetSpec:
    name: str
    settings: Dataset
    row_count: int
    input_count: int
    checksum: str  # of the file, or for simulated and bundled data of the settings
    file: str = ""  # the path of a user's file
    cohort: Cohort | None = field(default=None, compare=False, repr=False)  # of a user's file

    @property
    def is_simulated(self) -> bool:
        return isinstance(self.settings, Simulated)

    @property
    def reader(self) -> str:
        return "file" if self.file else "download" if isinstance(self.settings, Download) else "bundled"

    @property
    def value_count(self) -> int:
        return self.row_count * self.input_count

    @property
    def train_row_count(self) -> int:
        return round(self.row_count * self.settings.fractions[0])

    @property
    def cause_count(self) -> int:
        if self.cohort is not None:
            return 1 if self.cohort.outcomes.competing is None else 2
        return 2 if getattr(self.settings, "competing", 0) else 1

    @property
    def seeds_per_file(self) -> int:
        """Split files always hold whole blocks, so that more seeds never change an existing one."""
        return next((count for count in (20, 10, 5) if count * self.value_count <= _MAX_VALUES_PER_FILE), 1)

    @cached_property
    def key(self) -> str:
        """Of the rows that models are fitted on."""
        if isinstance(self.settings, Simulated):
            code = hash_job_code("simulate", SIMULATORS[self.settings.simulator])
        else:
            code = hash_job_code(
                "download" if self.reader == "download" else "read_cohort", READERS[self.reader]
            )
        arguments = self.settings.arguments()
        content = {name: arguments[name] for name in arguments.keys() - {"url", *_REPORT_SETTINGS}}
        return compute_hash(content, self.checksum, code)

    @cached_property
    def report_key(self) -> str:
        """Of the rows with what only a report needs. It equals `key` if there is nothing of that kind."""
        report_settings = [getattr(self.settings, name, None) for name in _REPORT_SETTINGS]
        return compute_hash(self.key, report_settings) if any(report_settings) else self.key

    @cached_property
    def split_key(self) -> str:
        return compute_hash(self.key, self.settings.fractions, hash_job_code("split"))

    def get_reader_arguments(self, key: str) -> dict[str, Any]:
        arguments = self.settings.arguments()
        return arguments if key == self.report_key else arguments | {"by": None}

    def get_cohort_path(self, seeds: range, for_report: bool = False) -> str:
        if self.is_simulated:
            return f"{STORE}/simulated/{self.name}-{self.key}/{format_seeds(seeds)}.npz"
        directory = "downloaded" if self.reader == "download" else "cohorts"
        return f"{STORE}/{directory}/{self.name}-{self.report_key if for_report else self.key}.npz"

    def get_file_seeds(self, seeds: range) -> range:
        """All seeds of the split file that holds `seeds`."""
        first = seeds.start - seeds.start % self.seeds_per_file
        return range(first, first + self.seeds_per_file)

    def get_split_path(self, seeds: range) -> str:
        return f"{STORE}/splits/{self.name}-{self.split_key}/{format_seeds(self.get_file_seeds(seeds))}.npz"

    def estimate(self, seeds: range) -> Estimate:
        """Of simulating, reading or splitting."""
        return Estimate(1, 1000 + self.value_count * len(seeds) // 30_000)

    def load_example_outcomes(self) -> Outcomes | None:
        """A file's, or one draw of a simulator's. None for the public cohorts, which are right-censored."""
        if isinstance(self.settings, Simulated):
            return SIMULATORS[self.settings.simulator].load()(0, **self.settings.arguments()).outcomes
        return self.cohort.outcomes if self.cohort else None


def load_dataset_spec(name: str, settings: Dataset, directories: Sequence[Path] = ()) -> DatasetSpec:
    """A relative `path` is searched in `directories`. The file is read, so a bad one fails before any job."""
    if isinstance(settings, Simulated):
        return DatasetSpec(name, settings, settings.rows, settings.inputs, compute_hash(settings.arguments()))
    if not isinstance(settings, CohortFile):
        checksum = settings.sha256 if isinstance(settings, Download) else compute_hash(settings.arguments())
        return DatasetSpec(name, settings, *settings.shape_hint, checksum)
    path = find_file(f"datasets.{name}.path = {settings.path!r}", settings.path, directories)
    cohort: Cohort = READERS["file"].load()(path, **settings.arguments())
    if cohort.outcomes.events < _MIN_EVENT_COUNT:
        raise InputError(
            f"{path}: column {settings.event!r} has {cohort.outcomes.events} events, too few to split. "
            f"At least {_MIN_EVENT_COUNT} are needed."
        )
    sizes = len(cohort.outcomes), cohort.features.inputs
    return DatasetSpec(name, settings, *sizes, file_checksum(path), str(path), cohort)
