"""The trainer beside pycox and a JAX program: same data, architecture, batch size, steps and threads.

    make bench                       # all tables
    make bench ARGS="sweep --device cuda --precision bfloat16"

Each side is timed for a few epochs a width, in alternating rounds, and scaled to a whole run. The
trainer's figure includes its set-up and its record-keeping at 30 epochs; the peers' include neither.
On the CPU the clock is the process's own processor time, so run with one thread.
"""

import argparse
import math
import os
import statistics
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass, replace

import jax
import numpy as np
import torch

from benchmarks.jax_peer import compile_training
from survdescent.config.settings import load_settings
from survdescent.core.recipe import Recipe
from survdescent.core.registry import SIMULATORS
from survdescent.data.splits import make_sample, split_rows
from survdescent.models import products
from survdescent.planning.cells import NetworkFit
from survdescent.planning.datasets import load_dataset_spec
from survdescent.training.device import describe, open_device
from survdescent.training.members import Member, form_stacks
from survdescent.training.observation import Observation
from survdescent.training.stack import Stack
from survdescent.training.trainer import Trainer, log_spaced

os.environ.setdefault("KINETO_LOG_LEVEL", "6")  # the memory profiler would announce each start and stop
os.environ.setdefault("PYCOX_DATA_DIR", tempfile.gettempdir())
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # JAX shares the GPU with torch
import torchtuples
from pycox import models as pycox

DATASETS = load_settings({}).datasets
SEEDS = 20
SWEEP = [2**power for power in range(1, 12)]
NARROW, MIDDLE = SWEEP[:5], SWEEP[5:8]
ROUNDS = 5
ROUND_SECONDS = 0.15
PEERS = {
    "deepsurv": pycox.CoxPH,
    "pc_hazard": pycox.PCHazard,
    "nnet_survival": pycox.LogisticHazard,
    "n_mtlr": pycox.MTLR,
    "deephit": pycox.DeepHitSingle,
}


@dataclass(frozen=True)
class Timing:
    """Seconds an epoch and network."""

    pycox: float
    ours: float
    jax: float = math.nan  # with the faster of its precisions


def members_of(dataset: str, recipe: Recipe, seeds: int = 0, **changes: float) -> list[Member]:
    """By default, those that one job of the workflow would train."""
    settings = DATASETS[dataset].model_copy(update=changes)
    simulate = SIMULATORS[settings.simulator].load()
    members = []
    for seed in range(seeds or NetworkFit(load_dataset_spec(dataset, settings), (recipe,)).seeds_per_job):
        cohort = simulate(seed, **settings.arguments())
        members.append(
            Member(recipe, make_sample(cohort, split_rows(cohort, settings.fractions, seed), seed)[0])
        )
    return members


def seconds(work: Callable[[], object], device: torch.device) -> float:
    clock = time.process_time if device.type == "cpu" else time.perf_counter
    started = clock()
    work()
    if device.type == "cuda":
        torch.cuda.synchronize()
    return clock() - started


def pycox_fit(member: Member, device: torch.device) -> Callable[[int], object]:
    recipe, outcomes = member.recipe, member.sample.outcomes_of("train")
    x, event = member.sample.x[member.sample.rows("train")], outcomes.event.astype(np.float32)
    if recipe.model == "deepsurv":
        target = (outcomes.time.astype(np.float32), event)
    else:
        interval, share, _ = member.model.place(outcomes)
        target = (interval, event, *[share.astype(np.float32)] * (recipe.model == "pc_hazard"))
    layers = [recipe.width] * recipe.depth
    network = torchtuples.practical.MLPVanilla(x.shape[1], layers, member.model.outputs, False, None)
    model = PEERS[recipe.model](network, torchtuples.optim.Adam(recipe.learning_rate), device=device)
    return lambda epochs: model.fit(x, target, recipe.batch_size, epochs, verbose=False)


def time_jax(members: list[Member], device: torch.device, epoch_count: int) -> float:
    """Seconds an epoch of the stack. JAX may use bfloat16 where we do, and takes the faster precision."""
    timings = []
    for use_bfloat16 in {False, products.arithmetic(members[0].recipe, device) == "bfloat16"}:
        run = compile_training(members, epoch_count, use_bfloat16)
        run()
        timings.append(statistics.median(seconds(run, device) for _ in range(ROUNDS)))
    return min(timings) / epoch_count


def race(members: list[Member], device: torch.device, with_jax: bool = False) -> Timing:
    recipe, stack = members[0].recipe, form_stacks(members, device)[0]
    trainers: list[Trainer] = []
    set_up = seconds(lambda: trainers.append(Trainer(stack, device)), device)
    trainer, fit = trainers[0], pycox_fit(members[0], device)
    unrecorded = recipe.epochs - 1
    fit(1)
    trainer.stack.run_epoch()
    trainer.stack.run_epoch()  # on a GPU, the second captures the graph

    def run_ours(epochs: int) -> None:
        for _ in range(epochs):
            trainer.epoch = unrecorded - 1
            trainer.advance()

    sides = [fit, run_ours]
    counts = [max(3, round(ROUND_SECONDS / seconds(lambda run=run: run(1), device))) for run in sides]
    rounds = [
        [seconds(lambda run=run, n=n: run(n), device) / n for run, n in zip(sides, counts, strict=True)]
        for _ in range(ROUNDS)
    ]
    theirs, plain = map(statistics.median, zip(*rounds, strict=True))

    trainer.epoch = recipe.epochs - 1  # the last epoch is always recorded, with all outputs
    record = max(0.0, seconds(trainer.advance, device) - plain)
    extras = set_up + record * len(log_spaced(recipe.epochs, 30))
    jax_seconds = time_jax(stack, device, counts[1]) if with_jax else math.nan
    return Timing(theirs, (plain + extras / recipe.epochs) / len(stack), jax_seconds / len(stack))


def ratio(timings: list[Timing], peer: str = "pycox") -> float:
    return sum(getattr(timing, peer) for timing in timings) / sum(timing.ours for timing in timings)


def best_product_rate(device: torch.device, arithmetic: str) -> float:
    """FLOP/s of the quickest route for large square products, in float32 or bfloat16."""
    size = 2048 if device.type == "cpu" else 8192
    dtype = getattr(torch, arithmetic)
    left, right, out = (torch.randn(1, size, size, device=device).to(dtype) for _ in range(3))
    routes = [lambda: torch.bmm(left, right, out=out)]
    if device.type == "cpu" and arithmetic != "bfloat16":
        routes.append(lambda: np.matmul(left.numpy(), right.numpy(), out=out.numpy()))
        routes.append(lambda: torch.nn.functional.linear(left[0].to_mkldnn(), right[0].to_mkldnn()))
    return 2 * size**3 / min(seconds(route, device) for route in routes for _ in range(4))


def sweep(device: torch.device, precision: str) -> None:
    print("\nDeepSurv, scenario A, batch 256, 10,000 epochs. Milliseconds an epoch and network:\n")
    print("| Width | pycox | JAX | survdescent | Over pycox | Over JAX | Share of the best product rate |")
    print("|--:" * 7 + "|")
    timings = []
    for width in SWEEP:
        members = members_of("scenario_a", Recipe("deepsurv", width, epochs=10_000, precision=precision))
        timings.append(timing := race(members, device, with_jax=True))
        share = ""
        if width >= 1024:
            inputs, rows = members[0].architecture.inputs, members[0].sample.sizes[0]
            work = rows * width * (4 * inputs + 6 * width + 6)
            best = best_product_rate(device, products.arithmetic(members[0].recipe, device))
            share = f"{work / timing.ours / best:.0%} of {best / 1e9:.0f} GFLOP/s"
        times = " | ".join(f"{value * 1e3:.3g}" for value in (timing.pycox, timing.jax, timing.ours))
        ratios = f"{ratio([timing]):.1f}× | {ratio([timing], 'jax'):.2f}×"
        print(f"| {width} | {times} | {ratios} | {share} |", flush=True)
    minutes = sum(timing.ours for timing in timings) * SEEDS * 10_000 / 60
    print()
    for widths in (NARROW, MIDDLE, SWEEP):
        selected = [timings[SWEEP.index(width)] for width in widths]
        ratios = f"{ratio(selected):.2f}× pycox, {ratio(selected, 'jax'):.2f}× JAX"
        print(f"Widths {widths[0]} to {widths[-1]}: {ratios}.")
    print(f"{minutes:.1f} minutes for its {SEEDS * len(SWEEP)} networks.")


def indicator_members(model: str, width: int, batch_size: int, precision: str) -> list[Member]:
    """As in the interpolation study."""
    grid = {"intervals": 50 if model == "pc_hazard" else 20, "cuts": "equal"}
    options, dataset = ({}, "indicator_60") if model == "deepsurv" else (grid, "indicator_200")
    recipe = Recipe(model, width, epochs=1000, batch_size=batch_size, precision=precision, options=options)
    return members_of(dataset, recipe)


def models(device: torch.device, precision: str) -> None:
    print("\nEach model on 1,400 rows of the indicator simulator, batch 64, 1,000 epochs:\n")
    print("| Model | Widths 2-32 | Width 512 |\n|---|--:|--:|")
    for name in PEERS:
        *narrow, wide = (race(indicator_members(name, w, 64, precision), device) for w in [*NARROW, 512])
        print(f"| {name} | {ratio(narrow):.1f}× | {ratio([wide]):.2f}× |", flush=True)


def small_batches(device: torch.device, precision: str) -> None:
    print("\nThe interpolation study's models on its 1,400 rows, batch 32, 1,000 epochs:\n")
    print("| Model | Width 512 | Width 1024 | Both |\n|---|--:|--:|--:|")
    for name in ("deepsurv", "pc_hazard", "nnet_survival", "n_mtlr"):
        both = [race(indicator_members(name, width, 32, precision), device) for width in (512, 1024)]
        print(
            f"| {name} | {ratio(both[:1]):.2f}× | {ratio(both[1:]):.2f}× | {ratio(both):.2f}× |", flush=True
        )


def epoch_costs(stacks: list[Stack], device: torch.device, epochs: int) -> list[float]:
    """Seconds an epoch and network of each stack, from alternating rounds of `epochs`."""

    def cost(stack: Stack) -> float:
        return statistics.median(seconds(stack.run_epoch, device) for _ in range(epochs)) / len(stack.members)

    rounds = [list(map(cost, stacks)) for _ in range(ROUNDS)]
    return list(map(statistics.median, zip(*rounds, strict=True)))


def peak_bytes(members: list[Member]) -> int:
    """NumPy's peak while a stack is set up, plus torch's while it takes the loss of all its rows."""
    tracemalloc.start()
    stack = Stack(members, torch.device("cpu"))
    stack.run_epoch()
    arrays = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    with torch.autograd.profiler.profile(profile_memory=True) as profile:
        Observation(stack).loss("train")
    changes = [event.self_cpu_memory_usage for event in profile.function_events]
    return arrays + int(np.cumsum(changes).max())


def designs(device: torch.device, precision: str) -> None:
    print("\nAn epoch's cost over the plain one, on scenario A at width 16. The last two columns are for")
    print("entry and a competing event together, from 10,000 to 100,000 rows:\n")
    print("| Model | Plain, ms | Entry | Competing | Both | Time at 10× rows | Memory at 10× rows |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    entry, competing = {"delayed_entry": 0.5}, {"competing": 0.4}
    for name in PEERS:
        recipe = Recipe(name, 16, epochs=1000, precision=precision)
        cases = [
            members_of("scenario_a", recipe, **case) for case in ({}, entry, competing, entry | competing)
        ]
        plain, *others = epoch_costs(
            [Stack(form_stacks(case, device)[0], device) for case in cases], device, 15
        )
        sized = [members_of("scenario_a", recipe, 2, rows=n, **entry | competing) for n in (10_000, 100_000)]
        small, large = epoch_costs([Stack(members, device) for members in sized], device, 1)
        memory = peak_bytes(sized[1]) / peak_bytes(sized[0])
        ratios = " | ".join(f"{r:.2f}×" for r in [*np.divide(others, plain), large / small, memory])
        print(f"| {name} | {plain * 1e3:.3g} | {ratios} |", flush=True)


def shapes(device: torch.device, precision: str) -> None:
    print("\nDeepSurv on other shapes (scenario A and width 16, but for the change named):\n")
    print("| Change | pycox, ms | survdescent, ms | Ratio |\n|---|--:|--:|--:|")
    recipe = Recipe("deepsurv", 16, epochs=1000, precision=precision)
    cases = {
        "7 features": members_of("scenario_a", recipe, continuous=7, predictive=7),
        "2,000 features": members_of("scenario_a", recipe, continuous=2000),
        "150 rows": members_of("scenario_a", recipe, rows=150),
        "10,000 rows": members_of("scenario_a", recipe, rows=10_000),
        "100,000 rows": members_of("scenario_a", recipe, rows=100_000),
        "depth 5": members_of("scenario_a", replace(recipe, depth=5)),
        "width 100": members_of("scenario_a", replace(recipe, width=100)),
        "batch 32": members_of("scenario_a", replace(recipe, batch_size=32)),
        "heavy ties": members_of("scenario_a", recipe),
        "heavy ties, Efron": members_of("scenario_a", replace(recipe, options={"ties": "efron"})),
    }
    for name, members in cases.items():
        for member in members if "ties" in name else ():
            np.ceil(member.sample.outcomes.time, out=member.sample.outcomes.time)
        timing = race(members, device)
        print(
            f"| {name} | {timing.pycox * 1e3:.3g} | {timing.ours * 1e3:.3g} | {ratio([timing]):.1f}× |",
            flush=True,
        )


def main() -> None:
    tables = {table.__name__: table for table in (sweep, models, small_batches, shapes, designs)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", nargs="?", choices=tables)
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--precision", default="float32", choices=["float32", "bfloat16"])
    arguments = parser.parse_args()
    jax.config.update("jax_platforms", arguments.device)
    with open_device(arguments.device) as device:
        print(f"{describe(device)}, torch {torch.__version__}, {arguments.precision}")
        for name in [arguments.table] if arguments.table else tables:
            tables[name](device, arguments.precision)


if __name__ == "__main__":
    main()
