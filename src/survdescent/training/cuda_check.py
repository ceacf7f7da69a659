"""Whether torch can run a kernel on a GPU and, if not, whether the build, the driver or the card is at fault.

`python -m survdescent.training.cuda_check` checks every GPU, and leaves no CUDA context in the caller.
"""

import ctypes
import platform
import re
import sys

import torch

from survdescent.core.errors import InputError

# This build runs on drivers from 525, and on cards from compute capability 5.0.
_OLDER_BUILD = (
    "install torch 2.14's cu126 build (pytorch.org gives the command; "
    "with --use-conda, set cuda_build: cu126)"
)
_OLDER_BUILD_CUDA, _OLDER_BUILD_CARD = 12, 5.0


def require_cuda(index: int = 0) -> None:
    if fault := _fault(index):
        raise InputError(f"Cannot train on a GPU on {platform.node()}. {fault} Or set device: cpu.")


def _fault(index: int) -> str | None:
    if not torch.cuda.is_available():
        return _why_no_gpu()
    if index >= (count := torch.cuda.device_count()):
        return f"There is no cuda:{index}. Choose from cuda:0 to cuda:{count - 1}."
    try:
        _launch_kernel(index)
    except RuntimeError as error:
        return _why_no_kernel(index, str(error).strip().splitlines()[0])
    return None


def _launch_kernel(index: int) -> None:
    ones = torch.ones(2, 2, device=f"cuda:{index}")
    (ones @ ones).sum().item()


def _driver_cuda() -> int:
    """The newest major version of CUDA that the driver supports, or 0 without a driver."""
    version = ctypes.c_int(0)
    try:
        ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version))
    except OSError:
        return 0
    return version.value // 1000


def _why_no_gpu() -> str:
    build, driver = torch.version.cuda, _driver_cuda()
    if not driver:
        return "There is no NVIDIA driver. Install one, or start the container with --nv or --gpus."
    if build is None:
        return f"The build is at fault: torch {torch.__version__} has no CUDA. Install a CUDA build of torch."
    if driver < int(build.split(".")[0]):
        other_build = f", or {_OLDER_BUILD}" if driver >= _OLDER_BUILD_CUDA else ""
        return (
            f"The driver is too old: it supports CUDA {driver}, and torch {torch.__version__} is built for "
            f"CUDA {build}. Update the driver{other_build}."
        )
    return (
        "The driver offers no GPU. Check nvidia-smi and CUDA_VISIBLE_DEVICES, and that the job asked for one."
    )


def _why_no_kernel(index: int, error: str) -> str:
    name, (major, minor) = torch.cuda.get_device_name(index), torch.cuda.get_device_capability(index)
    card = major + minor / 10
    built = [int(number) / 10 for number in re.findall(r"sm_(\d+)", " ".join(torch.cuda.get_arch_list()))]
    facts = f"the {name} has compute capability {card}, and torch {torch.__version__} has kernels for"
    if built and card < min(built):
        remedy = f"To use it, {_OLDER_BUILD}." if card >= _OLDER_BUILD_CARD else "Use a newer card."
        return f"The card is too old: {facts} {min(built)} and later. {remedy}"
    if built and major > max(built):
        return f"The build is too old: {facts} up to {max(built)}. Install one for a newer CUDA."
    return f"A kernel failed on the {name}: {error}. Check with nvidia-smi that the card is free."


if __name__ == "__main__":
    try:
        for gpu in range(max(1, torch.cuda.device_count())):
            require_cuda(gpu)
    except InputError as refusal:
        sys.exit(str(refusal))
