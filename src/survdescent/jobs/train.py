"""Train one block of seeds for one cell, or for cells whose learning rates a study pools."""

import logging
from pathlib import Path
from typing import Any

from survdescent.core.files import Archive
from survdescent.core.recipe import Recipe
from survdescent.core.sample import Sample
from survdescent.jobs.provenance import loaded_versions
from survdescent.models.products import arithmetic
from survdescent.training.checkpoints import Block
from survdescent.training.device import describe, open_device
from survdescent.training.members import Member
from survdescent.training.progress import Progress


def run(
    output: Path,
    recipes: list[dict[str, Any]],
    samples: str,
    seeds: list[int],
    device: str,
    checkpoint_seconds: float,
) -> None:
    """`recipes` differ only in `learning_rate`."""
    with Archive(Path(samples)) as archive:
        splits = [Sample.read(archive, seed) for seed in seeds]
    cells = [
        [Member(recipe, split, index) for split in splits for index in range(recipe.ensemble)]
        for recipe in map(Recipe.from_json, recipes)
    ]
    recipe = cells[0][0].recipe
    name = f"{output.parent.name}/{output.stem}"
    progress = Progress(name, sum(map(len, cells)) * recipe.epochs, may_stop_early=recipe.stop is not None)
    with open_device(device) as torch_device:
        precision = arithmetic(recipe, torch_device)
        metadata = {"arithmetic": precision, "device": describe(torch_device), "versions": loaded_versions()}
        logging.info("%s: at most %d epochs on %s in %s", name, recipe.epochs, metadata["device"], precision)
        Block(output, f"{name} in {precision}", torch_device, checkpoint_seconds, progress).train(
            cells, metadata
        )
    _log_final_losses(output)


def _log_final_losses(path: Path) -> None:
    with Archive(path) as archive:
        sections = archive.header.get("sections", [archive.header])
    for section in sections:
        for member in section["members"]:
            label = "learning rate {learning_rate}, seed {seed}, member {index}".format(
                **section["recipe"], **member
            )
            if member["failed_epoch"] is None:
                logging.info(
                    "%s: %s",
                    label,
                    "{epoch} epochs, final loss {train_loss:.6g}".format(**member["curve"][-1]),
                )
            else:
                logging.info("%s: diverged at epoch %d", label, member["failed_epoch"])
