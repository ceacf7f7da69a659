import numpy as np
import pytest
from made_up_samples import model_of, sample_of, simulated, summed_loss
from scipy import stats

from survdescent.core.cox import fit_cox
from survdescent.core.errors import InputError
from survdescent.core.files import Archive, write_archive
from survdescent.core.product_limit import aalen_johansen
from survdescent.core.sample import Sample
from survdescent.core.truth import cause_specific
from survdescent.data.encoding import Encoder
from survdescent.data.simulators.indicator_weibull import fixed_effects
from survdescent.data.storage import read_stored_cohort, write_cohorts

SCENARIOS = [f"scenario_{letter}" for letter in "abcdefg"]


@pytest.mark.parametrize("name", [*SCENARIOS, "indicator_60"])
def test_censoring_share_and_event_times_follow_the_truth(name):
    cohort = simulated(name, rows=20_000)
    target = {"scenario_d": 0.9, "indicator_60": 0.55}.get(name, 0.3)
    assert 1 - cohort.outcomes.event.mean() == pytest.approx(target, abs=0.02)
    # Under the true model, the cumulative hazards at the observed times sum to the events.
    hazard = np.exp(cohort.truth.log_cumulative_hazard(cohort.outcomes.time[:, None]))
    assert hazard.sum() == pytest.approx(cohort.outcomes.events, abs=4 * np.sqrt(cohort.outcomes.events))


def test_uncensored_times_are_weibull():
    cohort = simulated("scenario_a", rows=5000, censoring=0)
    assert cohort.outcomes.event.all()
    survival = np.exp(-((0.5 * cohort.outcomes.time) ** 2) * np.exp(cohort.truth.score))
    assert stats.kstest(survival, "uniform").pvalue > 0.01


@pytest.mark.parametrize(
    ("name", "marginal"), [("scenario_a", stats.norm()), ("scenario_b", stats.lognorm(1))]
)
def test_continuous_marginals_and_their_copula(name, marginal):
    x = simulated(name, rows=10_000, correlation=0.4).features.values
    assert stats.kstest(x[:, 3], marginal.cdf).pvalue > 0.01
    latent = np.corrcoef(stats.norm.ppf(marginal.cdf(x)).T)
    np.testing.assert_allclose(latent[np.triu_indices(20, 1)], 0.4, atol=0.04)


def test_levels_are_equally_likely_and_only_the_first_feature_matters():
    cohort = simulated("scenario_c", rows=20_000)
    codes = cohort.features.values.astype(int)
    np.testing.assert_allclose([np.bincount(column) / 20_000 for column in codes.T], 0.1, atol=0.01)
    assert [np.ptp(cohort.truth.score[codes[:, 0] == level]) for level in range(10)] == [0] * 10
    assert np.abs(np.corrcoef(codes.T) - np.eye(5)).max() < 0.03


@pytest.mark.parametrize(("name", "inputs"), list(zip(SCENARIOS, [20, 20, 50, 20, 20, 25, 50], strict=True)))
def test_scenarios_have_their_stated_shape(name, inputs):
    sample = sample_of(name=name, rows=1000)
    assert (sample.x.shape, sample.sizes) == ((1000, inputs), (600, 200, 200))


@pytest.mark.parametrize(
    ("name", "predictive"), [("scenario_a", 10), ("scenario_b", 10), ("scenario_d", 10), ("scenario_g", 25)]
)
def test_cox_recovers_the_coefficients(name, predictive):
    cohort = simulated(name, rows=8000)
    x = cohort.features.values
    true = np.linalg.lstsq(x, cohort.truth.score)[0]
    assert (np.abs(true) > 1e-9).sum() == predictive
    tolerance = 5 / np.sqrt(cohort.outcomes.events)
    np.testing.assert_allclose(fit_cox(x, cohort.outcomes).coefficients, true, atol=tolerance)


@pytest.mark.parametrize("name", ["scenario_c", "scenario_f", "indicator_60"])
def test_cox_recovers_level_and_indicator_effects(name):
    cohort = simulated(name, rows=12_000)
    x = (
        Encoder.fit(cohort.features).encode(cohort.features)
        if name != "indicator_60"
        else cohort.features.values > 0
    )
    error = x @ fit_cox(x, cohort.outcomes).coefficients - cohort.truth.score
    assert error.std() < 1.5 * np.sqrt(x.shape[1] / cohort.outcomes.events) < 0.6 * cohort.truth.score.std()


def test_scenario_e_adds_the_stated_terms_to_scenario_a():
    linear, curved = simulated("scenario_a"), simulated("scenario_e")
    x = linear.features.values
    b = np.abs(np.linalg.lstsq(x, linear.truth.score)[0])
    terms = [
        0.5 * np.sqrt(b[i] * b[i + 1]) * x[:, i] * x[:, i + 1] + 0.3 * b[i] * (x[:, i] ** 2 - 1)
        for i in range(5)
    ]
    np.testing.assert_allclose(curved.truth.score, linear.truth.score + sum(terms), atol=1e-9)


def test_indicator_covariates_are_autoregressive_and_effects_are_shared():
    first, second = (simulated("indicator_60", seed, rows=10_000) for seed in (0, 1))
    np.testing.assert_allclose(np.cov(first.features.values.T)[5, 5:9], [1, 0.6, 0.36, 0.216], atol=0.04)
    effects = [np.linalg.lstsq(c.features.values > 0, c.truth.score)[0] for c in (first, second)]
    np.testing.assert_allclose(*effects, atol=1e-9)
    assert first.outcomes.time.max() == 0.6


@pytest.mark.parametrize("name", ["indicator_60", "indicator_200"])
def test_the_interpolation_papers_censoring_and_true_loss(name):
    censoring, losses = [], []
    for sample in (sample_of(seed, name, (0.4, 0.2, 0.4), rows=3500) for seed in range(10)):
        train = sample.outcomes_of("train")
        censoring.append(1 - sample.outcomes.event.mean())
        losses.append(
            summed_loss(model_of("deepsurv", train), sample.truth.score[:1400, None], train) / train.events
        )
    assert np.mean(censoring) == pytest.approx(0.55, abs=0.01)
    assert np.mean(losses) == pytest.approx(6.65, abs=0.05)


def test_an_unreachable_censoring_share_is_refused():
    with pytest.raises(InputError, match=r"censoring = 0\.05: no draw"):
        fixed_effects(2, 0.05)


@pytest.mark.parametrize("delayed_entry", [0, 0.6])
def test_each_cause_follows_its_true_hazard_from_entry_on(delayed_entry):
    cohort = simulated("scenario_f", rows=20_000, competing=0.3, delayed_entry=delayed_entry)
    outcomes = cohort.outcomes
    entry = outcomes.entry if delayed_entry else np.zeros(20_000)
    assert (len(outcomes), (entry > 0).mean(), (entry < outcomes.time).all()) == (20_000, delayed_entry, True)
    for truth, cause in zip(cause_specific(cohort.truth, 2), outcomes.by_cause(), strict=True):
        at_exit, at_entry = (np.exp(truth.log_cumulative_hazard(t[:, None])) for t in (cause.time, entry))
        assert (at_exit - at_entry).sum() == pytest.approx(cause.events, abs=4 * np.sqrt(cause.events))


def test_aalen_johansen_finds_the_population_behind_late_entry():
    whole, truncated = (
        simulated("scenario_a", rows=20_000, competing=0.3, delayed_entry=s) for s in (0, 0.6)
    )
    assert whole.outcomes.competing_events / whole.outcomes.ended.sum() == pytest.approx(0.3, abs=0.03)
    times = np.quantile(whole.outcomes.time, [0.2, 0.5, 0.8])
    for curve in ("incidence", "survival"):
        expected = getattr(whole.truth, curve)(times).mean(0)
        np.testing.assert_allclose(
            getattr(aalen_johansen(truncated.outcomes), curve)(times)[0], expected, atol=0.015
        )


def test_a_competing_truth_survives_storage(tmp_path):
    settings = {"rows": 100, "competing": 0.3, "delayed_entry": 0.5}
    cohort, sample = simulated("scenario_a", **settings), sample_of(**settings)
    write_cohorts(tmp_path / "cohort.npz", {0: cohort})
    write_archive(tmp_path / "sample.npz", {}, sample.arrays())
    with Archive(tmp_path / "cohort.npz") as cohorts, Archive(tmp_path / "sample.npz") as samples:
        for stored, made in ((read_stored_cohort(cohorts), cohort), (Sample.read(samples, 0), sample)):
            np.testing.assert_equal(vars(stored.truth), vars(made.truth))
            np.testing.assert_equal(stored.outcomes.arrays(), made.outcomes.arrays())
