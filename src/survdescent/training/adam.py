"""Adam's update of a whole stack."""

from collections.abc import Callable

import torch
from torch import Tensor

from survdescent.core.recipe import Recipe
from survdescent.models.network import StackedNetwork

BETA1 = 0.9
BETA2 = 0.999
EPSILON = 1e-8


def compute_corrections(steps: float) -> tuple[float, float]:
    """The factors on the step size and on the root of the second moment, at step number `steps`."""
    return 1 / (1 - BETA1**steps), (1 - BETA2**steps) ** -0.5


class Adam:
    def __init__(self, network: StackedNetwork, recipe: Recipe) -> None:
        self.mean = torch.zeros_like(network.flat)
        self.square = torch.zeros_like(network.flat)
        self.steps = torch.zeros((), dtype=torch.float32, device=network.flat.device)
        self._one = torch.ones_like(self.steps)  # adding a tensor is quicker than adding a number
        self._network = network
        self._recipe = recipe
        self._flats = [network.flat, network.flat_gradient, self.mean, self.square]

    def step(self) -> None:
        self._network.widen_gradients()
        self._update(*([flat] for flat in self._flats))
        self._network.round_weights()

    def _update(
        self, weights: list[Tensor], gradients: list[Tensor], means: list[Tensor], squares: list[Tensor]
    ) -> None:
        # torch.optim's wrapper around this kernel costs more than a narrow network's whole step.
        torch._fused_adam_(
            weights,
            gradients,
            means,
            squares,
            [],
            [self.steps.add_(self._one)] * len(weights),
            lr=self._recipe.step_size,
            beta1=BETA1,
            beta2=BETA2,
            weight_decay=self._recipe.weight_decay,
            eps=EPSILON,
            amsgrad=False,
            maximize=False,
        )


class OnePassAdam(Adam):
    """Reads bfloat16 gradients and writes bfloat16 weights as it goes, which saves a CPU two passes."""

    def __init__(self, network: StackedNetwork, recipe: Recipe) -> None:
        from survdescent.training.adam_kernel import update_rounded  # compiling it takes a second

        super().__init__(network, recipe)
        self._update_rounded: Callable[..., None] = update_rounded
        weights, _, means, squares = parts = [network.parts(flat) for flat in self._flats]
        self._others = [[part[name] for name in part if name not in network.rounded] for part in parts]
        self._arrays = [
            (
                *(part[name].numpy() for part in (weights, means, squares)),
                *(
                    copy.view(torch.uint16).numpy().ravel()
                    for copy in reversed(network.get_rounded_pair(name))
                ),
            )
            for name in network.rounded
        ]

    def step(self) -> None:
        self._update(*self._others)
        recipe = self._recipe
        rate_correction, correction = compute_corrections(self.steps.item())
        rate = recipe.step_size * rate_correction
        for arrays in self._arrays:
            self._update_rounded(
                *arrays, rate, correction, 1 - BETA1, BETA2, 1 - BETA2, EPSILON, recipe.weight_decay
            )


def create_adam(network: StackedNetwork, recipe: Recipe) -> Adam:
    return (OnePassAdam if network.rounded and network.flat.is_cpu else Adam)(network, recipe)
