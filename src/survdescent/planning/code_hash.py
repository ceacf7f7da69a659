"""Hashes of settings and of code, so that a stored file's path changes whenever its content can."""

import ast
import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from survdescent.core.registry import BASELINES, METRICS, MODELS, VARIANTS, Entry

PACKAGE = Path(__file__).resolve().parents[1]

# These modules locate code, select a device, format messages or copy bytes, and determine no result.
# The registry entries that a job uses are hashed one by one, so that adding an entry invalidates nothing.
_UNHASHED_MODULES = {
    *("core.errors", "core.files", "core.plugins", "core.registry", "jobs.provenance"),
    *("training.cuda_check", "training.device", "training.progress"),
}


class _Module(NamedTuple):
    syntax_hash: str
    imports: set[str]
    strings: set[str]


def compute_hash(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


@cache
def read_package_files() -> dict[str, bytes]:
    """By relative path. Read once, so that the source snapshot holds exactly the code that was hashed."""
    paths = sorted(path for pattern in ("**/*.py", "**/templates/*") for path in PACKAGE.glob(pattern))
    return {path.relative_to(PACKAGE).as_posix(): path.read_bytes() for path in paths}


@cache
def hash_job_code(job: str, *entries: Entry, loads_estimators: bool = False) -> str:
    """Hash the syntax trees, without docstrings, of every module that `jobs.<job>` or `entries` import.

    An estimator loads other estimators and losses by registry name. With `loads_estimators`, a string
    literal that equals such a name therefore counts as an import.
    """
    return _hash_modules([f"jobs.{job}"], entries, loads_estimators)


def hash_imported_code(sources: Iterable[bytes]) -> str:
    """As `hash_job_code`, for the modules of this package that a user's `sources` import."""
    return _hash_modules([name for source in sources for name in _parse_module(source).imports])


def _hash_modules(names: list[str], entries: Sequence[Entry] = (), loads_estimators: bool = False) -> str:
    loadable = MODELS | BASELINES if loads_estimators else {}
    paths = {entry.path for entry in entries}
    pending = [*names, *(path.partition(":")[0] for path in paths)]
    hashes: dict[str, str] = {}
    while pending:
        name = pending.pop()
        if name in hashes or name in _UNHASHED_MODULES or not (module := _find_module(name)):
            continue
        hashes[name] = module.syntax_hash
        named_paths = {loadable[string].path for string in module.strings & loadable.keys()}
        paths |= named_paths
        pending += [name.rpartition(".")[0], *module.imports, *(p.partition(":")[0] for p in named_paths)]
    return compute_hash(hashes, [entry.path for entry in entries], sorted(paths))


def hash_report_code(job: str, *entries: Entry) -> str:
    """`hash_job_code`, plus the registry's labels and options. A job that writes a page adds templates."""
    labels = [
        {name: (entry.label, entry.options) for name, entry in table.items()}
        for table in (MODELS, BASELINES, VARIANTS, METRICS)
    ]
    files = read_package_files() if job in ("page", "audit_report") else {}
    templates = [content.decode() for name, content in files.items() if "/templates/" in name]
    return compute_hash(hash_job_code(job, *entries), labels, templates)


def _find_module(name: str) -> _Module | None:
    """None if `name`, which is relative to the package, is not a module."""
    files = read_package_files()
    stem = name.replace(".", "/")
    path = next((path for path in (f"{stem}.py", f"{stem}/__init__.py") if path in files), None)
    return _parse_module(files[path]) if path else None


@cache
def _parse_module(source: bytes) -> _Module:
    tokens: list[str] = []
    module = _Module("", set(), set())
    with suppress(SyntaxError):  # A user's package may hold a file that cannot be imported.
        _serialize(ast.parse(source), tokens, module)
    return module._replace(syntax_hash=hashlib.sha256(" ".join(tokens).encode()).hexdigest())


def _serialize(node: ast.AST, tokens: list[str], module: _Module) -> None:
    """Append to `tokens`, and collect `module`'s imports and strings.

    `ast.dump` differs between Python versions, which would prevent two hosts from sharing results.
    """
    match node:
        case ast.Constant(value=value):
            tokens.append(ascii(value))
            if isinstance(value, str):
                module.strings.add(value)
            return
        case ast.Expr(value=ast.Constant()) | ast.If(test=ast.Name(id="TYPE_CHECKING"), orelse=[]):
            return
        case ast.Import() | ast.ImportFrom():
            module.imports.update(name.removeprefix("survdescent.") for name in _get_imported_names(node))
    tokens.append(type(node).__name__)
    for field in node._fields:
        if field != "ctx" and (content := getattr(node, field)):
            tokens.append(field)
            for child in content if isinstance(content, list) else [content]:
                if isinstance(child, ast.AST):
                    _serialize(child, tokens, module)
                else:
                    tokens.append(repr(child))
    tokens.append(";")


def _get_imported_names(node: ast.Import | ast.ImportFrom) -> Iterator[str]:
    prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
    for name in (prefix + alias.name for alias in node.names):
        if name.startswith("survdescent."):
            yield from (name, name.rpartition(".")[0])
