# Validates the config, and defines the functions that rules use. Parsing reads no result and changes no file.

import gc
import json
import math
import shlex
import sys
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from pathlib import Path

# Building the DAG makes millions of long-lived objects, which garbage collection would scan repeatedly.
gc.set_threshold(200_000)

# In a checkout, use its own sources, installed or not. Unlike `basedir`, this also holds in a module.
checkout = Path(str(workflow.current_basedir)).parents[1] / "src"
if (checkout / "survdescent").is_dir():
    sys.path.insert(0, str(checkout))

from survdescent.config.settings import BUNDLE, load_settings
from survdescent.core.errors import InputError
from survdescent.core.files import write_text
from survdescent.core.registry import FIGURES, TABLES
from survdescent.core.store import is_truncated
from survdescent.planning import runtime_checks
from survdescent.planning.code_hash import compute_hash, hash_report_code
from survdescent.planning.plan import DETAILED_PREFIX, Plan
from survdescent.planning.source_snapshot import write_source_snapshot

CPU_ENV = str(BUNDLE / "envs/cpu.yaml")
STATE_DIRECTORY = Path(".snakemake/survdescent")
# Data jobs come first, since every fit waits for them. Other jobs take their estimated seconds as priority.
DATA_PRIORITY = 10**9
RUN_JOB = """
trap '[ $? -ne 137 ] || echo "Error: The job that logs to {log} was killed. Did memory run out?"' EXIT
{params.job} {log:q} 2>&1 | tee -a {log:q}
"""


@contextmanager
def exit_on_input_error():
    """Snakemake would add a traceback to any exception."""
    try:
        yield
    except InputError as error:
        sys.exit(f"Error: {error}")


# `workflow.configfiles` is undocumented, but nothing else gives the directory of a user's config file.
with exit_on_input_error():
    settings = load_settings(runtime_checks.with_default_device(config))
    plan = Plan(settings, [Path(), *(Path(file).parent for file in workflow.configfiles)])

AUDITS = [name for name, study in settings.studies.items() if study.audit]
SWEEPS = [name for name in settings.studies if name not in AUDITS]


def match_any(names):
    return "|".join(names) or "(?!)"


wildcard_constraints:
    study=match_any([*SWEEPS, *(DETAILED_PREFIX + name for name in SWEEPS)]),
    dataset=r"[\w-]+",
    model=r"\w+",
    depth=r"\d+",
    width=r"\d+",
    seeds=r"\d+-\d+",
    key="[0-9a-f]{12}",  # The hash of the settings, data and code that determine the file.
    scoring="[0-9a-f]{12}",  # The same, for an evaluation.


def is_rule(name):
    try:
        return bool(getattr(rules, name))
    except WorkflowError:
        return False


def look_up(wildcards):
    """The dataset, fit, evaluation or audit step that a stored path names."""
    with exit_on_input_error():
        return plan.look_up(wildcards.dataset, wildcards.get("scoring") or wildcards.key)


def check_key(wildcards):
    """As the input of a rule that has none, this rejects an unknown key while the DAG is built."""
    look_up(wildcards)
    return []


def get_study(wildcards):
    with exit_on_input_error():
        return plan.get_study(wildcards.study)


def get_seeds(wildcards):
    first, last = map(int, wildcards.get("seeds", "0-0").split("-"))
    return range(first, last + 1)


def get_split(wildcards):
    return look_up(wildcards).dataset.get_split_path(get_seeds(wildcards))


def estimate_job(wildcards):
    if wildcards.get("study"):
        return get_study(wildcards).estimate_reporting()
    return look_up(wildcards).estimate(get_seeds(wildcards))


def get_memory(wildcards, attempt):
    return estimate_job(wildcards).request_memory_mb(attempt)


def get_runtime(wildcards, attempt):
    return estimate_job(wildcards).request_minutes(attempt)


def get_priority(wildcards):
    return math.ceil(estimate_job(wildcards).likely_seconds)


def estimate_training(wildcards):
    return look_up(wildcards).estimate(get_seeds(wildcards), settings.device)


def get_gpu_slots(wildcards):
    """One for each GB of device memory, so that fewer large jobs than small ones share a local GPU."""
    gigabytes = math.ceil(look_up(wildcards).estimate_gpu_bytes(get_seeds(wildcards)) / 10**9)
    return min(gigabytes, GPU_SLOT_COUNT) if settings.device == "cuda" else 0


def get_audit_cohort(wildcards):
    return look_up(wildcards).dataset.get_cohort_path(range(1))


def get_figure_metrics(wildcards):
    """A figure that the study does not list may need details that the study does not score."""
    details = {detail for name in get_study(wildcards).study.figures for detail in FIGURES[name].options}
    prefix = "" if details.issuperset(FIGURES[wildcards.figure].options) else DETAILED_PREFIX
    return f"results/{prefix}{wildcards.study}/metrics.csv"


def get_stamp(wildcards):
    """A study is out of date if it has any other stamp, or if Snakemake's records of it were deleted."""
    key = get_study(wildcards).key
    stamp = Path(f"results/{wildcards.study}/survdescent-{key}.stamp")
    marker = STATE_DIRECTORY / f"stamps/{wildcards.study}-{key}"
    if list(stamp.parent.glob("survdescent-*.stamp")) != [stamp] or not marker.exists():
        force_output(str(stamp))
    return str(stamp)


def get_study_targets(name):
    """Snakemake rebuilds a missing intermediate file only if a job needs it, so each one is a target."""
    study = plan.get_study(name)
    if name in AUDITS:
        stored = [*study.fold_blocks, *study.width_blocks, study.model_path]
        outputs = rules.audit_report.output
    else:
        stored = [*(fit.get_path(seeds) for fit, seeds in study.fit_blocks), *study.score_paths]
        outputs = [
            *rules.aggregate.output,
            *expand(rules.figure.output, figure=study.study.figures, allow_missing=True),
            *expand(rules.table.output, table=study.study.tables, allow_missing=True),
            *rules.page.output,
        ]
    for path in filter(is_truncated, stored):
        force_output(path)
    return [*stored, *(output.format(study=name) for output in map(str, outputs))]


def python_job(name, /, **arguments):
    """The command that calls `survdescent.jobs.<name>.run` with a rule's first output, its named inputs and
    `arguments`, each of which may be a function of the wildcards.

    They are passed in a JSON file, so that no user's text reaches a shell. Since `get_command` takes `input`
    and `output`, Snakemake does not track it: a stored path already changes with all that determines it.
    """

    def get_command(wildcards, input, output):
        if not is_executing():
            return f"python -m survdescent.jobs <request for {name}>"
        snapshot, plugins = get_source_snapshot()
        values = {key: value(wildcards) if callable(value) else value for key, value in arguments.items()}
        request = dict(
            job=name, outputs=output, inputs=dict(input.items()), arguments=values, plugins=plugins
        )
        text = json.dumps(request, default=list)
        path = STATE_DIRECTORY / f"requests/{compute_hash(text)}.json"
        if not path.exists():
            write_text(path, text)
        return f"env PYTHONPATH={snapshot} {shlex.quote(PYTHON)} -P -u -m survdescent.jobs {path}"

    return get_command


@cache
def get_source_snapshot():
    return write_source_snapshot(STATE_DIRECTORY / "code", plan.user_code.values())
