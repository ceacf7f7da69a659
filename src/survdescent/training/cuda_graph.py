"""Replays a function as one CUDA graph, since launching small kernels one by one leaves a GPU idle."""

from collections.abc import Callable

import torch


class ReplayedCall:
    """The first call runs the function, and the second captures it. It must be the same in every call."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._side_stream = torch.cuda.Stream(device)
        self._is_warm = False
        self._graph: torch.cuda.CUDAGraph | None = None

    def run(self, function: Callable[[], None]) -> None:
        if not self._is_warm:  # libraries must initialise outside a capture, on a side stream
            self._side_stream.wait_stream(torch.cuda.current_stream(self._device))
            with torch.cuda.stream(self._side_stream):
                function()
            torch.cuda.current_stream(self._device).wait_stream(self._side_stream)
            self._is_warm = True
            return
        if self._graph is None:
            self._graph = torch.cuda.CUDAGraph()
            # Torch's own capture stream stays on the first GPU that used it.
            with torch.cuda.graph(self._graph, stream=self._side_stream, capture_error_mode="thread_local"):
                function()
        self._graph.replay()
