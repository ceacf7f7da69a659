"""Stacked matrix products, by the quickest route that the device and the precision allow.

The route depends on shapes, settings and the processor alone, never on a timing, so reruns agree.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from survdescent.core.outcomes import Array
from survdescent.core.recipe import Recipe

_AMPERE = (8, 0)  # the first compute capability with bfloat16 and TF32


class Matrices:
    """A tensor `[members, m, n]` and its views, made once, since a view costs as much as a narrow product."""

    def __init__(self, values: Tensor) -> None:
        self.values = values

    @cached_property
    def T(self) -> "Matrices":
        return Matrices(self.values.mT)

    @cached_property
    def array(self) -> Array:
        return self.values.numpy()

    @cached_property
    def rounded(self) -> "Matrices":
        """Room for a copy in bfloat16."""
        return Matrices(torch.zeros_like(self.values, dtype=torch.bfloat16))

    def round(self) -> "Matrices":
        self.rounded.values.copy_(self.values)
        return self.rounded

    def widen(self) -> None:
        self.values.copy_(self.rounded.values)


Product = Callable[[Matrices, Matrices, Matrices], None]


def torch_product(left: Matrices, right: Matrices, out: Matrices) -> None:
    # Without `out`, torch sends a CUDA product of inner size 1 to Triton, which needs a C compiler.
    torch.bmm(left.values, right.values, out=out.values)


def numpy_product(left: Matrices, right: Matrices, out: Matrices) -> None:
    """NumPy's OpenBLAS uses AVX-512 on any make of processor, and has kernels for small matrices."""
    np.matmul(left.array, right.array, out=out.array)


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= _AMPERE
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))


def arithmetic(recipe: Recipe, device: torch.device) -> str:
    """The precision really used between hidden layers: bfloat16 only where it saves time."""
    slower = recipe.arithmetic == "bfloat16" and not has_fast_bfloat16(device)
    return "float32" if slower else recipe.arithmetic


class FixedMatrix:
    """A matrix in a loss, which is copied to a device only once."""

    def __init__(self, values: Array) -> None:
        self.values = np.ascontiguousarray(values)
        self._copies: dict[tuple[torch.dtype, torch.device], Tensor] = {}

    @cached_property
    def T(self) -> "FixedMatrix":
        return FixedMatrix(self.values.T)

    def applied_to(self, left: Tensor) -> Tensor:
        """`left @ values`, for `left` `[members, rows, columns]`."""
        key = (left.dtype, left.device)
        if key not in self._copies:
            with torch.inference_mode(False):  # so that autograd may use it too
                self._copies[key] = left.new_tensor(self.values)
        if left.is_cpu and not left.requires_grad:
            with np.errstate(all="ignore"):  # the trainer finds and records members that diverge
                return torch.from_numpy(left.numpy() @ self._copies[key].numpy())
        return left.flatten(0, 1).mm(self._copies[key]).unflatten(0, left.shape[:2])
