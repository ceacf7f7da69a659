"""Fetch and read a public cohort. It has a rule of its own so that it can run where there is a network."""

from pathlib import Path
from typing import Any

from survdescent.core.registry import READERS
from survdescent.data.storage import write_cohorts


def run(output: Path, directory: str, arguments: dict[str, Any]) -> None:
    write_cohorts(output, {None: READERS["download"].load()(Path(directory), **arguments)})
