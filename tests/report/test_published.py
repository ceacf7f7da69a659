import pytest
from made_up_results import cell, gathered

from survdescent.config.settings import load_settings
from survdescent.planning.cells import NetworkFit
from survdescent.planning.plan import Plan
from survdescent.planning.protocol import departures, published
from survdescent.report.tables import across_scenarios, selected_widths


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    cells = [cell([c - 0.01, c + 0.01], width) for width, c in {2: 0.8, 16: 0.7, 64: 0.75}.items()]
    cells += [cell([0.2, 0.3], 16, "ibs"), cell([0.5, 0.5], 16, "ibs", "mismatched_baseline")]
    cells += [cell([0.6, None], 16, depth=3), cell([0.9, 0.9], model="cox_ph")]
    return gathered(tmp_path_factory.mktemp("published"), cells)


def test_published_values_stand_beside_the_same_network_only(results):
    table = selected_widths.build(results).fillna({"width": 0}).set_index(["model", "width"])
    columns = ["C", "published_C", "IBS", "mismatched_IBS", "published_IBS", "failed"]
    expected = ["0.700 ± 0.014", "0.710 ± 0.051", "0.250 ± 0.071", "0.500 ± 0.000", "0.523 ± 0.035", 0]
    assert table.loc[("DeepSurv, depth 2", 16), columns].tolist() == expected
    assert table.loc[("DeepSurv, depth 3", 16), columns].tolist() == ["0.600", "", "", "", "", 1]
    assert table.loc[("DeepSurv, depth 2", 2048), ["place", "C"]].tolist() == ["not run", ""]
    assert table.loc[("Cox PH", 0), "published_C"] == "0.816 ± 0.035"


def test_a_published_width_that_differs_from_ours_is_named(results):
    row = across_scenarios.build(results).iloc[0]
    assert (row["widest"], row["published_widest"]) == ("0.750 ± 0.014 (64)", "0.784 ± 0.037 (2048)")


@pytest.mark.parametrize(("change", "kept"), [({"label": "Mine"}, True), ({"rows": 500}, False)])
def test_a_changed_dataset_loses_its_published_values(change, kept):
    settings = load_settings({"datasets": {"scenario_a": change}})
    found = published(settings.studies["dd_scenario_a"], settings.datasets)
    assert bool(found["values"]) == bool(found["tests"]) == kept


def test_every_shipped_study_plans_and_shares_its_cells(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = load_settings({})
    plan = Plan(settings.model_copy(update={"run": list(settings.studies)}))
    assert len(plan.studies) == len(settings.studies)
    cells = {
        name: {fit.name for fit, _ in study.fit_blocks if isinstance(fit, NetworkFit)}
        for name, study in plan.studies.items()
    }
    for name in ("dd_scenarios", "dd_weight_decay", "repairs", "epochs", "scaled_learning_rate", "dropout"):
        assert cells["dd_scenario_a"] <= cells[name]
        # A twin that was recorded in float32 has cells of its own where the full protocol uses bfloat16.
        assert {key for key in cells[f"{name}_cpu"] if "-w128-" not in key} < cells[name]
    for name, study in settings.studies.items():
        if name.endswith("_cpu"):
            assert settings.studies[study.full_protocol].full_protocol is None
            assert departures(study, settings.studies[study.full_protocol])
