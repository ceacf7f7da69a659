"""The folder of results that are named by content. Whatever is in it can be made again."""

import errno
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path

RESULTS = "results"
STORE = f"{RESULTS}/_store"
_PARQUET_MAGIC = b"PAR1"


def remove_damaged(files: Iterable[str]) -> list[str]:
    """Remove and return those of `files` that are in the store and fail their checksums."""
    stored = [file for file in dict.fromkeys(files) if file.startswith(STORE) and Path(file).is_file()]
    damaged = [file for file in stored if not _is_whole(Path(file))]
    for file in damaged:
        Path(file).unlink(missing_ok=True)
    return damaged


def is_truncated(path: str) -> bool:
    """Whether a stored file exists and lacks the index at its end. This reads only a few bytes."""
    if not Path(path).is_file():
        return False
    if path.endswith(".npz"):
        return not zipfile.is_zipfile(path)
    with Path(path).open("rb") as file:
        file.seek(max(Path(path).stat().st_size - len(_PARQUET_MAGIC), 0))
        return file.read() != _PARQUET_MAGIC


def _is_whole(path: Path) -> bool:
    try:
        return _CHECKS[path.suffix](path)
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError):
        return False
    except OSError as error:
        if error.errno in (None, errno.EINVAL):  # From the reader, or from seeking to a garbled offset.
            return False
        raise


def _is_whole_archive(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        return "header.json" in archive.namelist() and not archive.testzip()


def _is_whole_table(path: Path) -> bool:
    from pyarrow import parquet

    parquet.ParquetFile(path, page_checksum_verification=True).read()
    return True


_CHECKS = {".npz": _is_whole_archive, ".parquet": _is_whole_table}
