"""Training a block of members so that a killed job goes on where it was."""

import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

import torch

from survdescent.core.errors import InputError
from survdescent.core.files import Archive, write_archive
from survdescent.core.outcomes import Array
from survdescent.training.members import Member, form_stacks
from survdescent.training.trainer import Trainer, read_snapshot_history

# Told the member-epochs behind us, and how many of those this process ran itself.
OnProgress = Callable[[int, int], None]


class Block:
    """Trains stacks in turn, each with a checkpoint file in a folder beside `output`.

    `identity` names the settings, data and code. A checkpoint with another is never used.
    """

    def __init__(
        self, output: Path, identity: str, device: torch.device, interval: float, on_progress: OnProgress
    ) -> None:
        self.output, self.identity, self.device = output, identity, device
        self.interval, self.on_progress = interval, on_progress
        self.folder = output.with_suffix(".checkpoint")
        self._behind = self._ran = 0

    def train(self, cells: list[list[Member]], header: dict[str, Any]) -> None:
        """`cells` has the members of each recipe. With several, each is a section of the archive."""
        stacks = form_stacks(chain.from_iterable(cells), self.device)
        parts = [part for stack in stacks for part in self._train_or_halve(stack)]
        sections: list[dict[str, Any]] = [
            {"recipe": asdict(members[0].recipe), "members": []} for members in cells
        ]
        arrays = (
            (f"{index}/{name}" if len(cells) > 1 else name, array)
            for index, section in enumerate(sections)
            for name, array in _stream_arrays(parts, cells[index], section["members"])
        )
        header = header | {"identity": self.identity} | ({"sections": sections} if cells[1:] else sections[0])
        write_archive(self.output, header, arrays)
        shutil.rmtree(self.folder)

    def _train_or_halve(self, members: list[Member]) -> list[Path]:
        path = self.folder / f"{members[0].key}-{members[-1].key}.npz"
        too_large = path.with_suffix(".halved")
        if not too_large.exists():
            try:
                self._train_stack(members, path)
                return [path]
            except torch.OutOfMemoryError as error:
                if len(members) == 1:
                    raise InputError(
                        f"One network of this size does not fit in {self.device} memory."
                    ) from error
            print(f"A stack of {len(members)} ran out of memory: training it in two halves.", flush=True)
            self.folder.mkdir(parents=True, exist_ok=True)
            too_large.touch()
        half = len(members) // 2
        return self._train_or_halve(members[:half]) + self._train_or_halve(members[half:])

    def _train_stack(self, members: list[Member], path: Path) -> None:
        trainer = self._resumed(members, path)
        whole, saved_at = len(members) * trainer.recipe.epochs, time.monotonic()
        while not trainer.done:
            self._ran += trainer.active_count
            trainer.advance()
            left = trainer.active_count * (trainer.recipe.epochs - trainer.epoch)
            self.on_progress(self._behind + whole - left, self._ran)
            if trainer.done or time.monotonic() - saved_at >= self.interval:
                header, arrays = trainer.snapshot()
                write_archive(path, header | {"identity": self.identity}, arrays)
                saved_at = time.monotonic()
        self._behind += whole

    def _resumed(self, members: list[Member], path: Path) -> Trainer:
        trainer = Trainer(members, self.device)
        if not path.exists():
            return trainer
        try:
            with Archive(path) as archive:
                has_same_members = list(archive.header["members"]) == list(trainer.histories)
                if archive.header["identity"] == self.identity and has_same_members:
                    trainer.resume(archive)
                    print(f"Resuming {path} at epoch {trainer.epoch}.", flush=True)
                else:
                    print(f"{path} is from other settings or code: starting this stack again.", flush=True)
        except ValueError:  # from the archive, or from NumPy on a garbled array
            print(f"{path} is damaged: starting this stack again.", flush=True)
        return trainer


def _stream_arrays(
    parts: list[Path], members: list[Member], headers: list[dict[str, Any]]
) -> Iterator[tuple[str, Array]]:
    """The arrays of `members` in the finished stacks `parts`. Their headers are appended to `headers`."""
    keys = {member.key for member in members}
    for part in parts:
        with Archive(part) as archive:
            for key in filter(keys.__contains__, archive.header["members"]):
                history = read_snapshot_history(archive, key)
                headers.append(history.header())
                yield from history.arrays()
