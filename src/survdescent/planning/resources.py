"""Estimates of a job's time and memory. They order jobs and size cluster requests, and affect no result."""

import math
from typing import NamedTuple

# Most partitions reject a longer GPU job. One that times out is retried from its checkpoint.
MAX_GPU_MINUTES = 240
_MAX_MEMORY_FACTOR = 4
_MARGIN_MINUTES = 5
_TIME_FACTOR = 2


class Estimate(NamedTuple):
    """`max_seconds` is for one CPU core. A stopping rule is expected to use `likely_fraction` of it."""

    max_seconds: float
    memory_mb: int
    likely_fraction: float = 1.0

    @property
    def likely_seconds(self) -> float:
        return self.likely_fraction * self.max_seconds

    def request_memory_mb(self, attempt: int) -> int:
        return self.memory_mb * min(attempt, _MAX_MEMORY_FACTOR)

    def request_minutes(self, attempt: int, device: str = "cpu") -> int:
        """A job that stops later than expected times out, and is retried with more time."""
        seconds = min(self.max_seconds, _TIME_FACTOR * self.likely_seconds)
        minutes = (_MARGIN_MINUTES + math.ceil(_TIME_FACTOR * seconds / 60)) * attempt
        return min(minutes, MAX_GPU_MINUTES) if device == "cuda" else minutes
