import pytest
from made_up_files import read_saved


@pytest.fixture
def saved(tmp_path):
    return lambda frame, **reading: read_saved(frame, tmp_path / "export.csv", **reading)
