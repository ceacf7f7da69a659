"""Thread limits for native libraries that are restored correctly when fits run concurrently."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import ThreadpoolController

_OMP_PAUSE_SOFT = 1
_BLAS_LIMIT_LOCK = threading.Lock()


@contextmanager
def limit_openmp_threads() -> Iterator[None]:
    """One thread in every loaded OpenMP runtime, for the calling thread only, and no workers left on exit.

    While GNU OpenMP has worker threads, a forked child deadlocks in its first parallel region.
    """
    controller = ThreadpoolController().select(user_api="openmp")
    try:
        with controller.limit(limits=1):
            yield
    finally:
        # After `torch.set_num_threads`, MKL starts workers despite the limit. The call is new in OpenMP 5.
        for runtime in controller.select(prefix="libgomp").lib_controllers:
            if hasattr(runtime.dynlib, "omp_pause_resource_all"):
                runtime.dynlib.omp_pause_resource_all(_OMP_PAUSE_SOFT)


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """One BLAS thread. The count is process-wide, so only one caller at a time sets and restores it.

    A concurrent caller would save the limited count as the original, and restore that.
    """
    if not _BLAS_LIMIT_LOCK.acquire(blocking=False):
        yield
        return
    try:
        with ThreadpoolController().select(user_api="blas").limit(limits=1):
            yield
    finally:
        _BLAS_LIMIT_LOCK.release()
