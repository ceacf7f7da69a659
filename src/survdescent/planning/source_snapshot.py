"""The code that jobs run: a copy that any environment can import, and that later edits do not affect."""

import hashlib
import shutil
import uuid
from collections.abc import Iterable
from pathlib import Path

from survdescent.core.files import whole_file
from survdescent.planning.code_hash import compute_hash, read_package_files
from survdescent.planning.user_code import UserCode


def write_source_snapshot(parent: Path, user_code: Iterable[UserCode]) -> tuple[Path, dict[str, str]]:
    """Return the directory for PYTHONPATH, and each plug-in's own directory by its source."""
    contents = {f"survdescent/{name}": content for name, content in read_package_files().items()}
    subdirectories = {}
    for code in user_code:
        subdirectory = f"plugins/{compute_hash(code.source)}"
        subdirectories[code.source] = subdirectory
        contents |= {f"{subdirectory}/{name}": content for name, content in code.files.items()}
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}
    directory = parent / compute_hash(checksums)
    if not directory.exists():
        temporary = directory.with_suffix(f".{uuid.uuid4().hex}")
        for name, content in contents.items():
            with whole_file(temporary / name, durable=False) as path:
                path.write_bytes(content)
        try:
            temporary.rename(directory)
        except OSError:  # Another process has written the same snapshot.
            shutil.rmtree(temporary)
    return directory, {source: str(directory / name) for source, name in subdirectories.items()}
