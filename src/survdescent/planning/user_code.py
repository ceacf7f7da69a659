"""The files of a user's plug-in. Jobs import a copy of exactly the files that are hashed."""

import ast
import hashlib
import os
import site
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from survdescent.core.errors import InputError
from survdescent.core.plugins import get_search_path, look_in, model_class, source_of
from survdescent.core.store import RESULTS
from survdescent.planning.code_hash import compute_hash, hash_imported_code


@dataclass(frozen=True)
class UserCode:
    source: str  # the file or module, as the study names it
    directory: Path
    files: dict[str, bytes]  # by path relative to `directory`
    key: str  # the hash of `files`, of helpers and data files elsewhere, and of our modules that they import


def find_user_code(model: str, directories: Sequence[Path]) -> UserCode:
    """Import `model`, so that an error is reported before any job. A file is searched in `directories`."""
    source = source_of(model)
    if source.endswith(".py"):
        path = find_file(f"models: {model!r}", source, directories)
        if "." in path.stem:
            raise InputError(f"models: {model!r}: Python cannot import a file with a second dot in its name.")
        name = path.stem
        directory = path.parent
    else:
        name = source.partition(".")[0]
        directory = _find_import_directory(name)
    is_installed = name == "survdescent" or str(directory) in site.getsitepackages()
    if not is_installed:
        look_in(directory, source)
    declared_files = getattr(model_class(model), "data_files", ())
    if isinstance(declared_files, str):
        raise InputError(f"models: {model!r}: data_files = {declared_files!r} must be a list of paths.")
    paths = _list_module_files(name, directory) if is_installed else _follow_imports(name, source)
    paths += [
        find_file(f"models: {model!r}: data_files: {file}", file, [directory]) for file in declared_files
    ]
    contents = {path: path.read_bytes() for path in paths}
    names = {path: os.path.relpath(path, directory) for path in paths}
    checksums = [(names[path], hashlib.sha256(contents[path]).hexdigest()) for path in contents]
    files = {name: contents[path] for path, name in names.items() if not name.startswith("../")}
    sources = [content for path, content in contents.items() if path.suffix == ".py"]
    sources += [f"import {source}".encode()] if name == "survdescent" else []
    return UserCode(source, directory, files, compute_hash(sorted(checksums), hash_imported_code(sources)))


def find_file(setting: str, path: str, directories: Sequence[Path]) -> Path:
    candidates = list(dict.fromkeys((parent / Path(path).expanduser()).absolute() for parent in directories))
    for candidate in candidates:
        if candidate.is_file():
            return candidate
    raise InputError(f"{setting}: no such file. Looked for {' and '.join(map(str, candidates))}.")


def _find_import_directory(package: str) -> Path:
    """For a package that does not exist, any directory will do: importing it reports the error."""
    spec = find_spec(package)
    locations = [*(spec.submodule_search_locations or ()), spec.origin] if spec else ["."]
    return Path(str(locations[0])).absolute().parent


def _follow_imports(name: str, source: str) -> list[Path]:
    """The whole of each local module or package that the plug-in imports, at any depth or time."""
    search_path, names = get_search_path(source)
    pending = [name, *names]
    paths: dict[str, list[Path]] = {}
    while pending:
        if (name := pending.pop()) not in paths:
            paths[name] = [path for directory in search_path for path in _list_module_files(name, directory)]
            pending += [imported for path in paths[name] for imported in _list_imported_packages(path)]
    return [path for module_paths in paths.values() for path in module_paths]


def _list_imported_packages(path: Path) -> Iterator[str]:
    try:
        tree = ast.parse(path.read_bytes() if path.suffix == ".py" else "")
    except SyntaxError:  # Such a file cannot be imported, and so imports nothing.
        return
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=aliases):
                yield from (alias.name.partition(".")[0] for alias in aliases)
            case (
                ast.ImportFrom(module=str(name), level=0)
                | ast.Call(
                    func=ast.Name(id="import_module" | "__import__") | ast.Attribute(attr="import_module"),
                    args=[ast.Constant(value=str(name)), *_],
                )
            ):
                yield name.partition(".")[0]


def _list_module_files(name: str, directory: Path) -> list[Path]:
    """A package includes its data files, but not the outputs of a run that is started inside it."""
    if name in ("survdescent", ""):
        return []
    outputs = {Path(output).resolve() for output in (RESULTS, "logs")}
    paths = [
        path
        for path in (directory / f"{name}.py", *sorted((directory / name).rglob("*")))
        if path.is_file()
        and outputs.isdisjoint(path.parents)
        and not any(part.startswith((".", "__pycache__")) for part in path.relative_to(directory).parts)
    ]
    return paths if any(path.suffix == ".py" for path in paths) else []
