"""Value types that several settings share."""

import re
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field
from pydantic_core import core_schema

from survdescent.core.errors import nearest_hint


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


def one_of(known: Iterable[str], name: str) -> str:
    if name not in known:
        raise ValueError(f"must be one of {', '.join(known)}.{nearest_hint(name, known)}")
    return name


class OneOf:
    """Marks a string that must name an entry of a registry, or else match `or_pattern`."""

    def __init__(self, known: Iterable[str], or_pattern: str = "") -> None:
        self.known, self.pattern = known, or_pattern

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return core_schema.no_info_after_validator_function(self._checked, handler(source))

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> dict[str, Any]:
        listed = {"enum": list(self.known)}
        return {"anyOf": [listed, {"type": "string", "pattern": self.pattern}]} if self.pattern else listed

    def _checked(self, name: str) -> str:
        if self.pattern and name.endswith(".py"):
            raise ValueError(f"must also name the class, as in {name}:MyLoss")
        return name if self.pattern and re.match(self.pattern, name) else one_of(self.known, name)


def _as_text(value: Any) -> Any:
    """YAML reads a column called 2020 as a number, and an event value `true` as a boolean."""
    return str(value) if isinstance(value, bool | int | float) else value


def _safe_name(name: str) -> str:
    if not (name.isascii() and name[:1].isalpha() and name.replace("_", "").replace("-", "").isalnum()):
        raise ValueError("must start with a letter and hold only letters, digits, _ and -")
    return name


def _not_boolean(value: Any) -> Any:
    """YAML reads `yes` as true, which would pass for 1."""
    if isinstance(value, bool):
        raise ValueError("must be a valid integer")
    return value


WHOLE = BeforeValidator(_not_boolean)
MAX_COUNT = 10**9  # cost estimates multiply counts as floats
Count = Annotated[int, Field(ge=1, le=MAX_COUNT), WHOLE]
CountOrZero = Annotated[int, Field(ge=0, le=MAX_COUNT), WHOLE]
Positive = Annotated[float, Field(gt=0)]
NotNegative = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, lt=1)]
Written = Annotated[str, BeforeValidator(_as_text)]
Name = Annotated[str, Field(max_length=60), AfterValidator(_safe_name)]  # becomes part of a path
