import json
import subprocess
import sys

import pandas as pd
import pytest
from made_up_files import people
from typer.testing import CliRunner

from survdescent.cli import app
from survdescent.cli.options import join_names, split_names
from survdescent.core.errors import InputError

AWKWARD = ["weight, kg", "[bold]it's $HOME[/]", '\x1b[31m"red"']
OUTCOME = ["--time", "months", "--event", "STATUS", "--event-value", "dead"]


@pytest.fixture
def path(tmp_path):
    rows = range(40)
    columns = {
        "id": rows,
        "Months": [None, *(row * 7 % 11 for row in rows[1:])],
        "Status": ["Dead", "Alive"] * 20,
        "copy": [1, 0] * 20,
        **{name: [row % 3 for row in rows] for name in AWKWARD},
    }
    path = tmp_path / "my {trial}.csv"
    pd.DataFrame(columns).to_csv(path, index=False)
    return str(path)


def inspect(*arguments):
    return CliRunner().invoke(app, ["inspect", *arguments], catch_exceptions=False).stdout


def test_json_counts_and_suggestions(path):
    summary = json.loads(inspect(path, *OUTCOME, "--json"))
    assert [summary[key] for key in ("rows", "events", "censored", "dropped")] == [39, 19, 20, 1]
    assert [feature["name"] for feature in summary["features"]] == AWKWARD
    assert list(summary["set_aside"]) == ["id", "copy"]


def test_an_accepted_check_is_shown_and_stays_in_the_command(path):
    named = ["--features", 'copy,"Weight, kg"', "--categorical", '"weight, kg"', "--group", "id"]
    summary = json.loads(inspect(path, *OUTCOME, *named, "--accept", "leak", "--json"))
    assert [feature["kind"] for feature in summary["features"]] == ["numeric", "categorical"]
    assert (list(summary["warnings"]), summary["groups"]) == (["leak"], 39)
    assert "--accept leak" in summary["command"]
    assert summary["command"].endswith("""--categorical '"weight, kg"' --group id --out audit""")


def test_summary_shows_text_as_text_and_ends_with_a_command_that_a_shell_reads_back(path):
    output = inspect(path, *OUTCOME)
    assert AWKWARD[1] in output
    assert "\x1b[31m" not in output
    script = f"printf '%s\\0' {output.splitlines()[-1]}"
    words = subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True).stdout
    assert words.split("\0") == [
        *("survdescent", "audit", path, "--time", "Months", "--event", "Status", "--event-value", "dead"),
        *("--features", join_names(AWKWARD), "--out", "audit", ""),
    ]


def test_no_command_without_features(tmp_path):
    (tmp_path / "bare.csv").write_text("t,e\n1,1\n2,0\n")
    with pytest.raises(InputError, match="Name some with --features"):
        inspect(str(tmp_path / "bare.csv"), "--time", "t", "--event", "e")


def test_bad_input_is_one_line_and_loads_no_modelling_library(path):
    program = ["-X", "importtime", "-c", "from survdescent.cli import main; main()"]
    command = [sys.executable, *program, "inspect", path, *OUTCOME[:4]]
    result = subprocess.run(command, capture_output=True, text=True)
    *imports, message = result.stderr.splitlines()
    assert result.returncode == 1
    assert "id, Months, Status" in result.stdout
    assert message.startswith("Error: ")
    assert "'Alive' (20 rows), 'Dead' (20 rows)" in message
    assert all(line.startswith("import time:") for line in imports)
    assert not {line.split()[-1] for line in imports} & {"torch", "scipy", "sklearn"}


@pytest.mark.parametrize(
    ("rows", "changes", "shown"),
    [(60, {"size_mm": 999}, "Rows used  60"), (12, {}, "Rows used  12"), (60, {"died": 2}, "Columns")],
)
def test_inspect_shows_what_it_read_and_then_refuses_as_audit_does(tmp_path, rows, changes, shown):
    frame = people(rows, deaths=2 * rows // 3)
    frame.loc[:2, list(changes)] = list(changes.values())
    frame.to_csv(tmp_path / "a.csv", index=False)
    given = [str(tmp_path / "a.csv"), "--time", "months", "--event", "died", "--features", "age,size_mm"]
    inspected = CliRunner().invoke(app, ["inspect", *given])
    audited = CliRunner().invoke(app, ["audit", *given, "--out", str(tmp_path / "out")])
    assert isinstance(inspected.exception, InputError)
    assert str(inspected.exception) == str(audited.exception)
    assert shown in inspected.stdout
    assert "survdescent audit" not in inspected.stdout


def test_the_command_carries_every_option(tmp_path):
    frame = people().assign(entry=0.05, died=[0, 1, 2] * 20)
    frame.to_csv(tmp_path / "a.csv", index=False)
    given = "--time months --event died --event-value 1 --competing-value 2 --entry entry --missing -9"
    summary = json.loads(inspect(str(tmp_path / "a.csv"), *given.split(), "--json"))
    assert [summary[key] for key in ("events", "competing", "censored")] == [20, 20, 20]
    assert summary["command"].endswith(f"{given} --features age,sex,size_mm --out audit")


def test_lists_of_names():
    assert split_names(["a, b,", join_names(AWKWARD)]) == ["a", "b", *AWKWARD]
    assert split_names(None) == []
    with pytest.raises(InputError, match="misplaced quotation mark"):
        split_names(['a,"b'])
