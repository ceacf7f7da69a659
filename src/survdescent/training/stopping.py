"""Watching a loss for a plateau."""

import math
from dataclasses import dataclass

from survdescent.core.recipe import Plateau


@dataclass
class Watch:
    """One member's progress toward one plateau."""

    best: float = math.inf
    best_epoch: int = 0

    def reached(self, rule: Plateau, epoch: int, loss: float) -> bool:
        if loss < self.best - rule.min_delta:
            self.best, self.best_epoch = loss, epoch
        return epoch - self.best_epoch >= rule.patience
