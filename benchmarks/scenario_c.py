"""Which design gives the double-descent paper's values for scenario C? Takes about a minute on one core.

The paper describes 5 features of 10 levels. Its repository (github.com/Steven-N-Hart/DoubleDescent) had
another design at commit 4575bcb: 100 levels, of whose 500 one-hot columns only the first 20 are kept.
This draws both designs with that code's seeds, taking random numbers in the same order, so Cox PH can be set
against the values stored there to the last digit. Networks start from our weights, so only their means can.
"""

import numpy as np
import pandas as pd
import torch
from lifelines import CoxPHFitter
from lifelines.utils import concordance_index

from survdescent.core.outcomes import Outcomes
from survdescent.core.recipe import Recipe
from survdescent.core.sample import Sample
from survdescent.training.members import Member
from survdescent.training.trainer import Trainer

SEEDS = [42, 123, 456, 789, 1011, 1414, 1618, 1732, 2024, 2025, 2026, 2718, 3141, 3333, 4444, 5555, 6666]
SEEDS += [7777, 8888, 9999]
STORED_COX_C = {42: 0.50798, 1011: 0.51957, 2025: 0.47258}  # from the repository's outputs/baselines
DESIGNS = {"10 levels, as described": (10, 50), "100 levels, 20 columns kept": (100, 20)}
ROWS, SIZES, CENSORED, EPOCHS = 1000, (600, 200, 200), 0.3, 10_000


def draw(seed, levels, columns):
    """A sample, and its true risk scores."""
    random = np.random.default_rng(seed)
    x = np.eye(levels)[random.integers(levels, size=(ROWS, 5))].reshape(ROWS, -1)[:, :columns]
    score = x[:, :10] @ random.uniform(-1, 1, 10)
    time = 2 * np.sqrt(-np.log(random.uniform(size=ROWS)) / np.exp(score))
    low, high = np.median(time) * np.array([0.1, 100])
    # The bisection for the censoring scale uses up random numbers, so it cannot be replaced by a solver.
    while True:
        scale = (low + high) / 2
        share = np.mean(time > random.exponential(scale, (5, ROWS)))
        if abs(share - CENSORED) <= 0.02:
            break
        low, high = (low, scale) if share < CENSORED else (scale, high)
    censored_at = random.exponential(scale, ROWS)
    order = np.random.default_rng(seed).permutation(ROWS)
    outcomes = Outcomes(np.minimum(time, censored_at), time <= censored_at).take(order)
    return Sample(seed, x[order].astype(np.float32), outcomes, SIZES), score[order]


def held_out_c(sample, score):
    test = sample.outcomes_of("test")
    return concordance_index(test.time, -score[sample.rows("test")], test.event)


def cox_scores(sample):
    train = sample.outcomes_of("train")
    frame = pd.DataFrame(sample.x[sample.rows("train")]).assign(time=train.time, event=train.event)
    return sample.x @ CoxPHFitter(penalizer=0.01).fit(frame, "time", "event").params_.to_numpy()


def network_scores(samples, width):
    recipe = Recipe("deepsurv", width, EPOCHS, kept_epochs=1, options={"ties": "breslow"})
    trainer = Trainer([Member(recipe, sample, 0) for sample in samples], torch.device("cpu"))
    while not trainer.done:
        trainer.advance()
    return [history.outputs[EPOCHS][:, 0] for history in trainer.histories.values()]


if __name__ == "__main__":
    torch.set_num_threads(1)
    for name, design in DESIGNS.items():
        samples, truths = zip(*(draw(seed, *design) for seed in SEEDS), strict=True)
        scores = {"true model": truths, "Cox PH": list(map(cox_scores, samples))}
        scores |= {f"width {width}": network_scores(samples, width) for width in (2, 16)}
        table = pd.DataFrame({model: list(map(held_out_c, samples, own)) for model, own in scores.items()})
        table.index = SEEDS
        print(f"{name}\n{table.agg(['mean', 'std']).round(3)}")
        for seed, stored in STORED_COX_C.items():
            print(f"Cox PH, seed {seed}: {table.loc[seed, 'Cox PH']:.5f}; stored: {stored:.5f}")
