"""Small files that decode to gigabytes."""

import bz2
import gzip
import lzma
import struct
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from made_up_files import append_ods_rows
from openpyxl import Workbook
from pyarrow import parquet

from survdescent.core.errors import InputError
from survdescent.data.files.formats import read_table

LONG_TEXT = "x" * 32_000
ROW_COUNT = 50_000


def write_stream(compress, block, count):
    return lambda path: path.write_bytes(compress(block * 10**6) * count)


def write_zip(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", b"," * 2 * 10**7)


def write_dictionary_parquet(path):
    cells = pa.DictionaryArray.from_arrays(np.zeros(ROW_COUNT, np.int32), [LONG_TEXT])
    parquet.write_table(pa.table({"x": cells}), path, store_schema=False)


def write_delta_parquet(path):
    table = pa.table({"x": pa.chunked_array([pa.array([LONG_TEXT] * 100)] * 50)})
    parquet.write_table(table, path, use_dictionary=False, column_encoding={"x": "DELTA_BYTE_ARRAY"})


def write_constant_parquet(path):
    parquet.write_table(pa.table(dict.fromkeys(map(str, range(20)), pa.nulls(10**6, pa.float64()))), path)


def write_shared_string_xlsx(path):
    Workbook().save(path.with_name("empty.xlsx"))
    rows = "".join(f'<row><c r="A{row}" t="s"><v>0</v></c></row>' for row in range(1, ROW_COUNT))
    replacements = {
        "xl/sharedStrings.xml": f"<sst><si><t>{LONG_TEXT}</t></si></sst>",
        "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
    }
    with zipfile.ZipFile(path.with_name("empty.xlsx")) as empty:
        members = {name: empty.read(name) for name in empty.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (members | replacements).items():
            archive.writestr(name, content)


def write_merged_xlsx(path):
    workbook = Workbook()
    for row in [["x", "y"], [1, LONG_TEXT], *[[1]] * 5000]:
        workbook.active.append(row)
    workbook.active.merged_cells.add("B2:B5002")
    workbook.save(path)


def write_repeated_ods(path):
    cell = f'<table:table-cell office:value-type="string"><text:p>{LONG_TEXT}</text:p></table:table-cell>'
    append_ods_rows(
        path, f'<table:table-row table:number-rows-repeated="{ROW_COUNT}">{cell}</table:table-row>'
    )


def write_shared_string_dta(path):
    frame = pd.DataFrame({"x": ["a"] * 5000})
    frame.to_stata(path, version=118, convert_strl=["x"], write_index=False)
    stored = b"\x02\x00\x00\x00a\x00</strls>"
    expanded = struct.pack("<I", len(LONG_TEXT) + 1) + LONG_TEXT.encode() + b"\x00</strls>"
    raw = bytearray(path.read_bytes().replace(stored, expanded))
    # The map's last three offsets follow the strings.
    offset = raw.index(b"</map>") - 3 * 8
    shifted = (value + len(expanded) - len(stored) for value in struct.unpack_from("<3Q", raw, offset))
    struct.pack_into("<3Q", raw, offset, *shifted)
    path.write_bytes(raw)


WRITERS = {
    "commas.csv.gz": write_stream(gzip.compress, b",", 2000),
    "few_commas.csv.gz": write_stream(gzip.compress, b",", 20),
    "a.csv.bz2": write_stream(bz2.compress, b"a", 2000),
    "a.csv.xz": write_stream(lzma.compress, b"a", 2000),
    "a.zip": write_zip,
    "dictionary.parquet": write_dictionary_parquet,
    "delta.parquet": write_delta_parquet,
    "constant.parquet": write_constant_parquet,
    "shared.xlsx": write_shared_string_xlsx,
    "merged.xlsx": write_merged_xlsx,
    "repeated.ods": write_repeated_ods,
    "shared.dta": write_shared_string_dta,
}


@pytest.mark.parametrize("name", WRITERS)
def test_expanding_file_is_rejected(tmp_path, name):
    WRITERS[name](tmp_path / name)
    unit = "cells" if name in ("few_commas.csv.gz", "a.zip", "constant.parquet") else "[MG]B"
    with pytest.raises(InputError, match=rf"more than [0-9,]+ {unit}, which is the limit"):
        read_table(tmp_path / name)


@pytest.mark.parametrize(("separator", "message"), [(",", "columns; the limit"), ("\r", "2,000,000 rows")])
def test_empty_fields_and_lines_count_toward_limits(tmp_path, separator, message):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(f"a,b{separator * 3_000_000}1,2".encode()))
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "a.csv.gz")


def test_repetitive_file_within_limit_is_read(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"a,b\n" + b"1,2\n" * 500_000))
    assert len(read_table(tmp_path / "a.csv.gz")) == 500_000
