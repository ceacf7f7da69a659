import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import numpy as np
import pytest
import torch
from simulated_risks import simulate_cohort
from sklearn.base import clone
from threadpoolctl import OpenBLASController, threadpool_info, threadpool_limits

import survdescent as sd
from survdescent.estimators.pycox_recipe import PycoxRecipe
from survdescent.estimators.threads import limit_blas_threads

X, Y, _ = simulate_cohort("linear", 200, 0)

FORK_SCRIPT = """
import os, signal, torch
import survdescent as sd
from simulated_risks import simulate_cohort

X, y, _ = simulate_cohort("linear", 10_000, 0)

def fit_and_predict():
    sd.NeuralSurvival("deephit", 512, 2, depth=1, epochs=1, progress=False).fit(X[:2500], y[:2500])
    sd.BoostedSurvival(most_trees=10).fit(X[:500], y[:500]).predict(X)

torch.set_num_threads(2)  # MKL then ignores OpenMP's thread count
fit_and_predict()
if not (child := os.fork()):
    signal.alarm(60)
    fit_and_predict()
    torch.ones(10**6).exp()
    os._exit(0)
assert os.waitpid(child, 0)[1] == 0, "the child hung"
assert torch.get_num_threads() == 2
"""


@pytest.fixture
def two_threads():
    with threadpool_limits(2):
        # Otherwise threadpoolctl lets only this thread change the BLAS count.
        OpenBLASController.clear_controlling_thread()
        yield


def get_thread_counts(user_api):
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == user_api}


def test_blas_thread_count_is_restored_after_overlapping_limits(two_threads):
    has_entered, may_exit = Event(), Event()

    def hold_limit():
        with limit_blas_threads():
            has_entered.set()
            assert may_exit.wait(timeout=60)

    with ThreadPoolExecutor(1) as pool:
        with limit_blas_threads():
            future = pool.submit(hold_limit)
            assert has_entered.wait(timeout=60)
            counts_while_held = get_thread_counts("blas")
        may_exit.set()
        future.result()
        assert counts_while_held == {1}
        assert get_thread_counts("blas") == {2}


@pytest.mark.parametrize("estimator", [sd.AutoSurvival(progress=False), PycoxRecipe()], ids=repr)
def test_concurrent_fits_match_serial_fit_and_keep_global_state(estimator, two_threads):
    def fit_and_predict(_):
        return clone(estimator).fit(X, Y).predict(X)

    generator_state = torch.get_rng_state()
    expected = fit_and_predict(0)
    with ThreadPoolExecutor(3) as pool:
        for predicted in pool.map(fit_and_predict, range(3)):
            np.testing.assert_allclose(predicted, expected, rtol=1e-6)
        assert get_thread_counts("blas") == get_thread_counts("openmp") == {2}
    assert torch.equal(torch.get_rng_state(), generator_state)


def test_forked_child_does_not_hang_after_wide_fit():
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    subprocess.run(
        [sys.executable, "-c", FORK_SCRIPT], env=environment, cwd=Path(__file__).parents[1], check=True
    )
