"""Nested dataclasses as JSON and a flat set of arrays. Reading builds only the types that it is given."""

from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from survdescent.core.outcomes import Array


class Packer:
    """Collects in `arrays` those that it meets."""

    def __init__(self) -> None:
        self.arrays: dict[str, Array] = {}
        self._met: dict[int, tuple[str, Array]] = {}

    def pack(self, value: Any) -> Any:
        if is_dataclass(value):
            named = {field.name: getattr(value, field.name) for field in fields(value)}
            return {"type": type(value).__name__, "fields": self.pack_each(named)}
        if isinstance(value, np.ndarray):
            # Parts of a model share some arrays, such as its grid. Holding each keeps its identity its own.
            name, _ = self._met.setdefault(id(value), (str(len(self._met)), value))
            self.arrays[name] = np.ascontiguousarray(value)
            return {"array": name}
        if isinstance(value, dict):
            return {"mapping": self.pack_each(value)}
        if isinstance(value, list):
            return {"list": list(map(self.pack, value))}
        if isinstance(value, tuple | set):
            return list(map(self.pack, value))
        return value.item() if isinstance(value, np.generic) else value

    def pack_each(self, named: dict[str, Any]) -> dict[str, Any]:
        return {name: self.pack(value) for name, value in named.items()}


class Unpacker:
    def __init__(self, arrays: dict[str, Array], types: Iterable[type]) -> None:
        self.arrays, self.types = arrays, {kind.__name__: kind for kind in types}

    def unpack(self, packed: Any) -> Any:
        match packed:
            case {"type": name, "fields": named}:
                return self.types[name](**self.unpack_each(named))
            case {"array": name}:
                return self.arrays[name]
            case {"mapping": named}:
                return self.unpack_each(named)
            case {"list": parts}:
                return list(map(self.unpack, parts))
            case list(parts):
                return tuple(map(self.unpack, parts))
        return packed

    def unpack_each(self, named: dict[str, Any]) -> dict[str, Any]:
        return {name: self.unpack(packed) for name, packed in named.items()}
