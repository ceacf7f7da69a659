"""Load a user's YAML, within limits on its depth and on its size once aliases are expanded."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from survdescent.core.errors import InputError

MAX_DEPTH = 32
MAX_EXPANDED_SIZE = 2_000_000  # one for each node, and one for each character


def load_yaml_file(path: Path) -> Any:
    try:
        raw = path.read_bytes()
        _check_events(str(path), raw)
        return yaml.safe_load(raw)
    except OSError as error:
        raise InputError(f"Could not read {path}: {error.strerror}.") from error
    except InputError:
        raise
    except (yaml.YAMLError, ValueError) as error:  # ValueError: an impossible date, or an oversized integer
        raise InputError(f"{path} is not valid YAML: {error}") from error


def check_loaded_size(source: str, values: Any) -> None:
    """Apply the same limits to values that another loader has built."""
    size = 0
    pending = [(values, 0)]
    while pending:
        value, depth = pending.pop()
        children = [*value, *value.values()] if isinstance(value, Mapping) else value
        if isinstance(children, list | tuple):
            size += len(children)
            pending += [(child, depth + 1) for child in children]
        elif isinstance(value, str | bytes):
            size += len(value)
        _check_limits(source, depth, size)


def _check_events(source: str, raw: bytes) -> None:
    """Measure the parser's events, since building the values recurses, and expands merge keys."""
    size = 0
    anchored: dict[str | None, tuple[int, int]] = {}  # by anchor: expanded size and height
    open_nodes: list[tuple[str | None, int]] = []  # each with its anchor, and the size at its start
    heights = [0]  # of the document and of each open node, so far
    for event in yaml.parse(raw, yaml.SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, size))
            heights.append(0)
            anchored[event.anchor] = (1, MAX_DEPTH + 1)  # an alias to an open node is a cycle
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start_size = open_nodes.pop()
            height = heights.pop() + 1
            anchored[anchor] = (size - start_size, height)
            heights[-1] = max(heights[-1], height)
        elif isinstance(event, yaml.ScalarEvent):
            anchored[event.anchor] = (1 + len(event.value), 0)
            size += 1 + len(event.value)
        elif isinstance(event, yaml.AliasEvent):
            alias_size, height = anchored.get(event.anchor, (0, 0))  # the loader reports an undefined one
            size += alias_size
            heights[-1] = max(heights[-1], height)
        _check_limits(source, len(open_nodes) + heights[-1], size)


def _check_limits(source: str, depth: int, size: int) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"{source} nests more than {MAX_DEPTH} levels deep, which is the limit.")
    if size > MAX_EXPANDED_SIZE:
        raise InputError(
            f"{source} has more than {MAX_EXPANDED_SIZE:,} characters once its aliases are expanded, which "
            "is the limit. Remove the nested aliases."
        )
