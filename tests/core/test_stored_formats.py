"""Files that a release wrote keep opening. Never rewrite format_1/: add a folder for a new format."""

from pathlib import Path

import numpy as np
import pandas as pd

from survdescent.analysis.results import Results
from survdescent.core.files import Archive
from survdescent.core.sample import Sample
from survdescent.jobs import evaluate
from survdescent.jobs.stored_cohort import cohort_in

STUDY, STORE = (Path(__file__).with_name("format_1") / name for name in ("study", "store"))
KEY = ["model", "split", "metric"]


def written_metrics():
    return pd.read_csv(STUDY / "metrics.csv").set_index(KEY)["value"].sort_index()


def test_a_study_of_format_1_opens_whole():
    opened = Results(STUDY).table("metrics").set_index(KEY)["value"].sort_index()
    pd.testing.assert_series_equal(opened, written_metrics())


def test_fits_of_format_1_score_as_they_did(tmp_path):
    fits = list(STORE.glob("*/*.npz"))
    cells = [[{"cell": path.parent.name}] for path in fits]
    asked = {"variants": ["final"], "metrics": ["harrell_c", "ibs"], "details": []}
    evaluate.run(tmp_path / "scores.parquet", fits, STORE / "split.npz", cells, [0], "small", asked)
    rows = pd.read_parquet(tmp_path / "scores.parquet")
    rows["model"] = rows.groupby("cell")["model"].transform("first")
    scored = rows.query("table == 'metrics'").set_index(KEY)["value"]
    expected = written_metrics().drop("true_model")
    assert set(scored.index.unique("model")) == {"deepsurv", "nnet_survival", "cox_ph"}
    np.testing.assert_allclose(scored[expected.index], expected, rtol=1e-9)


def test_a_cohort_of_format_1_holds_the_rows_of_its_split():
    with Archive(STORE / "split.npz") as archive:
        times = Sample.read(archive, 0).outcomes.time
    assert sorted(cohort_in(str(STORE / "cohort.npz")).outcomes.time) == sorted(times)
