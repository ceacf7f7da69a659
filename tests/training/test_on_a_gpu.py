"""With test_stack.py's CUDA cases, what `make test-gpu` runs. Skipped where there is no GPU."""

import numpy as np
import pytest
import torch
from made_up_samples import CPU, members_of

from survdescent.core.files import Archive
from survdescent.core.history import History
from survdescent.core.recipe import Plateau
from survdescent.core.registry import MODELS
from survdescent.training.checkpoints import Block
from survdescent.training.device import open_device
from survdescent.training.early_stopping import train_to_best
from survdescent.training.trainer import train

GPUS = [f"cuda:{index}" for index in range(torch.cuda.device_count() if torch.cuda.is_available() else 0)]
STOPPING = {"epochs": 60, "learning_rate": 0.01, "stop": Plateau(5, 0, "validation", every=1)}


# The CPU case compares the CPU with itself, which keeps these tests in working order without a GPU.
@pytest.fixture(params=["cpu", *GPUS])
def device(request):
    with open_device(request.param) as opened:
        yield opened


@pytest.mark.parametrize("model", MODELS)
def test_float32_training_stays_near_the_cpus_float64(model, device):
    settings = {"width": 32, "epochs": 3, "batch_size": 256, "sample": {"rows": 1000}}
    exact = train(members_of([0, 1], model, **settings), CPU)
    rounded = train(members_of([0, 1], model, precision="float32", **settings), device)
    for ours, reference in zip(rounded, exact, strict=True):
        centred = [h.outputs[3] - h.outputs[3].mean(0) for h in (ours, reference)]  # Cox scores have no level
        np.testing.assert_allclose(*centred, atol=0.01)


def test_members_that_leave_the_stack_stop_where_each_would_alone_on_the_cpu(device):
    members = members_of(range(4), "nnet_survival", dropout=0.1, bypass=True, **STOPPING)
    together = train_to_best(members, device)
    assert len({best.last_epoch for best in together}) > 1
    for member, best in zip(members, together, strict=True):
        (alone,) = train_to_best([member], CPU)
        assert best.epoch == alone.epoch
        np.testing.assert_allclose(best.outputs, alone.outputs, atol=1e-7)


def test_a_killed_block_resumes_to_the_cpus_result(device, tmp_path):
    members, output = members_of([0, 1], "pc_hazard"), tmp_path / "block.npz"

    def kill(behind, ran):
        if behind == 10:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        Block(output, "test", device, 0, kill).train([members], {})
    Block(output, "test", device, 0, lambda behind, ran: None).train([members], {})
    with Archive(output) as archive:
        histories = [History.read(archive, header) for header in archive.header["members"]]
        for ours, reference in zip(histories, train(members, CPU), strict=True):
            np.testing.assert_allclose(ours.outputs[10], reference.outputs[10], atol=1e-7)
