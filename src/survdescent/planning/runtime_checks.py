"""What jobs need of the machine, checked before the first one: GPUs and the container image."""

import ctypes
import os
import platform
import re
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from survdescent.config.bundle import BUNDLE
from survdescent.core.errors import InputError
from survdescent.core.files import write_text
from survdescent.planning.code_hash import PACKAGE, compute_hash

_WAY_OUT = "To train on the CPU, set device: cpu, or pass --config device=cpu."


def with_default_device(config: Mapping[str, Any]) -> dict[str, Any]:
    """Profiles ask for a GPU through the environment, since `--config` would discard a profile's own."""
    return {"device": os.environ.get("SURVDESCENT_DEVICE", "cpu"), **config}


def container_image() -> str:
    image = os.environ.get("SURVDESCENT_IMAGE", "survdescent.sif")
    if "://" in image:
        return image
    path = Path(image).expanduser().absolute()
    if not path.exists():
        raise InputError(
            f"There is no image {path}. Build one from containers/Dockerfile, "
            "and give its path or address in the environment variable SURVDESCENT_IMAGE."
        )
    return str(path)


def training_environment(device: str, cuda_build: str) -> str:
    """The conda environment's file. Another build of torch gets a copy, and so an environment of its own."""
    shipped = BUNDLE / f"envs/{'gpu' if device == 'cuda' else 'cpu'}.yaml"
    if device != "cuda" or not cuda_build:
        return str(shipped)
    last_releases = (BUNDLE / "envs/torch-builds.txt").read_text("utf-8").splitlines()
    requirement = next((line for line in last_releases if line.endswith(f"+{cuda_build}")), None)
    text = re.sub(r"torch==\S+", requirement or rf"\g<0>+{cuda_build}", shipped.read_text("utf-8"))
    chosen = Path(f".snakemake/survdescent/envs/gpu-{compute_hash(text)}.yaml").absolute()
    # The one exception to "parsing writes nothing": Snakemake reads this file while it builds the DAG.
    if not chosen.exists():
        write_text(chosen, text)
    return str(chosen)


def gpu_request(device: str, slurm_gres: str) -> dict[str, int | str]:
    """A training job's resources. SLURM's plugin turns `gpu` into --gpus, which some clusters refuse."""
    return {"gres": slurm_gres} if device == "cuda" and slurm_gres else {"gpu": int(device == "cuda")}


def require_local_gpus(own_torch: bool) -> int:
    """How many this machine has. Without `own_torch`, jobs use that of a conda environment or an image."""
    count = _driver_count()
    if not count:
        raise InputError(f"device = 'cuda', but {platform.node()} has no NVIDIA GPU to use. {_WAY_OUT}")
    if own_torch:
        # In a process of its own, or Snakemake would hold a CUDA context for the whole run.
        command = [sys.executable, "-m", "survdescent.training.cuda_check"]
        check = subprocess.run(command, capture_output=True, text=True, cwd=PACKAGE.parent)
        if check.returncode:
            raise InputError(check.stderr.strip())
    return count


def require_slurm_gpus() -> None:
    for scope in ([], ["--clusters=all"]):
        listing = subprocess.run(["sinfo", "--all", "--format=%G", *scope], capture_output=True, text=True)
        if "gpu" in listing.stdout:
            return
    raise InputError(f"device = 'cuda', but sinfo lists no GPU on this cluster. {_WAY_OUT}")


def _driver_count() -> int:
    """The driver's answer heeds CUDA_VISIBLE_DEVICES, and needs no CUDA build of torch."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return 0
    count = ctypes.c_int(0)
    failed = driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count))
    return 0 if failed else count.value
