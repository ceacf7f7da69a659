"""How fast this machine trains a network, timed on made-up rows."""

import time

import numpy as np
import torch

from survdescent.core.outcomes import Outcomes
from survdescent.core.recipe import Recipe
from survdescent.core.sample import Sample
from survdescent.training.members import Member, form_stacks
from survdescent.training.observation import Observation
from survdescent.training.stack import Stack

_TIMED_SECONDS = 0.15


def seconds_an_epoch(recipe: Recipe, train_rows: int, inputs: int, seeds: int) -> float:
    """Of one core and for one network, in a stack as large as a job of `seeds` would form."""
    torch.set_num_threads(1)
    cpu, sample = torch.device("cpu"), _made_up(train_rows, inputs)
    members = form_stacks([Member(recipe, sample, i) for i in range(seeds * recipe.ensemble)], cpu)[0]
    stack = Stack(members, cpu)
    stack.run_epoch()  # the first sets up buffers
    started, epochs = time.thread_time(), 0
    while time.thread_time() - started < _TIMED_SECONDS:
        stack.run_epoch()
        epochs += 1
    epoch = (time.thread_time() - started) / epochs
    if recipe.rules:
        started = time.thread_time()
        Observation(stack).loss("train")
        epoch += (time.thread_time() - started) / min(rule.every for rule in recipe.rules)
    return epoch / len(members)


def _made_up(train_rows: int, inputs: int) -> Sample:
    random, sizes = np.random.default_rng(0), (train_rows, 10, 10)
    rows = sum(sizes)
    outcomes = Outcomes(random.exponential(size=rows), random.random(rows) < 0.6)
    return Sample(0, random.standard_normal((rows, inputs), dtype=np.float32), outcomes, sizes)
