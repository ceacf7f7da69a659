"""Public files, downloaded once into a directory that can also be filled by hand."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pooch

from survdescent.core.errors import InputError
from survdescent.core.files import file_checksum, whole_file

_RETRY_COUNT = 3


def fetch(url: str, sha256: str, directory: Path) -> Path:
    """The file, checked against `sha256`. An existing file is never replaced."""
    path = (directory / url.rpartition("/")[2]).absolute()
    if path.exists():
        if (checksum := file_checksum(path)) != sha256:
            raise InputError(f"{path} has sha256 {checksum}, not {sha256}. Move it away to download {url}.")
        return path
    with TemporaryDirectory() as temporary:
        downloader = pooch.create(
            temporary, "", registry={path.name: sha256}, urls={path.name: url}, retry_if_failed=_RETRY_COUNT
        )
        try:
            downloaded = downloader.fetch(path.name)
        except (OSError, ValueError) as error:
            cause = "its checksum does not match" if isinstance(error, ValueError) else type(error).__name__
            raise InputError(
                f"Could not download {url} ({cause}). Fetch it by hand and save it as {path}; "
                f"its sha256 must be {sha256}."
            ) from error
        # A copy gets the user's umask, whereas pooch's file has mode 0600.
        with whole_file(path) as copy:
            shutil.copyfile(downloaded, copy)
    return path
