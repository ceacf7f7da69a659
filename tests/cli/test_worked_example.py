import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

PAGE = (Path(__file__).parents[2] / "docs/validation.md").read_text(encoding="utf-8")
EXAMPLE = PAGE.partition("## A worked example")[2].partition("\n## ")[0]


def test_the_manuals_worked_example_gives_its_figures(tmp_path):
    script, commands = re.findall(r"```\w+\n(.*?)```", EXAMPLE, re.S)
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    for command in commands.replace("\\\n", "").splitlines():
        program, *arguments = shlex.split(command)
        run = [Path(sys.executable).with_name(program), *arguments]
        done = subprocess.run(run, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    assert len(done.stdout.splitlines()) == len(pd.read_csv(tmp_path / "late.csv")) + 1
    assert "development cohort" in (tmp_path / "validation/report.html").read_text(encoding="utf-8")
    measured = pd.read_csv(tmp_path / "validation/tables/performance.csv", index_col="measure")
    stated = re.findall(r"^\| (.+?) \| ([\d.]+) \| ([\d.]+) to ([\d.]+) \|$", EXAMPLE, re.M)
    assert len(stated) == 3
    for measure, *values in stated:
        found = measured.filter(like="by time 5").loc[measure].tolist()
        assert found == pytest.approx(list(map(float, values)), abs=0.011)
