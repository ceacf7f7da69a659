import resource
import signal
from contextlib import contextmanager

import numpy as np
import pytest
import torch
from made_up_samples import CPU, members_of

from survdescent.core.errors import InputError
from survdescent.core.files import Archive
from survdescent.core.recipe import Plateau
from survdescent.training import checkpoints
from survdescent.training.checkpoints import Block
from survdescent.training.progress import Progress
from survdescent.training.stack import Stack

# Members stop at different epochs, so a resumed stack is smaller than it began.
RECIPE = {
    "epochs": 60,
    "kept_epochs": 8,
    "keep_weights": True,
    "dropout": 0.2,
    "learning_rate": 0.01,
    "stop": Plateau(10, 0.5),
    "plateaus": {"loose": Plateau(5, 0.1, "validation")},
}


class Killed(BaseException):
    pass


@pytest.fixture(scope="module")
def members():
    return members_of(range(4), **RECIPE)


@pytest.fixture(scope="module")
def unbroken(members, tmp_path_factory):
    output = tmp_path_factory.mktemp("unbroken") / "block.npz"
    train(members, output, interval=60)
    return contents(output)


@pytest.fixture
def output(tmp_path):
    return tmp_path / "block.npz"


def train(members, output, killed_after=None, identity="these settings", interval=0):
    """Gives the number of epochs that were run."""
    epochs = []

    def on_progress(behind, ran):
        epochs.append(behind)
        if len(epochs) == killed_after:
            raise Killed

    Block(output, identity, CPU, interval, on_progress).train([members], {})
    return len(epochs)


def kill(members, output, epochs, **options):
    with pytest.raises(Killed):
        train(members, output, killed_after=epochs, **options)
    return next(output.with_suffix(".checkpoint").glob("*.npz"))


def contents(output):
    with Archive(output) as archive:
        return archive.header, archive.under("")


def last_epochs(result):
    return [member["curve"][-1]["epoch"] for member in result[0]["members"]]


def test_a_block_killed_again_and_again_ends_the_same_bit_for_bit(members, output, unbroken):
    assert len(set(last_epochs(unbroken))) > 1
    kills = (max(last_epochs(unbroken)) - 1) // 3
    for _ in range(kills):
        kill(members, output, 4)  # the fourth epoch is lost
    assert not output.exists()
    assert train(members, output) == max(last_epochs(unbroken)) - 3 * kills
    np.testing.assert_equal(contents(output), unbroken)


def test_a_kill_loses_no_more_than_the_interval(members, output, monkeypatch):
    seconds = []
    run_epoch = Stack.run_epoch
    monkeypatch.setattr(Stack, "run_epoch", lambda stack: (seconds.append(1), run_epoch(stack)))
    monkeypatch.setattr(checkpoints.time, "monotonic", lambda: len(seconds))
    assert contents(kill(members, output, 14, interval=5))[0]["epoch"] == 10


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[: len(data) // 2], lambda data: b"", lambda data: data[:200] + b"?" + data[201:]],
)
def test_a_damaged_checkpoint_is_reported_and_not_used(members, output, unbroken, damage, capsys):
    checkpoint = kill(members, output, 8)
    checkpoint.write_bytes(damage(checkpoint.read_bytes()))
    train(members, output, interval=60)
    assert "is damaged: starting this stack again" in capsys.readouterr().out
    np.testing.assert_equal(contents(output), unbroken)


def test_a_checkpoint_from_other_settings_is_not_used(members, output, unbroken, capsys):
    kill(members_of(range(4), **RECIPE | {"weight_decay": 0.1}), output, 8, identity="other settings")
    train(members, output, interval=60)
    assert "from other settings or code" in capsys.readouterr().out
    np.testing.assert_equal(contents(output), unbroken)


def test_a_finished_block_leaves_only_its_output(members, output):
    train(members, output, interval=60)
    assert list(output.parent.iterdir()) == [output]


@contextmanager
def files_limited_to(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_a_failed_write_says_so_and_spares_the_last_checkpoint(members, output, unbroken):
    checkpoint = kill(members, output, 8)
    saved = checkpoint.read_bytes()
    with (
        pytest.raises(InputError, match=r"Could not write .*: File too large"),
        files_limited_to(len(saved) // 2),
    ):
        train(members, output)
    assert list(checkpoint.parent.iterdir()) == [checkpoint]
    assert checkpoint.read_bytes() == saved
    train(members, output, interval=60)
    np.testing.assert_equal(contents(output), unbroken)


def fit_at_most(count, monkeypatch):
    run_epoch = Stack.run_epoch

    def limited(stack):
        if len(stack.members) > count:
            raise torch.OutOfMemoryError
        run_epoch(stack)

    monkeypatch.setattr(Stack, "run_epoch", limited)


def test_running_out_of_memory_halves_the_stack_and_a_restart_remembers(
    members, output, unbroken, monkeypatch, capsys
):
    fit_at_most(1, monkeypatch)
    kill(members, output, 8)
    assert capsys.readouterr().out.count("ran out of memory") == 2
    train(members, output, interval=60)
    restart = capsys.readouterr().out
    assert (restart.count("Resuming"), restart.count("ran out of memory")) == (1, 1)
    halved = contents(output)
    assert last_epochs(halved) == last_epochs(unbroken)
    assert halved[1].keys() == unbroken[1].keys()
    for name, array in halved[1].items():
        np.testing.assert_allclose(array, unbroken[1][name], atol=1e-6)


def test_one_network_that_does_not_fit_is_an_error(members, output, monkeypatch):
    fit_at_most(0, monkeypatch)
    with pytest.raises(InputError, match="does not fit in cpu memory"):
        train(members, output)


def test_progress_estimates_the_time_left_from_this_process_alone(monkeypatch, capsys):
    clock = iter([0, 5, 10])
    monkeypatch.setattr("time.monotonic", lambda: next(clock))
    progress = Progress("cell", 1000, may_stop_early=False)
    progress(450, 50)
    progress(500, 100)
    monkeypatch.undo()
    assert capsys.readouterr().out == "cell: 50% done, about 0:00:50 left\n"
