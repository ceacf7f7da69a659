"""Read a real cohort, from the user's file or from a package."""

from pathlib import Path
from typing import Any

from survdescent.core.errors import InputError
from survdescent.core.files import file_checksum
from survdescent.core.registry import READERS
from survdescent.data.storage import write_cohorts


def run(output: Path, reader: str, arguments: dict[str, Any], file: str = "", checksum: str = "") -> None:
    read = READERS[reader].load()
    if file:
        cohort = read(Path(file), **arguments)
        if file_checksum(Path(file)) != checksum:
            raise InputError(f"{file} changed after this run was planned. Run again.")
    else:
        cohort = read(**arguments)
    write_cohorts(output, {None: cohort})
