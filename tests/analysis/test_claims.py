from itertools import product

import numpy as np
import pytest
from made_up_results import cell, gathered

from survdescent.analysis.claims.rulings import NOT_JUDGED, NOT_RUN, claims_table
from survdescent.analysis.claims.seed_values import Evidence, evidence_of
from survdescent.config.settings import load_settings
from survdescent.core.errors import InputError
from survdescent.planning.claims import get_evidence_paths, published_numbers
from survdescent.planning.protocol import read_published
from survdescent.report.claims_page import claims_markdown

NUMBERS = published_numbers()
ALL_WIDTHS = [2**power for power in range(1, 12)]
RATES = [0.00005, 0.0001, 0.0003, 0.0005, 0.001, 0.002]
BATCH_SIZES = [32, 64, 128, 256]
RULES = {name: {"patience": 10, "min_delta": 0.1} for name in ("loose", "middle", "strict")}


def noisy(mean, seeds=20, sd=0.02, stream=0):
    noise = np.random.default_rng([round(mean * 1000), stream]).normal(size=seeds)
    return mean + sd * (noise - noise.mean())


def curve(narrow, threshold, wide, widest=2048):
    """Means by width, straight between widths 2, 16 and 128 on a log scale."""
    means = np.interp(np.log2(ALL_WIDTHS), [1, 4, 7], [narrow, threshold, wide])
    return {width: mean for width, mean in zip(ALL_WIDTHS, means, strict=True) if width <= widest}


def evidence(folder, means, study="dd_scenario_a_cpu", seeds=20, epochs=10_000, dead=(), **measure):
    """`dead` lists the seeds whose network of width 2 is dead."""
    cells = []
    for width, mean in means.items():
        constant = np.isin(range(seeds), dead) & (width == 2)
        values = np.where(constant, 0.5, noisy(mean, seeds, stream=width))
        cells.append(cell(values, width, epochs=epochs, constant=constant, **measure))
    return Evidence({study: evidence_of(gathered(folder, cells))})


def rulings(found):
    table = claims_table(read_published("claims"), NUMBERS, found)
    assert claims_markdown(table).count("\n| ") == len(table) + table["section"].nunique()
    assert table["claim"].is_unique
    return table.set_index("claim")


def verdicts(found):
    return rulings(found)["verdict"]


DIP = "Scenario A: C dips near the threshold and rises again past it"
IN_FULL = "Scenario A: C recovers in full"
VALUE = "Scenario A, width 16: Harrell's C"
TEST = "C of Scenario A, width 2, against width 16"
NO_DESCENT = "Nnet-Survival: test loss rises, with no second descent"


@pytest.mark.parametrize(
    ("means", "expected"),
    [
        (curve(0.80, 0.71, 0.801), ["holds", "holds", "holds", "holds"]),
        (curve(0.80, 0.60, 0.70), ["holds", "holds in part", "does not hold", "holds"]),
        (curve(0.60, 0.71, 0.80), ["does not hold", "does not hold", "holds", "does not hold"]),
    ],
)
def test_verdicts_follow_the_numbers(tmp_path, means, expected):
    found = verdicts(evidence(tmp_path, means))
    assert found[[DIP, IN_FULL, VALUE, TEST]].tolist() == expected
    assert found["Scenario B, width 2048: Harrell's C"] == NOT_RUN


@pytest.mark.parametrize(("widest", "dip"), [(64, NOT_JUDGED), (1024, "holds")])
def test_a_narrow_run_leaves_a_wide_claim_unjudged(tmp_path, widest, dip):
    found = rulings(evidence(tmp_path, curve(0.80, 0.71, 0.801, widest)))
    assert found.loc[[DIP, IN_FULL], "verdict"].tolist() == [dip, NOT_JUDGED]
    assert found.loc[IN_FULL, "speaks_of"] == "widths 2–2048"
    assert found.loc[IN_FULL, "protocol"].endswith(f"widths 2–{widest}")


def test_a_wide_end_with_few_seeds_judges_no_wide_claim(tmp_path):
    means = curve(0.80, 0.71, 0.801).items()
    cells = [cell(noisy(mean, 2 if width > 512 else 20), width, epochs=10_000) for width, mean in means]
    found = verdicts(Evidence({"dd_scenario_a": evidence_of(gathered(tmp_path, cells))}))
    assert found[[DIP, IN_FULL]].tolist() == ["holds", "inconclusive"]


def test_few_seeds_are_inconclusive_and_few_epochs_do_not_count(tmp_path):
    means = curve(0.80, 0.71, 0.801)
    assert set(verdicts(evidence(tmp_path, means, seeds=5))[[DIP, IN_FULL, VALUE, TEST]]) == {"inconclusive"}
    assert set(verdicts(evidence(tmp_path, means, epochs=50))) == {NOT_RUN}


@pytest.mark.parametrize(
    ("dead", "expected"), [(range(3), ["holds", "holds in part"]), (range(12), ["inconclusive"] * 2)]
)
def test_a_full_recovery_does_not_rest_on_dead_networks(tmp_path, dead, expected):
    """Living networks of width 2 reach 0.80, and wide ones 0.77, which is above any other mean."""
    means = curve(0.80, 0.65, 0.77) | {4: 0.76}
    found = rulings(evidence(tmp_path, means, dead=dead))
    assert found.loc[[DIP, IN_FULL], "verdict"].tolist() == expected
    assert f"{len(dead)} with a dead network" in found.loc[IN_FULL, "protocol"]
    assert f"{20 - len(dead)} seeds" in found.loc[IN_FULL, "ours"]


def test_a_difference_that_dead_networks_decide_says_so(tmp_path):
    found = evidence(tmp_path, {2: 0.9, 16: 0.75}, "dd_scenarios", 40, dead=range(14), dataset="scenario_d")
    claim = "Scenario D (90% censored): C falls by less than scenario A's 0.095"
    assert verdicts(found)[claim] == "turns on dead networks"


def test_a_published_test_is_repeated_on_as_many_seeds_as_it_had(tmp_path):
    """This difference is far within the noise of 20 seeds, and significant among 2,000."""
    values = {width: np.tile(noisy(mean, stream=width), 100) for width, mean in {2: 0.753, 16: 0.75}.items()}
    cells = [cell(own, width, epochs=10_000, dataset="scenario_d") for width, own in values.items()]
    found = rulings(Evidence({"dd_flat_scenarios_cpu": evidence_of(gathered(tmp_path, cells))}))
    ruling = found.loc["C of Scenario D, width 2, against width 16"]
    assert ruling["verdict"] == "holds"
    assert "on 20 seeds" in ruling["ours"]


def test_a_published_test_that_dead_networks_decide_says_so(tmp_path):
    found = evidence(tmp_path, {2: 0.82, 2048: 0.78}, dead=range(2))
    assert verdicts(found)["C of Scenario A, width 2, against width 2048"] == "turns on dead networks"


def pooled_evidence(folder, by_rule, batch_sizes=BATCH_SIZES, rates=RATES):
    cells = [
        cell(
            noisy(mean, 10, stream=width * batch_size + RATES.index(rate)),
            width,
            "loss",
            variant,
            model="nnet_survival",
            batch_size=batch_size,
            learning_rate=rate,
            epochs=5000,
        )
        for variant, means in by_rule.items()
        for (width, mean), batch_size, rate in product(means.items(), batch_sizes, rates)
    ]
    results = gathered(folder, cells, median_over=["batch_size", "learning_rate"], plateaus=RULES)
    return Evidence({"interpolation_grid_cpu": evidence_of(results)})


RISES = {width: 2 + np.log2(width) for width in ALL_WIDTHS[:9]}
PEAKS = curve(2, 8, 4, widest=512)


def under_rules(loose, others):
    return {"final": others, "plateau_loose": loose, "plateau_middle": others, "plateau_strict": others}


@pytest.mark.parametrize(
    ("loose", "others", "expected"),
    [(RISES, RISES, "holds"), (PEAKS, PEAKS, "does not hold"), (RISES, PEAKS, "turns on the stopping rule")],
)
def test_a_verdict_that_turns_on_an_open_choice_names_it(tmp_path, loose, others, expected):
    found = rulings(pooled_evidence(tmp_path, under_rules(loose, others))).loc[NO_DESCENT]
    assert found["verdict"] == expected
    assert found["ours"].startswith("Loose, holds" if loose is RISES else "Loose, does not hold")
    assert found["speaks_of"] == "widths 2–512, median of 24 settings"


@pytest.mark.parametrize(
    "partial",
    [
        {"by_rule": under_rules(PEAKS, PEAKS), "batch_sizes": [128, 256], "rates": RATES[-2:]},
        {"by_rule": {"final": PEAKS, "plateau_strict": PEAKS}},
    ],
    ids=["4 of 24 settings", "one stopping rule"],
)
def test_a_partial_run_leaves_a_pooled_claim_unjudged(tmp_path, partial):
    found = rulings(pooled_evidence(tmp_path, **partial)).loc[NO_DESCENT]
    assert found["verdict"] == NOT_JUDGED
    assert "from width 2 to 16" in found["ours"]


def test_every_claim_on_networks_records_its_widths():
    table = claims_table(read_published("claims"), NUMBERS, Evidence({}))
    unscoped = table.loc[table["speaks_of"] == "", "claim"]
    assert unscoped.str.contains("theorem|Cox PH:|forest:").all()


@pytest.mark.parametrize(
    ("mean", "expected"), [(0.52, "holds"), (0.47, "inconclusive"), (0.2, "does not hold")]
)
def test_a_level_must_lie_in_its_range(tmp_path, mean, expected):
    found = verdicts(evidence(tmp_path, {2: 0.1, 128: mean, 256: 0.1}, metric="ibs"))
    assert found["Scenario A: past the threshold the IBS is near 0.52"] == expected


@pytest.mark.parametrize(("passed", "expected"), [([1, 1], "holds"), ([1, 0], "does not hold")])
def test_one_broken_bound_refutes_a_theorem(tmp_path, passed, expected):
    rows = cell([0.7, 0.7], 64, epochs=9)
    check = {
        "table": "epochs",
        "cell": rows[0]["cell"],
        "member": 0,
        "split": "train",
        "metric": "bounds_hold",
    }
    rows += [check | {"seed": 0, "epoch": epoch, "value": value} for epoch, value in enumerate([1, *passed])]
    found = Evidence({"interpolation_theory": evidence_of(gathered(tmp_path, [rows]))})
    assert verdicts(found)["DeepSurv (theorem 4.3)"] == expected


@pytest.mark.parametrize("arithmetic", ["float32", "bfloat16"])
def test_a_claim_says_if_it_rests_on_bfloat16(tmp_path, arithmetic):
    found = evidence(tmp_path, {2: 0.8, 512: 0.77}, arithmetic=arithmetic).find(["dd_scenario_a_cpu"], {})
    assert found.protocol.endswith("bfloat16") == (arithmetic == "bfloat16")


def test_claims_are_not_judged_on_a_study_that_a_user_changed():
    settings = load_settings({"run": ["dd_scenario_a_cpu"], "datasets": {"scenario_a": {"rows": 50}}})
    with pytest.raises(InputError, match="about the shipped study dd_scenario_a_cpu"):
        get_evidence_paths(settings)
