"""An audit's final model as its files and its description, so that the report need not load it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from survdescent.core.files import Archive, write_archive


@dataclass(frozen=True)
class Described:
    """`tables` has `effects` and `hazard_ratios`, and `tests` where an unshrunken Cox model can be fitted.

    `parameters` and `chi_squared` are that model's. If a Cox model is saved, there are also `baseline`,
    `filled_in` and, unless `hazard_ratios` are its own, `saved_hazard_ratios`.
    """

    label: str
    notes: list[str]
    origin: float
    files: dict[str, bytes]
    tables: dict[str, pd.DataFrame]
    equation: str = ""
    ratios_are_its_own: bool = False
    parameters: int = 0
    chi_squared: float | None = None

    def write(self, path: Path, **header: Any) -> None:
        tables = {name: table.to_dict("list") for name, table in self.tables.items()}
        files = ((name, np.frombuffer(content, np.uint8)) for name, content in self.files.items())
        write_archive(path, header | {"described": vars(self) | {"files": {}, "tables": tables}}, files)

    @classmethod
    def read(cls, archive: Archive) -> Self:
        stored = archive.header["described"]
        files = {name: content.tobytes() for name, content in archive.under("").items()}
        tables = {name: pd.DataFrame(columns) for name, columns in stored["tables"].items()}
        return cls(**stored | {"files": files, "tables": tables})
