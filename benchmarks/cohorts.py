"""The development cohorts of SurvSet, their splits, and the skill score."""

import numpy as np
import pandas as pd

from survdescent.core.outcomes import Outcomes
from survdescent.core.product_limit import kaplan_meier

DEVELOPMENT = [
    *("pharmacoSmoking", "d.oropha.rec", "Pbc3", "retinopathy", "phpl04K8a", "prostate", "uis", "grace"),
    *("rdata", "TRACE", "Aids2", "UnempDur", "smarto", "pbc", "nwtco", "NSBCD", "MCLcleaned"),
]


def survset_cohort(name: str) -> pd.DataFrame:
    from SurvSet.data import SurvLoader

    frame = SurvLoader().load_dataset(ds_name=name)["df"].drop(columns="pid")
    return frame[frame["time"] > 0]


def split(frame: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    shuffled, cut = frame.sample(frac=1, random_state=seed), int(0.7 * len(frame))
    return shuffled.iloc[:cut], shuffled.iloc[cut:]


def features(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.drop(columns=["time", "event"])


def outcomes(frame: pd.DataFrame) -> Outcomes:
    return Outcomes(frame["time"], frame["event"])


class Brier:
    """The test rows' IBS at 30 even times between the 10th and 90th percentile of training event times."""

    def __init__(self, train: Outcomes, test: Outcomes) -> None:
        censoring = kaplan_meier(Outcomes(train.time, ~train.event))
        times = np.linspace(*np.percentile(train.time[train.event], [10, 90]), 30)
        self.times = times[censoring.survival(times)[0] > 0.1]
        self._alive = test.time[:, None] > self.times
        before = np.maximum(censoring.survival(np.nextafter(test.time, 0))[0], 0.1)
        self._weights = np.where(
            self._alive, 1 / censoring.survival(self.times), (test.event / before)[:, None]
        )
        self.of_kaplan_meier = self(kaplan_meier(train).survival(self.times))

    def __call__(self, survival: np.ndarray) -> float:
        by_time = (self._weights * (self._alive - survival) ** 2).mean(0)
        return float(np.trapezoid(by_time, self.times) / np.ptp(self.times))
