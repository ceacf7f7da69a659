"""The patched SLURM plugin against a mock `squeue`. tests/routes/slurm.sh uses a real one."""

import asyncio
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
import snakemake_executor_plugin_slurm as plugin

from survdescent.planning.slurm_status import patch_status_query


@pytest.mark.parametrize(
    ("squeue", "expected"),
    [
        ("echo '7|RUNNING'", "active"),
        ("echo '7|PENDING'", "active"),
        ("exit 1", "active"),
        ("echo '7|PREEMPTED'", "error"),
        ("echo '7|CANCELLED'", "error"),
        ("echo '7|COMPLETED'", "check outputs"),
        ("echo '8|RUNNING'", "check outputs"),
    ],
)
def test_job_state_decides_outcome(tmp_path, monkeypatch, squeue, expected):
    (tmp_path / "squeue").write_text(f"#!/bin/sh\n{squeue}\n")
    (tmp_path / "squeue").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setattr(plugin, "query_job_status", plugin.query_job_status)
    monkeypatch.setattr(plugin.Executor, "check_active_jobs", plugin.Executor.check_active_jobs)
    patch_status_query(plugin)
    executor = MagicMock(run_uuid="run", next_seconds_between_status_checks=1, _status_query_calls=0)
    executor._status_query_min_seconds = executor._status_query_max_seconds = 0
    executor.get_status_command.return_value = "squeue"
    executor.workflow.executor_settings.configure_mock(status_attempts=1, init_seconds_before_status_checks=1)
    job = SimpleNamespace(
        external_jobid="7", job=SimpleNamespace(resources={}), aux={"slurm_logfile": Path("a")}
    )

    async def list_active_jobs():
        return [active async for active in plugin.Executor.check_active_jobs(executor, [job])]

    outcomes = {
        "active": asyncio.run(list_active_jobs()),
        "error": executor.report_job_error.called,
        "check outputs": executor.report_job_success.called,
    }
    assert [name for name, occurred in outcomes.items() if occurred] == [expected]
