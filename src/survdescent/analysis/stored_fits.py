"""A finished study's fits, read back from the store with the rows that they predict."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from survdescent.analysis.results import Results
from survdescent.core.curves import Curves
from survdescent.core.errors import InputError, Undefined, listing, nearest_hint
from survdescent.core.files import Archive
from survdescent.core.history import History
from survdescent.core.outcomes import Array
from survdescent.core.plugins import look_in
from survdescent.core.recipe import Recipe
from survdescent.core.registry import VARIANTS
from survdescent.core.sample import Sample
from survdescent.core.store import RESULTS
from survdescent.data.cohort import Cohort
from survdescent.data.encoding import Encoder
from survdescent.data.storage import read_stored_cohort
from survdescent.estimators.stored_curves import BaselineCurves
from survdescent.evaluation.member import TrainedMember, yardsticks_of
from survdescent.evaluation.variants import variants_named


@dataclass(frozen=True)
class SeedRows:
    """One seed's rows of a cohort. `cohort` is in the sample's order, and has its `source_rows`."""

    cohort: Cohort
    sample: Sample
    encoder: Encoder


@dataclass(frozen=True)
class StoredFit:
    """A baseline, or one variant of one network. `curves` are for consecutive runs of the sample's rows."""

    cell: str
    rows: SeedRows
    member: int
    variant: str
    curves: list[Curves]
    recipe: Recipe | None = None
    weights: dict[str, Array] | None = None  # where they were kept, and the variant repairs nothing
    is_repaired: bool = False

    @property
    def labels(self) -> dict[str, Any]:
        return {"seed": self.rows.sample.seed, "member": self.member, "variant": self.variant}


class StoredStudy:
    """`directory` is the folder that the workflow ran in. `left_out` says why some fits have no curves."""

    def __init__(self, directory: Path, study: str) -> None:
        self.directory, self.results = directory, _results_of(directory, study)
        self.blocks: list[dict[str, Any]] = self.results.provenance["blocks"]
        self.left_out: set[str] = set()
        for block, kind in product(self.blocks, ("cohorts", "samples", "fits")):
            if not (directory / block[kind]).is_file():
                target = study if kind == "fits" else block[kind]
                raise InputError(
                    f"{directory / block[kind]} is gone. `survdescent run {target}` makes it again."
                )
        for source, folder in self.results.provenance["plugins"].items():
            look_in(directory / folder, source)

    def first_rows(self) -> list[SeedRows]:
        """Of each dataset, for seed 0."""
        first = {block["dataset"]: block for block in self.blocks if block["seeds"][0] == 0}
        return [self._rows(block, 0) for block in first.values()]

    def fits(self) -> Iterator[StoredFit]:
        for block in self.blocks:
            with Archive(self.directory / block["fits"], block.get("section")) as archive:
                read = self._networks if "recipe" in archive.header else self._baseline
                for seed in range(*block["seeds"]):
                    yield from read(block["cell"], archive, self._rows(block, seed))

    def _baseline(self, cell: str, archive: Archive, rows: SeedRows) -> Iterator[StoredFit]:
        fitted = BaselineCurves.read(archive, rows.sample.seed)
        if fitted.curves is None:
            self.left_out.add(f"{fitted.note}, so it has no rows.")
        else:
            yield StoredFit(cell, rows, 0, "final", [fitted.curves])

    def _networks(self, cell: str, archive: Archive, rows: SeedRows) -> Iterator[StoredFit]:
        recipe = Recipe.from_json(archive.header["recipe"])
        asked = ("final", *self.results.settings["variants"])
        variants = variants_named([name for name in VARIANTS if name in asked], recipe.plateaus)
        yardsticks = yardsticks_of(rows.sample)
        for header in (header for header in archive.header["members"] if header["seed"] == rows.sample.seed):
            history = History.read(archive, header)
            member = TrainedMember(recipe, history, rows.sample, yardsticks)
            for variant, choose in variants.items():
                try:
                    prediction = choose(member)
                except Undefined as reason:
                    self.left_out.add(f"A network has no {variant} rows where {reason}.")
                    continue
                if prediction is not None:
                    curves, epoch = list(prediction.curves.values()), prediction.epoch
                    weights = None if epoch is None else history.weights.get(epoch)
                    is_repaired = epoch is None
                    yield StoredFit(cell, rows, history.index, variant, curves, recipe, weights, is_repaired)

    def _rows(self, block: dict[str, Any], seed: int) -> SeedRows:
        with Archive(self.directory / block["cohorts"]) as archive:
            cohort = read_stored_cohort(archive, seed)
        if cohort.source_rows is None:
            cohort = replace(cohort, source_rows=np.arange(len(cohort.outcomes)))
        with Archive(self.directory / block["samples"]) as archive:
            encoder = Encoder.from_json(archive.header["encoders"][str(seed)])
            return SeedRows(cohort.take(archive[f"rows/{seed}"]), Sample.read(archive, seed), encoder)


def _results_of(directory: Path, study: str) -> Results:
    studies = [path.parent.name for path in sorted(directory.glob(f"{RESULTS}/*/provenance.json"))]
    if study not in studies:
        found = f" It has {listing(studies)}.{nearest_hint(study, studies)}" if studies else ""
        raise InputError(f"{directory / RESULTS} has no finished study {study!r}.{found}")
    folder = directory / RESULTS / study
    if (folder / "answer.json").exists():
        raise InputError(f"{study} is an audit. Its model is saved already, for `survdescent predict`.")
    results = Results(folder)
    if "blocks" not in results.provenance:
        raise InputError(f"{study} is from version 0.1, which did not record its files. Run it again first.")
    return results
