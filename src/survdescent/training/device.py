"""The device that was asked for, or a refusal. Training never moves to the CPU unasked."""

import fcntl
import itertools
import os
import platform
import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import torch

from survdescent.core.errors import InputError
from survdescent.training.cuda_check import require_cuda


@contextmanager
def open_device(name: str) -> Iterator[torch.device]:
    """For "cuda", the GPU with the fewest training jobs on this machine. "cuda:1" is taken as it is."""
    if not re.fullmatch(r"cpu|cuda(:\d+)?", name):
        raise InputError(f"device = {name!r} must be 'cpu', 'cuda', or one GPU such as 'cuda:1'.")
    if name == "cpu":
        yield torch.device(name)
        return
    with ExitStack() as held:
        index, count = int(name.partition(":")[2] or 0), torch.cuda.device_count()
        chosen_by_cluster = "SLURM_JOB_ID" in os.environ and count == 1
        if name == "cuda" and torch.cuda.is_available() and not chosen_by_cluster:
            index, lock = _claim_gpu()
            held.callback(os.close, lock)
        require_cuda(index)
        # Streams and graphs belong to the current device, and not to that of their tensors.
        with torch.cuda.device(index):
            yield torch.device("cuda", index)


def _claim_gpu() -> tuple[int, int]:
    """The index of a GPU with the fewest jobs, and a lock that counts this job until it is closed."""
    for slot in itertools.count():
        for index in range(torch.cuda.device_count()):
            # A directory, since any user can open one that another user made.
            name = f"survdescent-gpu-{torch.cuda.get_device_properties(index).uuid}-{slot}"
            directory = Path(tempfile.gettempdir()) / name
            if not directory.exists():
                directory.mkdir(exist_ok=True)
                directory.chmod(0o755)
            lock = os.open(directory, os.O_RDONLY)
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return index, lock
            except BlockingIOError:
                os.close(lock)
    raise AssertionError("count() does not end")


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return str(torch.cuda.get_device_name(device))
    processor = torch.cpu.get_capabilities().get("cpu_name", platform.machine())
    return f"{processor} ({torch.backends.cpu.get_cpu_capability()}, {torch.get_num_threads()} thread)"
