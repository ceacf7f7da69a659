"""Stored files: written whole or not at all, and marked with a format version."""

import glob
import hashlib
import json
import os
import uuid
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import numpy as np

from survdescent.core.errors import InputError
from survdescent.core.outcomes import Array

ARCHIVE_FORMAT = 2
_HEADER = "header.json"


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def whole_file(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` by rename, if the block ends well.

    A `durable` file reaches the disk first, so that a power cut cannot leave it empty.
    """
    # Unique, since file locks do not exclude a writer on another node of every cluster.
    scratch = path.with_name(f".partial-{uuid.uuid4().hex[:12]}-{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        if durable:
            with scratch.open("rb") as written:
                os.fsync(written.fileno())
        scratch.replace(path)
    except OSError as error:
        raise InputError(f"Could not write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(FileNotFoundError, NotADirectoryError):
            scratch.unlink()


def remove_partial_files(path: Path) -> None:
    """Remove the temporary files that killed writers of `path` left."""
    for partial_file in path.parent.glob(f".partial-{'[0-9a-f]' * 12}-{glob.escape(path.name)}"):
        partial_file.unlink(missing_ok=True)


def write_text(path: Path, text: str, durable: bool = True) -> None:
    with whole_file(path, durable) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_archive(path: Path, header: dict[str, Any], arrays: Iterable[tuple[str, Array]]) -> None:
    """Write an `.npz` file with a JSON header. Arrays are taken one at a time, and the header last."""
    with whole_file(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, array in arrays:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
        archive.writestr(_HEADER, json.dumps({**header, "format": ARCHIVE_FORMAT}))


class Archive:
    """A file from `write_archive`. Arrays are read on demand.

    A file of several cells has a header for each under `sections`, and the cell's index as a prefix of its
    arrays' names. With `section`, that cell reads like a file of its own.
    """

    def __init__(self, path: Path, section: int | None = None) -> None:
        self.path = path
        self._prefix = "" if section is None else f"{section}/"
        with self._reading():
            self._zip = zipfile.ZipFile(path)
            self.header: dict[str, Any] = json.loads(self._zip.read(_HEADER))
        if self.header["format"] > ARCHIVE_FORMAT:
            self._zip.close()
            raise InputError(f"{path} has format {self.header['format']}: upgrade survdescent to read it.")
        if section is not None:
            self.header |= self.header.pop("sections")[section]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._zip.close()

    def __getitem__(self, name: str) -> Array:
        with self._reading(), self._zip.open(f"{self._prefix}{name}.npy") as member:
            return np.lib.format.read_array(member)

    def under(self, prefix: str) -> dict[str, Array]:
        """The arrays whose names start with `prefix`, by the rest of their names."""
        names = (name.removesuffix(".npy") for name in self._zip.namelist() if name != _HEADER)
        full_prefix = self._prefix + prefix
        suffixes = (name.removeprefix(full_prefix) for name in names if name.startswith(full_prefix))
        return {suffix: self[prefix + suffix] for suffix in suffixes}

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except zipfile.BadZipFile as error:
            raise InputError(f"{self.path} is damaged ({error}). Delete it and run again.") from error
