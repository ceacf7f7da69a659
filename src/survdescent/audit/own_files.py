"""Which files of a results folder an audit wrote, so that it replaces those and never another."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from survdescent.core.errors import InputError
from survdescent.core.files import file_checksum, write_text

_LIST, _LIST_FORMAT = ".written.json", 1
# Format 1 audits kept no list. Snakemake marked the folders that they filled, which held these.
_FORMAT_1_MARK = "tables/.snakemake_timestamp"
_FORMAT_1_NAMES = "cohort kaplan_meier hazard_ratios comparison wins widths calibration fitting"
_FORMAT_1_FILES = ("tables/{}.csv", "tables/{}.tex", "figures/{}.png", "figures/{}.pdf")
_FORMAT_1_OTHERS = (
    "report.html",
    "answer.json",
    "metrics.csv",
    "provenance.json",
    "model/model.json",
    "model/arrays.safetensors",
)
_MARKING_SECONDS = 2


@contextmanager
def replacing_own_files(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, whose files then take the place of the last audit's.

    A file of the user's, or one that they have edited, is never lost: if it is in the way it is renamed.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
        yield Path(scratch)
        files = (path for path in sorted(Path(scratch).rglob("*")) if path.is_file())
        written = {path.relative_to(scratch).as_posix(): file_checksum(path) for path in files}
        for name, checksum in _listed(folder).items():
            if _holds(folder / name, checksum):
                (folder / name).unlink()
        # The page comes last, since it is what says that the audit has finished.
        for name in sorted(written, key=lambda name: name.endswith(".html")):
            if (folder / name).exists() and not _holds(folder / name, written[name]):
                set_aside(folder / name)
            (folder / name).parent.mkdir(exist_ok=True)
            Path(scratch, name).replace(folder / name)
        write_text(folder / _LIST, json.dumps({"format": _LIST_FORMAT, "files": written}, indent=1))


def is_incomplete(folder: Path) -> bool:
    """Whether a file that the last audit wrote is gone, or its model is not as it was saved."""
    listed = _listed(folder) if (folder / _LIST).exists() else {}
    damaged = (name.startswith("model/") and not _holds(folder / name, own) for name, own in listed.items())
    return any(damaged) or not all((folder / name).exists() for name in listed)


def set_aside(path: Path) -> Path:
    """Rename it to the first free name such as `table.kept-1.csv`."""
    names = (path.with_suffix(f".kept-{number}{path.suffix}") for number in count(1))
    return path.rename(next(name for name in names if not name.exists()))


def _holds(path: Path, checksum: str) -> bool:
    return path.is_file() and file_checksum(path) == checksum


def _listed(folder: Path) -> dict[str, str]:
    """Checksums by path. A list that is damaged claims nothing."""
    if not (folder / _LIST).exists():
        mark = folder / _FORMAT_1_MARK
        names = [file.format(name) for name in _FORMAT_1_NAMES.split() for file in _FORMAT_1_FILES]
        names += _FORMAT_1_OTHERS
        paths = [folder / name for name in names if mark.exists() and (folder / name).is_file()]
        unedited = [path for path in paths if path.stat().st_mtime <= mark.stat().st_mtime + _MARKING_SECONDS]
        return {path.relative_to(folder).as_posix(): file_checksum(path) for path in unedited}
    try:
        stored = json.loads((folder / _LIST).read_bytes())
    except ValueError:
        return {}
    if stored["format"] > _LIST_FORMAT:
        raise InputError(f"{folder} was written by a later survdescent: upgrade to replace it.")
    return {name: own for name, own in stored["files"].items() if ".." not in name and name[:1] != "/"}
