import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

REPOSITORY = Path(__file__).parents[2]
TREE = ("src", "workflow", "config", "envs", "profiles", "resources")


@dataclass
class Project:
    """A private copy of the tree, with the tiny study as its settings.yaml."""

    folder: Path

    def start(self, *options):
        command = [sys.executable, "-m", "snakemake", "--configfile=settings.yaml", "--cores=1", *options]
        environment = {key: value for key, value in os.environ.items() if key != "SURVDESCENT_DEVICE"}
        environment |= {"PYTHONPATH": str(self.folder / "src"), "CUDA_VISIBLE_DEVICES": ""}
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, cwd=self.folder, env=environment, start_new_session=True, **streams)

    def snakemake(self, *options, check=True):
        process = self.start(*options)
        output = process.communicate()[0]
        assert not check or process.returncode == 0, output[-5000:]
        return subprocess.CompletedProcess(process.args, process.returncode, output)

    def dry_run(self, *options):
        """The first output of each job that would run, by rule."""
        jobs = {}
        log = self.snakemake("--dry-run", *options).stdout
        for rule, output in re.findall(
            r"^(?:local)?rule (\w+):\n(?:    .*\n)*?    output: ([^,\n]+)", log, re.M
        ):
            jobs.setdefault(rule, []).append(output)
        assert jobs or "Nothing to be done" in log, log
        return jobs

    def configure(self, change):
        path = self.folder / "settings.yaml"
        settings = yaml.safe_load(path.read_text())
        change(settings)
        path.write_text(yaml.safe_dump(settings, sort_keys=False))

    def append(self, module, text):
        path = self.folder / "src/survdescent" / module
        path.write_text(path.read_text() + text)


def checked_out(folder):
    for name in TREE:
        shutil.copytree(REPOSITORY / name, folder / name, copy_function=shutil.copy, dirs_exist_ok=True)
    shutil.copy(REPOSITORY / "Snakefile", folder)
    shutil.copy(REPOSITORY / "tests/tiny.yaml", folder / "settings.yaml")
    return Project(folder)


@pytest.fixture(scope="session")
def check_out():
    return checked_out


@pytest.fixture
def fresh(tmp_path):
    return checked_out(tmp_path)


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """Tests must not change this one."""
    project = checked_out(tmp_path_factory.mktemp("finished"))
    project.snakemake()
    return project


@pytest.fixture
def project(finished, tmp_path):
    """The finished study, moved to another folder."""
    return Project(shutil.copytree(finished.folder, tmp_path / "moved"))
