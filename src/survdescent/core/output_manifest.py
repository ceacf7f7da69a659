"""The list of files that runs wrote in a study's directory, so that no run replaces a user's file."""

import json
from collections.abc import Iterable
from pathlib import Path

from survdescent.core.errors import InputError, listing
from survdescent.core.files import write_text
from survdescent.core.store import RESULTS

_LEDGER = ".written"


def claim_outputs(outputs: Iterable[str]) -> None:
    """Refuse to replace a file in a study's folder that no run wrote. The folder keeps a list of ours."""
    by_folder: dict[Path, set[str]] = {}
    for output in (output for output in outputs if output.startswith(f"{RESULTS}/")):
        _, study, *rest = Path(output).parts
        if not study.startswith("_") and not output.endswith(".stamp"):
            by_folder.setdefault(Path(RESULTS, study), set()).add("/".join(rest))
    written = {folder: _written(folder, names) for folder, names in by_folder.items()}
    paths = [folder / name for folder, names in by_folder.items() for name in sorted(names - written[folder])]
    if theirs := [str(path) for path in paths if path.exists()]:
        raise InputError(
            f"This run would replace {listing(theirs)}, which survdescent did not write. "
            "Move them away, or give the study another name."
        )
    for folder, names in by_folder.items():
        if names - written[folder] or not (folder / _LEDGER).exists():
            write_text(folder / _LEDGER, "".join(f"{name}\n" for name in sorted(names | written[folder])))


def _written(folder: Path, planned: set[str]) -> set[str]:
    if (folder / _LEDGER).exists():
        return set((folder / _LEDGER).read_text("utf-8").splitlines())
    # Version 0.1 kept no list, and a copy may have left it behind. The provenance shows whose folder it is.
    try:
        return (
            planned
            if {"format", "study"} <= set(json.loads((folder / "provenance.json").read_bytes()))
            else set()
        )
    except (FileNotFoundError, ValueError, TypeError):
        return set()
