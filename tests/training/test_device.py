import subprocess
from contextlib import ExitStack, nullcontext
from types import SimpleNamespace

import pytest
import torch

from survdescent.core.errors import InputError
from survdescent.planning import runtime_checks
from survdescent.training import cuda_check, device
from survdescent.training.device import open_device


@pytest.fixture
def two_gpus(monkeypatch, tmp_path):
    """Pretend ones. Gives the list of those that were made current."""
    current = []
    monkeypatch.delenv("SLURM_JOB_ID", raising=False)
    monkeypatch.setattr(device.tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda index: SimpleNamespace(uuid=index))
    monkeypatch.setattr(torch.cuda, "device", lambda index: nullcontext(current.append(index)))
    monkeypatch.setattr(cuda_check, "_launch_kernel", lambda index: None)
    return current


def test_no_gpu_is_an_error_and_never_the_cpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="Cannot train on a GPU"), open_device("cuda"):
        pass


@pytest.mark.parametrize(
    ("build", "driver", "said"),
    [
        ("13.0", 0, "no NVIDIA driver"),
        (None, 13, "build is at fault"),
        ("13.0", 12, "driver is too old.*cu126"),
        ("12.6", 11, r"driver is too old.*Update the driver\."),
        ("13.0", 13, "CUDA_VISIBLE_DEVICES"),
    ],
)
def test_where_torch_sees_no_gpu_the_cause_is_named(monkeypatch, build, driver, said):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", build)
    monkeypatch.setattr(cuda_check, "_driver_cuda", lambda: driver)
    with pytest.raises(InputError, match=said):
        cuda_check.require_cuda()


@pytest.mark.parametrize(
    ("card", "said"),
    [
        ((7, 0), "card is too old.*7.0.*7.5 and later.*cu126"),
        ((3, 7), "Use a newer card"),
        ((13, 0), "build is too old.*up to 12.0"),
        ((9, 0), "kernel failed.*CUDA error: busy"),
    ],
)
def test_where_a_kernel_fails_the_cause_is_named(two_gpus, monkeypatch, card, said):
    def fail(index):
        raise RuntimeError("CUDA error: busy\nMore advice")

    monkeypatch.setattr(cuda_check, "_launch_kernel", fail)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda index: card)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda index: "card")
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_90a", "sm_120", "compute_120"])
    with pytest.raises(InputError, match=said), open_device("cuda"):
        pass


def test_a_gpu_can_be_named(two_gpus):
    with open_device("cuda:1") as opened:
        assert (opened, two_gpus) == (torch.device("cuda", 1), [1])
    for name, said in (("cuda:2", "no cuda:2"), ("gpu", "must be 'cpu', 'cuda'")):
        with pytest.raises(InputError, match=said), open_device(name):
            pass


def test_jobs_take_distinct_gpus_and_give_them_back(two_gpus):
    with open_device("cuda") as first, open_device("cuda") as second:
        assert (first.index, second.index) == (0, 1)
    with open_device("cuda"):
        assert two_gpus == [0, 1, 0]


def test_jobs_share_gpus_evenly(two_gpus):
    with ExitStack() as jobs:
        assert [jobs.enter_context(open_device("cuda")).index for _ in range(5)] == [0, 1, 0, 1, 0]


def test_a_torch_without_cuda_is_refused_up_front_unless_jobs_bring_their_own(monkeypatch):
    monkeypatch.setattr(runtime_checks, "_driver_count", lambda: 2)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert runtime_checks.require_local_gpus(own_torch=False) == 2
    with pytest.raises(InputError, match="Cannot train on a GPU"):
        runtime_checks.require_local_gpus(own_torch=True)


def test_a_cluster_without_gpus_is_refused(monkeypatch):
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: SimpleNamespace(stdout="GRES\n(null)\n"))
    with pytest.raises(InputError, match="no GPU on this cluster"):
        runtime_checks.require_slurm_gpus()
