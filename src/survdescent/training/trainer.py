"""The trainer: runs a stack to its end, and records each member's history on the way."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np
import torch

from survdescent.core.files import Archive
from survdescent.core.history import History
from survdescent.core.outcomes import Array
from survdescent.training.members import Member
from survdescent.training.observation import Observation
from survdescent.training.stack import Stack
from survdescent.training.stopping import Watch

_CURVE_POINTS = 30
_STOP = ""  # the stopping rule's key among the named plateaus


def log_spaced(epochs: int, count: int) -> set[int]:
    """At most `count` epochs, dense at the start and ending with the last."""
    return set(np.geomspace(epochs, 1, count).round().astype(int).tolist())


class Trainer:
    """Call `advance` until `done`. A member that stops or diverges trains no further."""

    def __init__(self, members: list[Member], device: torch.device) -> None:
        self.recipe = recipe = members[0].recipe
        self.epoch = 0
        self.stack: Stack | None = Stack(members, device)
        self.histories = {m.key: History(m.sample.seed, m.index, m.architecture.parameters) for m in members}
        self._rules = recipe.plateaus | ({_STOP: recipe.stop} if recipe.stop else {})
        self._watches = {member.key: {name: Watch() for name in self._rules} for member in members}
        self._kept_epochs = log_spaced(recipe.epochs, recipe.kept_epochs)
        self._curve_epochs = self._kept_epochs | log_spaced(recipe.epochs, _CURVE_POINTS)

    @property
    def done(self) -> bool:
        return self.stack is None

    @property
    def active_count(self) -> int:
        return len(self.stack.members) if self.stack else 0

    def advance(self) -> None:
        stack = self.stack
        assert stack is not None
        stack.run_epoch()
        self.epoch += 1
        if self.epoch in self._curve_epochs or any(self.epoch % r.every == 0 for r in self._rules.values()):
            observation = Observation(stack)
            self._keep(stack, [p for p in range(len(stack.members)) if self._record(stack, observation, p)])

    def _record(self, stack: Stack, observation: Observation, index: int) -> bool:
        """Note what this epoch shows of one member, and say whether it trains on."""
        epoch = self.epoch
        key = stack.members[index].key
        history = self.histories[key]
        finite_epochs = observation.finite_epochs[index]
        if finite_epochs < epoch or not math.isfinite(observation.loss("train")[index]):
            history.failed_epoch = min(finite_epochs + 1, epoch)
            return False
        reached = self._find_reached_plateaus(key, observation, index)
        history.plateau_epochs |= {name: epoch for name in reached if name != _STOP}
        if reached or epoch in self._curve_epochs:
            history.curve.append({"epoch": epoch, **observation.curve_point(index)})
        if reached or epoch in self._kept_epochs:
            history.outputs[epoch] = observation.outputs(index)
            if self.recipe.keep_weights:
                history.weights[epoch] = observation.weights(index)
        return epoch < self.recipe.epochs and _STOP not in reached

    def _find_reached_plateaus(self, member: str, observation: Observation, index: int) -> list[str]:
        watches = self._watches[member]
        reached = []
        for name, watch in list(watches.items()):
            rule = self._rules[name]
            if self.epoch % rule.every == 0 and watch.reached(
                rule, self.epoch, observation.loss(rule.monitor)[index]
            ):
                reached.append(name)
                del watches[name]
        return reached

    def _keep(self, stack: Stack, indices: list[int]) -> None:
        self.stack = stack.retain_members(indices) if indices else None

    def snapshot(self) -> tuple[dict[str, Any], Iterator[tuple[str, Array]]]:
        """The header and arrays of an archive from which `resume` goes on, bit for bit."""
        header = {
            "epoch": self.epoch,
            "members": {key: history.header() for key, history in self.histories.items()},
            "training": [member.key for member in self.stack.members] if self.stack else [],
            "watches": {m: {k: asdict(w) for k, w in named.items()} for m, named in self._watches.items()},
        }
        return header, self._arrays()

    def _arrays(self) -> Iterator[tuple[str, Array]]:
        for key, history in self.histories.items():
            yield from ((f"{key}/{name}", array) for name, array in history.arrays())
        if self.stack is not None:
            yield from (
                (f"state/{name}", view.cpu().numpy()) for name, view in self.stack.get_state().items()
            )

    def resume(self, archive: Archive) -> None:
        assert self.stack is not None
        header = archive.header
        state = {name: torch.from_numpy(values) for name, values in archive.under("state/").items()}
        self.histories = {key: read_snapshot_history(archive, key) for key in header["members"]}
        self.epoch = header["epoch"]
        self._watches = {
            m: {k: Watch(**w) for k, w in named.items()} for m, named in header["watches"].items()
        }
        members = self.stack.members
        self._keep(self.stack, [p for p, member in enumerate(members) if member.key in header["training"]])
        if self.stack is not None:
            self.stack.restore(state)


def read_snapshot_history(archive: Archive, key: str) -> History:
    """One member's history, from an archive of `Trainer.snapshot`."""
    return History.read(archive, archive.header["members"][key], f"{key}/")


def train(members: list[Member], device: torch.device) -> list[History]:
    """Train one stack from start to end."""
    trainer = Trainer(members, device)
    while not trainer.done:
        trainer.advance()
    return list(trainer.histories.values())
