"""Read a table from a file as people save it. The extension says which format it has."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import IO, Any

from survdescent.core.errors import InputError, listing
from survdescent.data.files.expansion import ExpansionLimit
from survdescent.data.files.table import Table
from survdescent.data.files.text import read_text

_BLOCK_BYTES = 1 << 22
_COMPRESSED: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_STATISTICAL = (".dta", ".sav", ".zsav", ".sas7bdat", ".xpt")
_NOT_READ = {
    *(".xlsb", ".numbers", ".rds", ".rda", ".rdata", ".json", ".pkl", ".feather", ".h5", ".pdf", ".docx"),
    *(".tar", ".tgz", ".7z", ".zip", *_COMPRESSED),
}


def read_table(path: Path, *, blank_rows: bool = False) -> Table:
    """The table in `path`. An unknown extension is taken as delimited text.

    Rows in which every cell is empty are left out, unless `blank_rows` is set.
    """
    table = _read(path)
    return table if blank_rows else table.without_blank_rows()


def _read(path: Path) -> Table:
    source = str(path)
    try:
        limit = ExpansionLimit(source, path.stat().st_size)
        limit.check_decoded_size(limit.file_size)
        name, raw = _unpack_file(path, limit)
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, RuntimeError) as error:
        raise InputError(f"Could not read {path}: {getattr(error, 'strerror', None) or error}.") from error
    limit.check_decoded_size(len(raw))
    suffix = PurePath(name).suffix.lower()
    if suffix in _NOT_READ:
        raise InputError(f"{path}: {suffix} files are not read. Save the table as CSV, xlsx or Parquet.")
    # Each library is imported only for its own files.
    if suffix in _WORKBOOKS:
        from survdescent.data.files.workbook import read_workbook

        return read_workbook(source, raw, limit)
    if suffix in _STATISTICAL:
        from survdescent.data.files.statistical import read_statistical

        return read_statistical(source, raw, suffix, limit)
    if suffix in (".parquet", ".pq"):
        from survdescent.data.files.parquet import read_parquet

        return read_parquet(source, raw, limit)
    return read_text(source, raw, limit)


def _unpack_file(path: Path, limit: ExpansionLimit) -> tuple[str, bytes]:
    """The name and the bytes of the table's own file."""
    suffix = path.suffix.lower()
    if suffix in _COMPRESSED:
        with _COMPRESSED[suffix](path) as file:
            return path.stem, _read_within_limit(file, limit)
    if suffix != ".zip":
        return path.name, path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        # macOS adds a hidden twin of each file.
        names = [name for name in archive.namelist() if name.rpartition("/")[2][:1] not in ("", ".")]
        if len(names) != 1:
            raise InputError(
                f"{path} holds {len(names)} files ({listing(names, 5)}). Unpack the one to read."
            )
        limit.check_decoded_size(archive.getinfo(names[0]).file_size)
        with archive.open(names[0]) as file:
            return names[0], _read_within_limit(file, limit)


def _read_within_limit(file: IO[bytes], limit: ExpansionLimit) -> bytes:
    """Measure the stream in a first pass, so that an oversized one is never held in memory."""
    while file.read(_BLOCK_BYTES):
        limit.check_decoded_size(file.tell())
    file.seek(0)
    return file.read()
