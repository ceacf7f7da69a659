"""`.python-version` and envs/constraints.txt state the versions. Other files that name one must agree."""

import os
import runpy
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

REPOSITORY = Path(__file__).parents[2]
GENERATOR = runpy.run_path(str(REPOSITORY / "envs/write_conda_environments.py"))
PYTHON_VERSION = (REPOSITORY / ".python-version").read_text().strip()
PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]


@pytest.mark.parametrize("filename", ["cpu.yaml", "gpu.yaml"])
def test_conda_environment_is_up_to_date(filename):
    assert (REPOSITORY / "envs" / filename).read_text() == GENERATOR["render_environments"]()[filename]


def test_dependencies_are_pinned_within_their_ranges():
    pins = GENERATOR["read_pins"]()
    requirements = map(Requirement, PROJECT["dependencies"])
    assert [str(r) for r in requirements if r.name not in pins or pins[r.name] not in r.specifier] == []


def test_package_and_image_use_python_version():
    assert PYTHON_VERSION in SpecifierSet(PROJECT["requires-python"])
    assert f"ARG BASE=python:{PYTHON_VERSION}-slim\n" in (REPOSITORY / "containers/Dockerfile").read_text()


@pytest.mark.parametrize(
    ("programs", "expected_message"),
    [({}, f"Python {PYTHON_VERSION} is required"), ({"python3": sys.executable}, "No C compiler")],
)
def test_install_names_missing_prerequisite(programs, expected_message, tmp_path):
    shutil.copy(REPOSITORY / ".python-version", tmp_path)
    for name, target in (programs | {"cat": shutil.which("cat")}).items():
        (tmp_path / name).symlink_to(os.path.realpath(target))
    command = ["/bin/sh", REPOSITORY / "envs/install.sh"]
    result = subprocess.run(command, cwd=tmp_path, env={"PATH": tmp_path}, capture_output=True, text=True)
    assert result.returncode == 1
    assert expected_message in result.stderr
    assert not (tmp_path / ".venv").exists()
