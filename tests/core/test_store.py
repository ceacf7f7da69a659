from pathlib import Path

import numpy as np

from survdescent.core.files import Archive, write_archive
from survdescent.core.store import STORE, is_truncated, remove_damaged


def test_an_archive_with_any_byte_changed_or_cut_short_is_removed_or_reads_the_same(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = Path(STORE, "a.npz")
    write_archive(path, {"name": "a"}, [("x", np.arange(3)), ("y", np.ones(2))])
    whole = path.read_bytes()
    assert remove_damaged([str(path)]) == []
    assert not is_truncated(str(path))
    for place in range(len(whole)):
        path.write_bytes(whole[:place])
        assert is_truncated(str(path))
        assert remove_damaged([str(path)]) == [str(path)]
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x81]) + whole[place + 1 :])
        if not remove_damaged([str(path)]):
            with Archive(path) as archive:
                assert archive.header["name"] == "a"
                assert (archive["x"].tolist(), archive["y"].tolist()) == ([0, 1, 2], [1, 1])
