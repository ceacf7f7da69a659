"""A baseline's curves for every row of a sample, as a study stores them. Reading needs NumPy alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

from survdescent.core import curves
from survdescent.core.competing import CompetingCurves
from survdescent.core.files import Archive
from survdescent.core.mixture import MixtureCurves
from survdescent.core.outcomes import Array
from survdescent.core.stored_values import Packer, Unpacker
from survdescent.core.truth import CompetingWeibullCurves
from survdescent.models.trend_readout import ClockedCurves

_KINDS = (
    *(curves.StepCurves, curves.GridCurves, curves.WeibullCurves, curves.IntervalCurves, curves.JointCurves),
    *(CompetingCurves, MixtureCurves, ClockedCurves, CompetingWeibullCurves),
)


@dataclass(frozen=True)
class BaselineCurves:
    """`curves` is None where the baseline cannot take the data, and `note` then says why."""

    curves: curves.Curves | None
    note: str = ""

    def packed(self, seed: int) -> tuple[dict[str, Any], Iterator[tuple[str, Array]]]:
        """Its entry in an archive's header, and its arrays."""
        packer = Packer()
        header = {"curves": packer.pack(self.curves), "note": self.note}
        return header, ((f"{seed}/{name}", values) for name, values in packer.arrays.items())

    @classmethod
    def read(cls, archive: Archive, seed: int) -> Self:
        header, unpacker = archive.header["seeds"][str(seed)], Unpacker(archive.under(f"{seed}/"), _KINDS)
        if "kind" in header:  # as version 0.1 wrote them: one array for each field
            return cls(unpacker.types[header["kind"]](**unpacker.arrays), header["note"])
        return cls(unpacker.unpack(header["curves"]), header["note"])
