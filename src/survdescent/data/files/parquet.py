"""A table from a Parquet file."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from survdescent.core.errors import InputError
from survdescent.data.files.expansion import ExpansionLimit
from survdescent.data.files.table import Table, check_size, table_from_frame

_DICTIONARY_BATCH_ROWS = 65_536
_DELTA_BATCH_ROWS = 64


def read_parquet(source: str, raw: bytes, limit: ExpansionLimit) -> Table:
    try:
        file = ParquetFile(io.BytesIO(raw))
        check_size(source, rows=file.metadata.num_rows, columns=file.metadata.num_columns)
        nested = [field.name for field in file.schema_arrow if field.type.num_fields]
        names = [name for name in file.schema_arrow.names if name not in nested]
        _check_decoded_size(raw, file, set(names), limit)
        frame = pd.read_parquet(io.BytesIO(raw), columns=names, dtype_backend="numpy_nullable")
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{source} is not a readable Parquet file ({error}).") from error
    if frame.empty:
        raise InputError(f"{source} is empty.")
    table = table_from_frame(frame, source)
    table = replace(table, row_labels=np.arange(1, len(frame) + 1), notes=("a Parquet file", *table.notes))
    return table.disable_columns(
        dict.fromkeys(nested, "holds lists or records. Flatten it to single values.")
    )


def _check_decoded_size(raw: bytes, file: ParquetFile, names: set[str], limit: ExpansionLimit) -> None:
    """Metadata gives sizes before dictionaries and shared prefixes are expanded, so measure strings."""
    metadata = file.metadata
    row_groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    cell_count = metadata.num_rows * len(names)
    limit.check_decoded_size(sum(row_group.total_byte_size for row_group in row_groups))
    limit.check_decoded_size(0, cell_count)
    columns = {index: column for index, column in enumerate(file.schema) if column.path in names}
    byte_count = metadata.num_rows * sum(max(column.length, 0) for column in columns.values())
    limit.check_decoded_size(byte_count, cell_count)
    for index, column in columns.items():
        if column.physical_type != "BYTE_ARRAY":
            continue
        # Arrow cannot read a delta-encoded column as a dictionary.
        is_delta = any("DELTA" in "".join(row_group.column(index).encodings) for row_group in row_groups)
        reader = ParquetFile(io.BytesIO(raw), metadata=metadata, read_dictionary=[] if is_delta else [index])
        batch_size = _DELTA_BATCH_ROWS if is_delta else _DICTIONARY_BATCH_ROWS
        for batch in reader.iter_batches(batch_size, columns=[column.path], use_threads=False):
            byte_count += _count_bytes(batch.column(0))
            limit.check_decoded_size(byte_count, cell_count)


def _count_bytes(cells: pa.Array) -> int:
    if not pa.types.is_dictionary(cells.type):
        return int(cells.nbytes)
    return int(pc.sum(pc.binary_length(cells.dictionary).take(cells.indices), min_count=0).as_py())
