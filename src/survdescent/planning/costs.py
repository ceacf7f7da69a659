"""What studies will cost on this machine, and how much of them is done."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from statistics import fmean
from typing import Any

from survdescent.planning.audit_plan import AuditPlan
from survdescent.planning.cells import Fit, NetworkFit
from survdescent.planning.study_plan import StudyPlan

_TIMED_FIT_COUNT = 6
_TIMED_BATCH_COUNT = 4
_MAX_TIMED_SETTINGS = {"width": 1024, "depth": 4, "batch_size": 512}
_MAX_TIMED_INPUT_COUNT = 1000
_STARTUP_SECONDS = 1.0


@dataclass
class Cost:
    """In core-hours. `max_hours` counts every epoch, and the other two allow for a stopping rule."""

    network_count: int = 0
    trained_count: int = 0
    job_count: int = 0
    done_count: int = 0
    likely_hours: float = 0
    max_hours: float = 0
    remaining_hours: float = 0
    disk_bytes: int = 0


def estimate_cost(studies: list[StudyPlan | AuditPlan], time_factor: float) -> Cost:
    """Jobs that `studies` share are counted once. `time_factor` comes from `measure_time_factor`."""
    blocks = _get_fit_blocks(studies)
    cost = Cost()
    for path, estimate in {p: e for study in studies for p, e in study.estimate_jobs().items()}.items():
        is_done = Path(path).exists()
        fit, seeds = blocks.get(path, (None, range(0)))
        factor = time_factor if isinstance(fit, NetworkFit) else 1
        network_count = fit.count_members(seeds) if isinstance(fit, NetworkFit) else 0
        likely_hours = (_STARTUP_SECONDS + factor * estimate.likely_seconds) / 3600
        cost.network_count += network_count
        cost.trained_count += network_count * is_done
        cost.job_count += 1
        cost.done_count += is_done
        cost.likely_hours += likely_hours
        cost.max_hours += (_STARTUP_SECONDS + factor * estimate.max_seconds) / 3600
        cost.remaining_hours += 0 if is_done else likely_hours
        cost.disk_bytes += fit.estimate_disk_bytes(seeds) if fit else 0
    # A split holds float32 inputs. A simulated cohort is also stored once for each seed, in float64.
    for dataset in {
        fit.dataset.get_split_path(seeds): fit.dataset for fit, seeds in blocks.values()
    }.values():
        cost.disk_bytes += dataset.value_count * dataset.seeds_per_file * (12 if dataset.is_simulated else 4)
    return cost


def measure_time_factor(studies: Iterable[StudyPlan | AuditPlan]) -> float:
    """Measured over estimated training time, from a few fits sampled in proportion to their estimates."""
    from threadpoolctl import threadpool_limits

    from survdescent.training.pace import seconds_an_epoch

    blocks = [(f, seeds) for f, seeds in _get_fit_blocks(studies).values() if isinstance(f, NetworkFit)]
    if not blocks:
        return 1.0
    blocks.sort(key=lambda block: block[0].architecture.parameters)
    ends = list(accumulate(fit.estimate(seeds).likely_seconds for fit, seeds in blocks))
    counts = Counter(
        bisect_left(ends, ends[-1] * (i + 0.5) / _TIMED_FIT_COUNT) for i in range(_TIMED_FIT_COUNT)
    )
    ratios = []
    for fit, seeds in (blocks[index] for index in counts):
        fit = _limit_size(fit)
        dataset = fit.dataset
        with threadpool_limits(1):  # As in a job. NumPy's products would otherwise use every core.
            seconds = seconds_an_epoch(fit.recipe, dataset.train_row_count, dataset.input_count, len(seeds))
        ratios.append(seconds * fit.recipe.epochs * fit.recipe.ensemble / fit.estimate(range(1)).max_seconds)
    return fmean(ratios, list(counts.values()))


def _limit_size(fit: NetworkFit) -> NetworkFit:
    """Throughput is constant beyond these sizes, and the largest allowed network would exhaust memory."""
    dataset = fit.dataset
    limited: dict[str, Any] = {
        k: min(getattr(fit.recipe, k), limit) for k, limit in _MAX_TIMED_SETTINGS.items()
    }
    max_rows = round(_TIMED_BATCH_COUNT * limited["batch_size"] * dataset.row_count / dataset.train_row_count)
    input_count = min(dataset.input_count, _MAX_TIMED_INPUT_COUNT)
    dataset = replace(dataset, row_count=min(dataset.row_count, max_rows), input_count=input_count)
    return replace(fit, dataset=dataset, recipes=(replace(fit.recipe, **limited),))


def _get_fit_blocks(studies: Iterable[StudyPlan | AuditPlan]) -> dict[str, tuple[Fit, range]]:
    blocks = (block for study in studies if isinstance(study, StudyPlan) for block in study.fit_blocks)
    return {fit.get_path(seeds): (fit, seeds) for fit, seeds in blocks}
