"""What a study's report says first, and how it names what the package does not know."""

import numpy as np
import pytest
from made_up_results import cell, gathered

from survdescent.analysis.summary import dead_networks
from survdescent.analysis.verdict import judge
from survdescent.report.figures import prediction_error
from survdescent.report.labels import curve_label
from survdescent.report.study_summary import result_sentences, training_sentence
from survdescent.report.tables import all_metrics, selected_widths, verdicts

WIDTHS = (2, 16, 128)


def curve(means, metric="harrell_c", seeds=20, dead=0, **facts):
    """The first `dead` seeds of width 2 have a C of 0.5."""
    cells = []
    for width, mean in zip(WIDTHS, means, strict=True):
        noise = np.random.default_rng(width).normal(0, 0.004, seeds)
        constant = (np.arange(seeds) < dead) & (width == 2)
        values = np.where(constant, 0.5, mean + noise - noise.mean())
        cells.append(cell(values, width, metric, constant=constant, **facts))
    return cells


def said(folder, cells):
    (sentences,) = result_sentences(gathered(folder, cells)).values()
    return " ".join(sentences)


@pytest.mark.parametrize(
    ("means", "words"),
    [
        ((0.8, 0.7, 0.8), "to 0.700 at width 16, then recovers to 0.800 at width 128. No shortfall"),
        (
            (0.8, 0.7, 0.75),
            "worsens from 0.800 at width 2 to 0.700 at width 16, then recovers in part, to 0.750",
        ),
        ((0.8, 0.7, 0.701), "at width 16, and does not recover by width 128."),
        ((0.8, 0.7, 0.6), "to 0.600 at width 128, the widest tried."),
        (
            (0.6, 0.7, 0.8),
            "is not shown to worsen with width: it is 0.600 at width 2 and 0.800 at width 128.",
        ),
    ],
)
def test_each_shape_is_told_in_plain_words(tmp_path, means, words):
    text = said(tmp_path, curve(means))
    assert words in text
    assert "pattern" not in text


def test_few_seeds_are_only_described(tmp_path):
    text = said(tmp_path, curve((0.8, 0.7, 0.75), seeds=3))
    assert "ranges from 0.800 at width 2 to 0.700 at width 16. Testing the curve's shape would need" in text


def test_the_worst_ibs_is_set_beside_its_remedy_and_the_simple_models(tmp_path):
    cells = [*curve((0.12, 0.25, 0.2), "ibs"), *curve((0.12, 0.13, 0.12), "ibs", variant="early_stopped")]
    cells += [cell([0.11], None, "ibs", model="cox_ph"), cell([0.21], None, "ibs", model="kaplan_meier")]
    assert said(tmp_path, cells).endswith(
        "At width 16 it is 0.130 with early stopping. "
        "For comparison, Cox PH gives 0.110 and ignoring every covariate gives 0.210."
    )


def test_dead_networks_do_not_make_a_recovery_full(tmp_path):
    results = gathered(tmp_path, curve((0.8, 0.6, 0.77), dead=3))
    ((sentence,),) = result_sentences(results).values()
    assert "worsens from 0.800 at width 2" in sentence
    assert "recovers in part" in sentence
    assert "the means of the 17 seeds with no dead network" in sentence
    (row,) = verdicts.build(results).to_dict("records")
    assert (row["verdict"], row["verdict_with_dead"], row["constant"]) == ("pattern B", "double descent", 3)
    assert "Dead: 3." in training_sentence(results)


def test_verdict_row_takes_shape_estimates_and_p_values_from_same_seeds(tmp_path):
    results = gathered(tmp_path, curve((0.8, 0.6, 0.77), dead=3))
    (row,) = verdicts.build(results).to_dict("records")
    values = results.metric("harrell_c").pivot_table("value", "seed", "width")
    values = values.drop(index=dead_networks(results)["seed"])
    expected = judge(values.to_numpy(), values.columns, higher_is_better=True)
    assert (row["verdict"], row["seeds"]) == (expected.shape, 17)
    for part in ("rise", "recovery", "gap"):
        change = getattr(expected, part)
        assert (row[part], row[f"{part}_p"]) == pytest.approx((change.size, change.p_value))


def test_networks_that_ran_out_of_epochs_are_counted(tmp_path):
    cells = [cell([50, 50, 35], 2, "epoch", split="train", epochs=50)]
    results = gathered(tmp_path, cells, stop={"patience": 10, "min_delta": 0.1})
    assert training_sentence(results).endswith("before the stopping rule was met: 2.")


def test_a_users_loss_goes_by_its_class_unless_two_share_that_name(tmp_path):
    models = ["mine.py:Exponential", "a.py:Weibull", "b.py:Weibull"]
    results = gathered(tmp_path, [cell([0.7], 2, model=model) for model in models])
    assert [curve_label(results, {"model": model}) for model in models] == ["Exponential", *models[1:]]


def test_a_baseline_that_was_left_out_keeps_its_place_and_gives_its_reason(tmp_path):
    reason = "it cannot take competing events"
    forest = cell([np.nan], None, "ibs", model="random_survival_forest", note=reason)
    cox = cell([0.1], None, "ibs", model="cox_ph", note="one column was redundant")
    results = gathered(tmp_path, [*curve((0.12, 0.25, 0.2), "ibs"), forest, cox])
    assert training_sentence(results).endswith(f"Random survival forest is left out on Scenario A: {reason}.")
    for table in (all_metrics, selected_widths):
        reasons = table.build(results).set_index("model")["left_out"].replace("", None).dropna()
        assert reasons.tolist() == [reason]
        assert "forest" in reasons.index[0]
    legend = [text.get_text() for text in prediction_error.draw(results)[0].legends[0].texts]
    assert {"Cox PH", "Random survival forest: left out where unsuited"} <= set(legend)


def test_a_width_that_diverged_does_not_silence_its_curve(tmp_path):
    cells = [cell([0.8, 0.8], 2), cell([0.7, 0.7], 16), cell([None, None], 128)]
    assert "ranges from 0.800 at width 2 to 0.700 at width 16." in said(tmp_path, cells)
