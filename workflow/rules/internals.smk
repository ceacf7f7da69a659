# The uses of undocumented interfaces of Snakemake, each with its reason. common.smk names two more.

import atexit
import os
import shutil

from survdescent.core.output_manifest import claim_outputs
from survdescent.planning.slurm_status import patch_status_query

WORKING_DIRECTORY = Path.cwd()
GPU_SLOT_COUNT = 8  # of each local GPU

# `deployment_settings`: a `shell` rule must choose between the environment's Python and Snakemake's own.
deployment = {method.name.lower() for method in workflow.deployment_settings.deployment_method}
PYTHON = "python" if deployment else sys.executable

with exit_on_input_error():
    IMAGE = runtime_checks.container_image() if "apptainer" in deployment else None
    # `modifier`: a module cannot otherwise see its prefix, which the paths in provenance.json would lack.
    if workflow.modifier.path_modifier.prefix:
        raise InputError("This module takes no `prefix`: its jobs write to results/ in the working folder.")


container: IMAGE


if slurm_plugin := sys.modules.get("snakemake_executor_plugin_slurm"):
    patch_status_query(slurm_plugin)


def is_executing():
    """`scheduler`: params are also evaluated for a dry run or --summary, which must write nothing."""
    return workflow.scheduler is not None and not workflow.dryrun


def force_output(path):
    """`dag.forcefiles`: Snakemake ignores a missing input of an existing target, and never checks content."""
    workflow.dag.forcefiles.add(path)


def prepare_training(jobs):
    """`dag_settings`: a rule is not told that its job is forced, and so must discard its checkpoint."""
    flags = workflow.dag_settings
    forced = set(map(os.path.relpath, (*flags.forcerun, *(flags.targets if flags.forcetargets else ()))))
    # `scheduler`: a profile cannot count the GPUs, so the default limit on their jobs is set here.
    if settings.device == "cuda" and workflow.local_exec:
        slot_count = GPU_SLOT_COUNT * runtime_checks.require_local_gpus(own_torch=not deployment)
        workflow.scheduler.global_resources.setdefault("gpu_slots", slot_count)
        workflow.scheduler.resources.setdefault("gpu_slots", slot_count)
    elif settings.device == "cuda" and workflow.executor_plugin.name == "slurm":
        runtime_checks.require_slurm_gpus()
    for job in jobs:
        checkpoint_path = Path(job.output.archive).with_suffix(".checkpoint")
        if checkpoint_path.exists() and (flags.forceall or forced & {job.name, str(job.output.archive)}):
            shutil.rmtree(checkpoint_path)


# `dag`: a hook is not told which jobs will run.
onstart:
    with exit_on_input_error():
        if training_jobs := [job for job in workflow.dag.needrun_jobs() if job.output.get("archive")]:
            prepare_training(training_jobs)
        claim_outputs(str(path) for job in workflow.dag.jobs for path in job.output)


@atexit.register
def print_report_paths():
    """`dag` and the settings: no hook runs when there is nothing to be done."""
    if not workflow.is_main_process or workflow.execution_settings is None or workflow.dag is None:
        return
    is_silent = any(kind.name == "ALL" for kind in workflow.output_settings.quiet or ())
    if not (workflow.dryrun or is_silent or any(workflow.dag.needrun_jobs())):
        for page in sorted(str(job.output.page) for job in workflow.dag.jobs if job.output.get("page")):
            if (WORKING_DIRECTORY / page).exists():
                print(f"Report: {WORKING_DIRECTORY / page}")
