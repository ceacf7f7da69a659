"""An audit's working folder: one command at a time, and no other audit replaced unasked."""

import fcntl
import json
import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import yaml

from survdescent.audit.own_files import set_aside
from survdescent.cli.terminal import tell
from survdescent.config.yaml_file import load_yaml_file
from survdescent.core.errors import InputError, listing
from survdescent.core.files import write_text

CONFIG = "audit.yaml"
# The same rows under another file name make the same audit.
_WHERE = ("path", "label")


def workflow_options(out: Path) -> list[str]:
    return ["--directory", str(out), "--configfile", str(out / CONFIG)]


def run_command(out: Path) -> str:
    return shlex.join(["survdescent", "run", *workflow_options(out)])


@contextmanager
def held(out: Path) -> Iterator[None]:
    """Make the folder, and keep other audits out of it. A folder that is in use is left as it is."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        handle = os.open(out, os.O_RDONLY)
    except OSError as error:
        raise InputError(f"Could not make the folder {out}: {error.strerror}.") from error
    try:
        with suppress(OSError):  # Some cluster file systems have no locks. Snakemake's own still holds.
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(
                    f"{out} is in use by another run. Wait for it, or give another --out."
                ) from None
        if any(out.glob(".snakemake/locks/*")):
            raise InputError(
                f"{out} is in use by another run, or one was killed. "
                f"If none is running: {run_command(out)} --unlock"
            )
        yield
    finally:
        os.close(handle)


def write_config(out: Path, config: dict[str, Any], results: Path, checksum: str, overwrite: bool) -> None:
    """`checksum` is that of the cohort's file. A config that is replaced is kept under another name."""
    path = out / CONFIG
    before, now = _settings_in(path), dict(_flat(config))
    if not overwrite and (other := _other_audit(before, now, results, checksum)):
        raise InputError(f"{out} holds {other}. Give another --out, or --overwrite to replace it.")
    if before != now:
        if before is not None:
            tell(f"The earlier {CONFIG} is kept as {set_aside(path).name}.")
        write_text(path, yaml.safe_dump(config, sort_keys=False))


def _other_audit(before: dict[str, Any] | None, now: dict[str, Any], results: Path, checksum: str) -> str:
    """What is in the folder, if it is not this very audit."""
    if before is None:
        return (
            "an audit's results"
            if any((results / n).exists() for n in ("report.html", "model/model.json"))
            else ""
        )
    keys = [key for key in {**now, **before} if before.get(key) != now.get(key)]
    if changed := [name for key in keys if (name := key.rpartition("/")[2]) not in _WHERE]:
        return f"an {CONFIG} with other settings ({listing(changed, 6)})"
    with suppress(OSError, ValueError):  # An audit that has not finished has no provenance.
        datasets = json.loads((results / "provenance.json").read_bytes())["datasets"]
        if checksum not in [dataset["checksum"] for dataset in datasets.values()]:
            return "an audit of a file with other contents"
    return ""


def _settings_in(path: Path) -> dict[str, Any] | None:
    if not path.exists():
        return None
    try:
        return dict(_flat(load_yaml_file(path)))
    except InputError:
        return {}


def _flat(settings: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Each setting that is not empty, by its path."""
    if isinstance(settings, dict):
        yield from (item for name, value in settings.items() for item in _flat(value, f"{key}/{name}"))
    elif settings not in (None, [], ""):
        yield key, settings
