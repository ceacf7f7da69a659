"""A replacement for the status query of snakemake-executor-plugin-slurm 2.8, which has no setting for it.

The plugin waits forever for a job that is PREEMPTED, that sacct reports as "CANCELLED by 0", or that is no
longer listed. Its squeue command also omits hidden partitions and other clusters.
"""

from collections.abc import AsyncIterator
from typing import Any

_CLUSTER_RESOURCES = ("cluster", "clusters", "slurm_cluster")


def patch_status_query(plugin: Any) -> None:
    check_active_jobs = plugin.Executor.check_active_jobs
    query_job_status = plugin.job_status_query.query_job_status

    async def check_with_squeue(executor: Any, active_jobs: list[Any]) -> AsyncIterator[Any]:
        command = f"squeue --all --states=all --array --noheader --format=%i|%T --name={executor.run_uuid}"
        clusters = {job.job.resources.get(name) for job in active_jobs for name in _CLUSTER_RESOURCES}
        if names := sorted(filter(None, clusters)):
            command += f" --clusters={','.join(names)}"

        async def query_squeue(_: str, logger: Any) -> tuple[dict[str, str], float]:
            states, seconds = await query_job_status(command, logger)
            if states is None:  # The query failed. Given None, the plugin would stop tracking every job.
                return {}, 0.0
            # A requeued job is PENDING again, so PREEMPTED is final. For UNKNOWN, the plugin reports
            # success, and Snakemake then retries the job if an output is missing.
            states = {job.external_jobid: "UNKNOWN" for job in active_jobs} | states
            return {
                job: "FAILED" if state == "PREEMPTED" else state for job, state in states.items()
            }, seconds

        plugin.query_job_status = query_squeue
        async for job in check_active_jobs(executor, active_jobs):
            yield job

    plugin.Executor.check_active_jobs = check_with_squeue
