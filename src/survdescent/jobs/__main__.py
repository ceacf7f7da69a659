"""`python -m survdescent.jobs REQUEST LOG` calls `survdescent.jobs.<name>.run`, as a rule requests it."""

import errno
import fcntl
import gc
import hashlib
import json
import logging
import os
import resource
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from survdescent.core.errors import InputError, listing
from survdescent.core.files import remove_partial_files
from survdescent.core.plugins import look_in
from survdescent.core.store import STORE, remove_damaged


def run_request(request_file: Path) -> None:
    """On failure, exit with a last line that gives the cause."""
    request = json.loads(request_file.read_bytes())
    output = request["outputs"][0]
    started = time.monotonic()
    logging.info("%s: writing %s", request["job"], output)
    for source, directory in request["plugins"].items():
        look_in(Path(directory), source)
    try:
        with lock_output(output, request_file.parent):
            for path in request["outputs"]:
                remove_partial_files(Path(path))
            # Snakemake has removed a stored output, so one that exists is from an earlier run's job.
            if not (output.startswith(STORE) and Path(output).exists()):
                import_job(request["job"]).run(Path(output), **request["inputs"], **request["arguments"])
    except Exception as error:
        sys.exit(f"Error: {_explain_error(error, output, request['inputs'])}")
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    logging.info("Finished in %.1f s, with a peak memory of %.0f MB", time.monotonic() - started, peak_mb)


def import_job(name: str) -> ModuleType:
    """Garbage collection of torch's objects, on import and at exit, would take a quarter of start-up."""
    gc.disable()
    try:
        return import_module(f"survdescent.jobs.{name}")
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def lock_output(output: str, lock_directory: Path) -> Iterator[None]:
    """A job outlives a killed Snakemake, and may still be running when the restart launches it again."""
    with (lock_directory / f"{hashlib.sha256(output.encode()).hexdigest()[:16]}.lock").open("a") as lock:
        with suppress(OSError):  # Some cluster file systems have no locks.
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                print(f"A job from an earlier run is still writing {output}: waiting for it.")
                fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _explain_error(error: Exception, output: str, inputs: dict[str, Any]) -> str:
    if isinstance(error, MemoryError) or "can't allocate memory" in str(error):  # The second is torch's.
        return f"Memory ran out while making {output}. Try fewer cores, or a smaller network or cohort."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"Could not write {error.filename or output}: {error.strerror}."
    paths = [path for value in inputs.values() for path in ([value] if isinstance(value, str) else value)]
    if removed := remove_damaged(paths):
        return f"{listing(removed)}: damaged, and now removed. The same command makes it again."
    if isinstance(error, InputError):
        return str(error)
    traceback.print_exception(error)
    return f"Could not make {output}: {type(error).__name__}: {error}"


if __name__ == "__main__":
    logging.basicConfig(filename=sys.argv[2], level=logging.INFO, format="%(asctime)s %(message)s")
    run_request(Path(sys.argv[1]))
    # Every output is closed, and the log is flushed. Unloading torch and Arrow would take up to 0.5 s.
    sys.stdout.flush()
    os._exit(0)
