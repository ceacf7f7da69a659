"""What tells an audit's models apart."""

from typing import NamedTuple

from survdescent.core.plugins import model_label
from survdescent.core.registry import BASELINES

VARIANT_LABELS = {"final": "last epoch", "early_stopped": "early stopped", "recalibrated": "recalibrated"}


class Name(NamedTuple):
    model: str
    width: int = 0  # 0 unless it is one of the networks of the width curves
    variant: str = "final"

    @property
    def label(self) -> str:
        if self.width:
            return f"{model_label(self.model)}, width {self.width}, {VARIANT_LABELS[self.variant]}"
        return "The saved model" if self == AUDITED else BASELINES[self.model].label


# The estimator that is saved, as it is fitted anew in each split.
AUDITED = Name("procedure")
KAPLAN_MEIER, COX, SHRUNKEN_COX, AUTO = map(Name, ("kaplan_meier", "cox_ph", "cox_shrunk", "auto"))
