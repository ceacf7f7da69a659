"""A survival loss by its name in a study: one of ours, `file.py:Class` or `module:Class`."""

import inspect
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from survdescent.core.errors import InputError
from survdescent.core.registry import MODELS, Entry

_BASE = Entry("models.base:SurvivalModel")


@dataclass
class _ImportScope:
    """One plug-in's entries of `sys.path` and `sys.modules`, so that each has its own `helpers` module."""

    search_path: list[str]
    modules: dict[str, ModuleType] = field(default_factory=dict)  # held here while the scope is inactive
    imported_names: list[str] = field(default_factory=list)  # the local modules that importing it loaded
    outer_modules: set[str] = field(default_factory=set)

    def activate(self) -> None:
        self.outer_modules = set(sys.modules)
        sys.path[:0] = self.search_path
        sys.modules.update(self.modules)

    def deactivate(self) -> None:
        names = self.list_local_names()
        self.modules = {n: sys.modules.pop(n) for n in list(sys.modules) if n.partition(".")[0] in names}
        for directory in filter(sys.path.__contains__, self.search_path):
            sys.path.remove(directory)

    def list_local_names(self) -> list[str]:
        """The loaded top-level modules and packages that are in `search_path`."""
        directories = set(map(Path, self.search_path))
        names = []
        for name in sys.modules.keys() - self.outer_modules:
            spec = None if "." in name else getattr(sys.modules[name], "__spec__", None)
            locations = (spec.submodule_search_locations or [spec.origin or "/"]) if spec else []
            if any(Path(location).parent in directories for location in locations):
                names.append(name)
        return names


# Where a run found each file or module. A file that is not listed is looked for in the working directory.
_DIRECTORIES: dict[str, Path] = {}
_active_scope = _ImportScope([])


def is_plugin(name: str) -> bool:
    return ":" in name


def model_label(name: str) -> str:
    return MODELS[name].label if name in MODELS else name.rpartition(":")[2]


def source_of(name: str) -> str:
    """The file or module of a plug-in."""
    return name.rpartition(":")[0]


def look_in(directory: Path, source: str) -> None:
    """Import this file or module from `directory` from now on."""
    _DIRECTORIES[source] = directory.absolute()


def get_search_path(source: str) -> tuple[list[Path], list[str]]:
    """The directories of an imported plug-in's local modules, and the names of those that it loaded."""
    scope = _get_scope(source, _DIRECTORIES[source])
    return list(map(Path, scope.search_path)), scope.imported_names


def model_class(name: str) -> Any:
    if name in MODELS:
        return MODELS[name].load()
    source = source_of(name)
    directory = _DIRECTORIES.get(source, Path(source).absolute().parent if source.endswith(".py") else None)
    # The scope stays active, since the class's methods may import too.
    _activate_scope(_get_scope(source, directory))
    try:
        found = getattr(_import_plugin(source, directory), name.rpartition(":")[2])
    except Exception as error:  # A user's code can raise anything.
        raise InputError(f"The model {name!r} does not import: {type(error).__name__}: {error}") from error
    return checked_model_class(found, name)


def model_options(name: str, settings: Iterable[str]) -> list[str]:
    """Which of a study's `settings` the model takes. A plug-in takes those that its constructor names."""
    if name in MODELS:
        return list(MODELS[name].options)
    named: set[str] = set()
    for kind in (kind for kind in model_class(name).__mro__ if "__init__" in vars(kind)):
        parameters = inspect.signature(kind.__init__).parameters
        named |= set(parameters)
        if all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters.values()):
            break
    return [setting for setting in settings if setting in named]


def checked_model_class(found: Any, name: str) -> Any:
    if not (isinstance(found, type) and issubclass(found, _BASE.load())):
        raise InputError(f"The model {name!r} is not a subclass of survdescent.models.base.SurvivalModel.")
    if missing := sorted(getattr(found, "__abstractmethods__", ())):
        raise InputError(
            f"The model {name!r} lacks methods that a SurvivalModel needs: {', '.join(missing)}."
        )
    return found


@cache
def _get_scope(source: str, directory: Path | None) -> _ImportScope:
    return _ImportScope([str(directory)] if directory else [])


def _activate_scope(scope: _ImportScope) -> None:
    global _active_scope
    if scope is not _active_scope:
        _active_scope.deactivate()
        _BASE.load()  # Import torch while no user's file can shadow a module that it needs.
        scope.activate()
        _active_scope = scope


@cache
def _import_plugin(source: str, directory: Path | None) -> ModuleType:
    """Like a script, a file may import the modules beside it, and may extend `sys.path`."""
    outer_path = list(sys.path)
    if directory and source.endswith(".py"):
        path = directory / Path(source).name
        spec = spec_from_file_location(f"{path.stem}_plugin", path)
        assert spec is not None
        assert spec.loader is not None
        module = module_from_spec(spec)
        sys.modules[spec.name] = module
        spec.loader.exec_module(module)
    else:
        module = import_module(source)
    scope = _get_scope(source, directory)
    scope.search_path += [
        p for p in sys.path if p not in outer_path and not Path(p).is_relative_to(sys.prefix)
    ]
    scope.imported_names = scope.list_local_names()
    return module
