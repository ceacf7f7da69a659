"""Draw a cohort for each seed of a block."""

from pathlib import Path
from typing import Any

from survdescent.core.registry import SIMULATORS
from survdescent.data.storage import write_cohorts


def run(output: Path, simulator: str, arguments: dict[str, Any], seeds: list[int]) -> None:
    simulate = SIMULATORS[simulator].load()
    write_cohorts(output, {seed: simulate(seed, **arguments) for seed in seeds})
