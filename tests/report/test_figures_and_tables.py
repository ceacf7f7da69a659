"""Every figure and table, on a usual study and on the odd ones that a user may attach it to."""

from contextlib import chdir

import pytest
from in_process_jobs import make_metrics
from matplotlib.figure import Figure

from survdescent.config.settings import load_settings
from survdescent.core.registry import FIGURES, TABLES, VARIANTS
from survdescent.jobs import figure, page, table
from survdescent.planning.plan import Plan
from survdescent.report import theme
from survdescent.report.study_page import read_study_table

DATASETS = {
    "small": {"label": "=$x_1$ & <b>", "like": "scenario_a", "rows": 150, "continuous": 4, "predictive": 3},
    "few_events": {"like": "small", "rows": 20, "censoring": 0.9},
    "competing": {"like": "small", "competing": 0.4, "delayed_entry": 0.3},
    "untested": {"like": "small", "fractions": [0.8, 0.2, 0]},
}
SHARED = {
    "datasets": ["small"],
    "widths": [2, 4, 8],
    "seeds": 2,
    "epochs": 6,
    "kept_epochs": 2,
    "intervals": 4,
    "learning_rates": [0.05],
    "baselines": ["kaplan_meier", "cox_ph", "everyone_survives"],
    "metrics": ["uno_c", "d_calibration", "calibration_slope"],
    "figures": list(FIGURES),
    "tables": list(TABLES),
}
DIVERGING = 1e30
STUDIES = {
    "usual": {
        "variants": list(VARIANTS),
        "grids": [{}, {"depths": [1], "widths": [4]}, {"weight_decays": [0.01], "widths": [4]}],
    },
    "one_network_on_real_data": {
        "datasets": ["whas500"],
        "widths": [4],
        "seeds": 1,
        "epochs": 1,
        "baselines": [],
        "variants": [],
        "metrics": [],
    },
    "discrete_and_pooled": {
        "models": ["nnet_survival"],
        "learning_rates": [0.01, 0.05],
        "median_over": ["learning_rate"],
        "ensemble": 2,
        "stop": {"patience": 2, "min_delta": 0.3},
    },
    "all_diverged": {"learning_rates": [DIVERGING], "widths": [16, 24, 32]},
    "one_curve_diverged": {"learning_rates": [DIVERGING, 0.05], "widths": [32, 24, 16], "metrics": ["ici"]},
    "few_events": {"datasets": ["few_events"], "seeds": 3, "variants": list(VARIANTS)},
    "competing": {"datasets": ["competing"], "baselines": ["cox_ph", "random_survival_forest", "boosted"]},
    "no_test_rows": {"datasets": ["untested"], "widths": [4]},
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("studies")


def scored(root, study):
    """Run the study's jobs up to its metrics, in this process."""
    settings = load_settings({"datasets": DATASETS, "studies": {study: SHARED | STUDIES[study]}})
    with chdir(root):
        make_metrics(Plan(settings).studies[study])
    return root / "results" / study


def draw_only(drawn, png):
    """Laying out and saving take most of the time, and do not depend on what a study lacks."""
    drawn.set_layout_engine("none")
    drawn.draw_without_rendering()
    png.parent.mkdir(exist_ok=True)
    Figure(figsize=(0.1, 0.1)).savefig(png)


def reasons(folder):
    tables = {name: read_study_table(folder, name) for name in (*FIGURES, *TABLES)}
    return {name: rows["nothing_to_show"][0] for name, rows in tables.items() if "nothing_to_show" in rows}


@pytest.mark.parametrize("study", STUDIES)
def test_everything_is_made_or_says_why_not(root, study, monkeypatch):
    folder = scored(root, study)
    monkeypatch.setattr(figure, "save", draw_only)
    for name in FIGURES:
        figure.run(folder / f"figures/{name}.png", str(folder / "metrics.csv"), name)
    for name in TABLES:
        table.run(folder / f"tables/{name}.tex", str(folder / "metrics.csv"), name)
        rows = read_study_table(folder, name)
        assert len(rows), name
        assert (rows["failed"].sum() > 0) == ("diverged" in study), name
    page.run(folder / "report.html", str(folder / "metrics.csv"), [], [])
    assert "<b>" not in (folder / "report.html").read_text(encoding="utf-8")

    given = reasons(folder)
    if study == "usual":
        assert set(given) == {"margins", "rates_and_rules"}
    elif study == "all_diverged":
        assert given["decoupling"] == given["calibration"] == "Every network diverged."
    elif study == "discrete_and_pooled":
        assert set(given) == {"mechanism", "published_ibs", "depth", "margins", "paired_differences"}
    elif study == "competing":
        assert "Random survival forest is left out" in (folder / "report.html").read_text(encoding="utf-8")
        assert not {"discrimination", "prediction_error", "repairs", "calibration", "losses"} & set(given)
    elif study == "one_network_on_real_data":
        assert "cox_ph" in given["repairs"]
        assert "two seeds" in given["welch_tests"]
        assert "decoupling" not in given


def test_a_figure_is_saved_as_png_and_pdf(root):
    folder = scored(root, "usual")
    figure.run(folder / "figures/discrimination.png", str(folder / "metrics.csv"), "discrimination")
    assert (folder / "figures/discrimination.png").read_bytes().startswith(b"\x89PNG")
    assert (folder / "figures/discrimination.pdf").read_bytes().startswith(b"%PDF")


def test_a_figure_that_is_cut_short_says_so():
    drawn, rows = theme.a_row_each(range(theme.MOST_ROWS + 1), columns=1)
    assert len(rows) == theme.MOST_ROWS
    assert f"first {theme.MOST_ROWS} of {theme.MOST_ROWS + 1}" in drawn.get_suptitle()


def test_figures_and_tables_never_share_a_file():
    assert not set(FIGURES) & set(TABLES)
    assert not {*FIGURES, *TABLES} & {"summary", "by_epoch", "missing"}
