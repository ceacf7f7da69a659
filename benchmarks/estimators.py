"""The Python estimators beside other libraries', on one core.

python -m benchmarks.estimators [cox] [networks] [auto] [shapes]
"""

import os
import sys
import tempfile
import time
import tracemalloc
import warnings

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import survdescent as sd

os.environ.setdefault("PYCOX_DATA_DIR", tempfile.gettempdir())


def cohort(rows, features, ties=False, entry=False, competing=False):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(rows, features))).add_prefix("x")
    score = X.iloc[:, :5] @ np.resize([0.5, -0.4, 0.3], min(5, features)) + 0.3 * X["x0"] * X["x1"]
    ends = random.exponential(size=(3, rows)) * [10 / np.exp(score), np.full(rows, 20), np.full(rows, 30)]
    ends = ends[: 2 + competing]
    y = pd.DataFrame({"time": np.ceil(ends.min(0)) if ties else ends.min(0), "event": ends.argmin(0) == 0})
    if competing:
        y["competing"] = ends.argmin(0) == 2
    if entry:
        y["entry"] = y["time"] * random.random(rows) * (random.random(rows) < 0.5)
    return X, y


def seconds(work, rounds=3):
    """The least CPU time, which leaves out imports that the first round pays."""
    times = []
    for _ in range(rounds):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def cox():
    from lifelines import CoxPHFitter
    from sksurv.linear_model import CoxPHSurvivalAnalysis
    from sksurv.util import Surv

    for shape in ((2000, 20), (100_000, 50)):
        X, y = cohort(*shape)
        rounds = 3 if shape[0] < 10_000 else 1
        ours = seconds(lambda X=X, y=y: sd.CoxPH().fit(X, y))
        tracemalloc.start()
        sd.CoxPH().fit(X, y)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        structured, joined = Surv.from_arrays(y["event"], y["time"]), X.join(y)
        lifelines = seconds(lambda joined=joined: CoxPHFitter().fit(joined, "time", "event"), rounds)
        sksurv = seconds(lambda X=X, y=structured: CoxPHSurvivalAnalysis(ties="efron").fit(X, y), rounds)
        print(
            f"CoxPH at {shape}: {ours:.3f} s and {peak / 1e6:.0f} MB; "
            f"{lifelines / ours:.1f}x lifelines, {sksurv / ours:.1f}x scikit-survival"
        )


def networks():
    import torch
    import torchtuples
    from pycox.models import CoxPH

    X, y = cohort(2000, 20)
    x, labels = X.to_numpy(np.float32), (y["time"].to_numpy(np.float32), y["event"].to_numpy(np.float32))
    for dropout in (0.0, sd.NeuralSurvival().dropout):
        model = sd.NeuralSurvival(width=32, dropout=dropout, epochs=100, batch_size=256, early_stopping=False)

        def five_fits(dropout=dropout):
            for _ in range(5):
                net = torchtuples.practical.MLPVanilla(20, [32, 32], 1, False, dropout)
                peer = CoxPH(net, torch.optim.Adam(net.parameters(), 0.003), device="cpu")
                peer.fit(x, labels, 256, 100, verbose=False)
                peer.compute_baseline_hazards()

        ours, theirs = seconds(lambda model=model: model.fit(X, y)), seconds(five_fits, 2)
        print(
            f"5 networks, width 32, 100 epochs, dropout {dropout}: {ours:.2f} s, {theirs / ours:.1f}x pycox"
        )


def auto():
    from benchmarks.cohorts import outcomes
    from benchmarks.peers import PEERS, tuned

    X, y = cohort(2000, 20)
    first, ours = (seconds(lambda: sd.AutoSurvival(progress=False).fit(X, y), 1) for _ in range(2))
    x = X.to_numpy(np.float32)
    peers = sum(seconds(lambda peer=peer: tuned(peer, x, outcomes(y)), 1) for peer in PEERS.values())
    print(f"AutoSurvival at (2000, 20): {ours:.2f} s ({first:.2f} s at first), {peers / ours:.0f}x its peers")


def shapes():
    cases = [
        (150, 7),
        (2000, 20, True),
        (2000, 20, False, True, True),
        (500, 2000),
        (20_000, 10),
        (100_000, 50),
    ]
    print("rows, features, ties, entry, competing: seconds to fit, and to predict two times and the risk")
    for case in cases:
        X, y = cohort(*case)
        for model in (sd.CoxPH(shrink=True), sd.BoostedSurvival(), sd.AutoSurvival(True, progress=False)):
            fit = seconds(lambda m=model, X=X, y=y: m.fit(X, y), 1 + (case == cases[0]))
            predict = seconds(lambda m=model, X=X: (m.predict_incidence(X, [2, 9]), m.predict(X)), 1)
            print(f"{case} {type(model).__name__}: {fit:.2f}, {predict:.2f}", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", FutureWarning)  # pycox's, about pandas
    for name in sys.argv[1:] or ["auto", "cox", "networks", "shapes"]:
        with threadpool_limits(1):
            {"cox": cox, "networks": networks, "auto": auto, "shapes": shapes}[name]()
