"""Bound what a compressed or dictionary-encoded file may decode to."""

import os
import pickle
import subprocess
import sys
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from survdescent.core.errors import InputError
from survdescent.data.files.table import check_size

# Real tables compress about 3 to 30 times. Any file may decode to `MIN_DECODED_BYTES`.
MAX_EXPANSION = 50
MIN_DECODED_BYTES = 128 * 10**6
# A cell of a binary column takes 8 bytes in memory, and less than a bit in a file.
_MAX_CELLS_PER_BYTE = 25
_MIN_CELL_COUNT = MIN_DECODED_BYTES // 8
_INTERPRETER_BYTES = 256 * 10**6  # address space of a decoder process before it reads anything
_DECODER_COPIES = 2  # the library's cells, and Python's
# The limit is set after the imports, and a failed allocation leaves no core file.
_DECODER_PROGRAM = """
import pickle, resource, runpy, sys
decode = runpy.run_path(sys.argv[1])["decode_file"]
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
limits = [int(sys.argv[2]), *resource.getrlimit(resource.RLIMIT_AS)]
resource.setrlimit(resource.RLIMIT_AS, (min(set(limits) - {resource.RLIM_INFINITY}), limits[-1]))
result = pickle.dumps(decode(*pickle.load(sys.stdin.buffer)))
if len(result) > int(sys.argv[3]):
    raise MemoryError
sys.stdout.buffer.write(result)
"""


@dataclass(frozen=True)
class ExpansionLimit:
    source: str
    file_size: int  # in bytes, on disk

    @property
    def max_bytes(self) -> int:
        return max(MIN_DECODED_BYTES, MAX_EXPANSION * self.file_size)

    def check_decoded_size(self, byte_count: int, cell_count: int = 0) -> None:
        check_size(self.source, size=byte_count)
        max_cell_count = max(_MIN_CELL_COUNT, _MAX_CELLS_PER_BYTE * self.file_size)
        if byte_count > self.max_bytes:
            raise InputError(self._describe_excess())
        if cell_count > max_cell_count:
            raise InputError(self._describe_excess(f"{max_cell_count:,} cells"))

    def run_decoder(self, decoder: ModuleType, *arguments: Any) -> Any:
        """Call `decoder.decode_file(*arguments)` in a process with limited memory, and return its result.

        The native libraries expand shared strings and repeated cells before any size can be checked, and
        abort when an allocation fails. `decoder` must import nothing from this package.
        """
        memory_limit = _INTERPRETER_BYTES + _DECODER_COPIES * self.max_bytes
        process = subprocess.run(
            [
                sys.executable,
                "-P",
                "-c",
                _DECODER_PROGRAM,
                str(decoder.__file__),
                str(memory_limit),
                str(self.max_bytes),
            ],
            input=pickle.dumps(arguments),
            capture_output=True,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each thread reserves address space
        )
        if process.returncode:
            stderr = process.stderr.decode(errors="replace").strip()
            if "memory" in stderr.casefold():
                raise InputError(self._describe_excess())
            cause = stderr.rpartition("\n")[2][:200] or f"the decoder exited with status {process.returncode}"
            raise DecoderError(cause)
        self.check_decoded_size(len(process.stdout))
        return pickle.loads(process.stdout)

    def _describe_excess(self, limit: str = "") -> str:
        """By default `limit` is `max_bytes`."""
        limit = limit or f"{self.max_bytes / 1e6:,.0f} MB"
        return (
            f"{self.source} has {self.file_size:,} bytes but expands to more than {limit}, which is the "
            "limit for a file of its size. Remove long repeated values and cells outside the table, or "
            "save it as uncompressed CSV."
        )


class DecoderError(Exception):
    """A decoder process failed. The message is the last line of its error output."""
