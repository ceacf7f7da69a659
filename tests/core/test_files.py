import json
import zipfile

import numpy as np
import pytest

from survdescent.core.errors import InputError
from survdescent.core.files import ARCHIVE_FORMAT, Archive, whole_file, write_archive, write_text


def test_a_write_that_fails_leaves_the_old_file_and_no_scratch(tmp_path):
    def fail_half_way():
        with whole_file(tmp_path / "a") as scratch:
            scratch.write_text("new")
            raise ZeroDivisionError

    write_text(tmp_path / "a", "old")
    with pytest.raises(ZeroDivisionError):
        fail_half_way()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    write_text(tmp_path / "a", "a file")
    with pytest.raises(InputError, match=r"Could not write .*a/b"):
        write_text(tmp_path / "a/b", "text")


def test_archives_round_trip_and_open_with_numpy(tmp_path):
    write_archive(tmp_path / "a.npz", {"name": "a"}, [("1/x", np.arange(3)), ("10/x", np.ones(1))])
    with Archive(tmp_path / "a.npz") as archive, np.load(tmp_path / "a.npz") as plain:
        assert archive.header == {"name": "a", "format": ARCHIVE_FORMAT}
        assert list(archive.under("1/")) == ["x"]
        assert archive["1/x"].tolist() == plain["1/x"].tolist() == [0, 1, 2]


def test_concurrent_writers_use_distinct_temporary_files(tmp_path):
    with whole_file(tmp_path / "a") as first, whole_file(tmp_path / "a") as second:
        first.write_text("first")
        second.write_text("second")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["first"]


def test_archive_section_has_own_header_and_arrays(tmp_path):
    header = {"device": "cpu", "sections": [{"name": "a"}, {"name": "b"}]}
    write_archive(tmp_path / "a.npz", header, [("0/m/x", np.zeros(1)), ("1/m/x", np.ones(1))])
    with Archive(tmp_path / "a.npz", 1) as archive:
        assert archive.header == {"device": "cpu", "name": "b", "format": ARCHIVE_FORMAT}
        assert archive.under("m/") == {"x": 1}


def test_a_newer_format_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as newer:
        newer.writestr("header.json", json.dumps({"format": ARCHIVE_FORMAT + 1}))
    with pytest.raises(InputError, match="upgrade survdescent"):
        Archive(tmp_path / "a.npz")
