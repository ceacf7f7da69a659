"""Score networks or baselines from their stored outputs, for one block of seeds."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from survdescent.core.files import Archive, whole_file
from survdescent.core.history import History
from survdescent.core.recipe import Plateau, Recipe
from survdescent.core.registry import CORE_METRICS
from survdescent.core.sample import Sample
from survdescent.estimators.stored_curves import BaselineCurves
from survdescent.evaluation.details import Row
from survdescent.evaluation.guards import is_constant
from survdescent.evaluation.member import Prediction, TrainedMember, yardsticks_of
from survdescent.evaluation.scoring import Scoring
from survdescent.evaluation.yardstick import Yardstick


def run(
    output: Path,
    fits: list[str],
    samples: str,
    cells: list[list[dict[str, Any]]],
    seeds: list[int],
    dataset: str,
    scoring: dict[str, list[str]],
) -> None:
    """`cells` has, for each archive in `fits`, the name, precision and section of each of its cells."""
    frames = []
    for path, archive_cells in zip(fits, cells, strict=True):
        for cell in archive_cells:
            with Archive(Path(path), cell.get("section")) as archive:
                score = _networks if "recipe" in archive.header else _baselines
                frame = pd.DataFrame(score(Scoring(**scoring), archive, samples, seeds))
                metadata = {key: archive.header.get(key) for key in ("arithmetic", "device", "versions")}
            # One training can stand for two values of `precision`, so the archive does not determine it.
            for key, value in (metadata | {"dataset": dataset, "precision": cell.get("precision")}).items():
                frame[key] = pd.Series(value, frame.index, dtype=object).where(frame["table"] == "members")
            frames.append(frame.assign(cell=cell["cell"]).dropna(axis=1, how="all"))
            logging.info("%s: %d rows of scores", cell["cell"], len(frame))
    with whole_file(output) as path_to_write:
        pd.concat(frames, ignore_index=True).to_parquet(path_to_write, write_page_checksum=True)


@lru_cache(maxsize=1)
def _sample(path: str, seed: int) -> tuple[Sample, dict[str, Yardstick]]:
    with Archive(Path(path)) as archive:
        sample = Sample.read(archive, seed)
    return sample, yardsticks_of(sample)


def _networks(scoring: Scoring, archive: Archive, samples: str, seeds: list[int]) -> Iterator[Row]:
    recipe = Recipe.from_json(archive.header["recipe"])
    for header in sorted(archive.header["members"], key=lambda header: (header["seed"], header["index"])):
        if header["seed"] in seeds:
            history = History.read(archive, header)
            member = TrainedMember(recipe, history, *_sample(samples, history.seed))
            facts = _sample_facts(member.sample) | _settings(recipe) | _member_facts(member)
            for row in (facts, *scoring.of_member(member, recipe.plateaus)):
                yield row | {"seed": history.seed, "member": history.index}


def _baselines(scoring: Scoring, archive: Archive, samples: str, seeds: list[int]) -> Iterator[Row]:
    for seed in seeds:
        fitted, (sample, yardsticks) = BaselineCurves.read(archive, seed), _sample(samples, seed)
        facts = _sample_facts(sample) | {"model": archive.header["baseline"], "note": fitted.note}
        if fitted.curves is None:
            left_out = {"table": "metrics", "variant": "final", "split": "test", "reason": fitted.note}
            scores: Iterable[Row] = (left_out | {"metric": metric} for metric in CORE_METRICS)
        else:
            curves = {split: fitted.curves.take(sample.rows(split)) for split in yardsticks}
            scores = scoring.of_baseline(Prediction(curves), yardsticks)
        for row in (facts, *scores):
            yield row | {"seed": seed, "member": 0}


def _sample_facts(sample: Sample) -> Row:
    return {
        "table": "members",
        "inputs": sample.x.shape[1],
        "train_rows": sample.sizes[0],
        "train_events": sample.outcomes_of("train").events,
        "train_competing": sample.outcomes_of("train").competing_events,
        "test_rows": sample.sizes[2],
    }


def _member_facts(member: TrainedMember) -> Row:
    history = member.history
    failed = history.failed_epoch is not None
    return {
        "parameters": history.parameters,
        "threshold_bound": member.model.threshold_bound(),
        "failed_epoch": history.failed_epoch,
        "constant": float(
            not failed and all(map(is_constant, np.transpose(member.outputs(history.last_epoch, "train"))))
        ),
    }


def _settings(recipe: Recipe) -> Row:
    """The recipe as one flat row."""
    settings = asdict(recipe) | recipe.options
    del settings["options"]
    plateaus = [f"{name}: {_described(rule)}" for name, rule in recipe.plateaus.items()]
    return settings | {"stop": _described(recipe.stop), "plateaus": "; ".join(plateaus) or "none"}


def _described(rule: Plateau | None) -> str:
    return "none" if rule is None else f"{rule.monitor} loss, {rule.min_delta:g} in {rule.patience} epochs"
