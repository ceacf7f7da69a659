import os
import tempfile
from pathlib import Path

import pytest

# Tests run in parallel processes, and pycox otherwise makes a folder inside site-packages on import.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("PYCOX_DATA_DIR", str(Path(tempfile.gettempdir()) / "survdescent-pycox"))


def pytest_configure(config):
    # Most simulated cohorts have missing values. The tests of this warning use `pytest.warns`.
    config.addinivalue_line("filterwarnings", "ignore:Missing values are imputed")


@pytest.fixture
def public_files():
    """A folder with the METABRIC and SUPPORT files, which are not part of the repository."""
    folder = os.environ.get("SURVDESCENT_TEST_DATA")
    if not folder:
        pytest.skip("SURVDESCENT_TEST_DATA does not name a folder with the METABRIC and SUPPORT files")
    return Path(folder)
