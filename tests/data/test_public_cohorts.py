import gc
import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from made_up_samples import DATASETS

from survdescent.core.errors import InputError
from survdescent.data.bundled import read_bundled
from survdescent.data.deepsurv_file import read_deepsurv_file
from survdescent.data.download import fetch
from survdescent.data.encoding import Encoder

CONTENT = b"a cohort"
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # between retries
    (tmp_path / "cohort.h5").write_bytes(CONTENT)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as served:
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{served.server_port}"
        served.shutdown()


def test_a_file_is_downloaded_once(server, tmp_path):
    assert fetch(f"{server}/cohort.h5", SHA256, tmp_path / "cache").read_bytes() == CONTENT
    (tmp_path / "cohort.h5").unlink()
    assert fetch(f"{server}/cohort.h5", SHA256, tmp_path / "cache").read_bytes() == CONTENT


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # pooch leaves a refused response open
@pytest.mark.parametrize(
    ("name", "sha256", "cause"),
    [("absent.h5", SHA256, "HTTPError"), ("cohort.h5", "0" * 64, "checksum does not match")],
)
def test_a_failed_download_says_where_to_put_the_file_and_leaves_nothing(
    server, tmp_path, name, sha256, cause
):
    with pytest.raises(InputError, match=cause) as refusal:
        fetch(f"{server}/{name}", sha256, tmp_path / "cache")
    assert f"save it as {tmp_path / 'cache' / name}" in str(refusal.value)
    assert not (tmp_path / "cache").exists()
    del refusal
    gc.collect()


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_download_retries_after_503_and_applies_umask(server, tmp_path, monkeypatch):
    serve_file = SimpleHTTPRequestHandler.do_GET
    responses = iter([lambda handler: handler.send_error(503), serve_file])
    monkeypatch.setattr(SimpleHTTPRequestHandler, "do_GET", lambda handler: next(responses)(handler))
    path = fetch(f"{server}/cohort.h5", SHA256, tmp_path / "cache")
    assert path.read_bytes() == CONTENT
    assert path.stat().st_mode == (tmp_path / "cohort.h5").stat().st_mode
    gc.collect()


def test_download_keeps_existing_file_with_other_checksum(server, tmp_path):
    path = tmp_path / "cache/cohort.h5"
    path.parent.mkdir()
    path.write_bytes(b"the user's version")
    with pytest.raises(InputError, match=f"not {SHA256}. Move it away"):
        fetch(f"{server}/cohort.h5", SHA256, path.parent)
    assert path.read_bytes() == b"the user's version"


def assert_as_catalogued(name, cohort, events):
    inputs = len(Encoder.fit(cohort.features).input_names)
    assert (len(cohort.outcomes), inputs, cohort.outcomes.events) == (*DATASETS[name].shape_hint, events)


@pytest.mark.parametrize(("name", "events"), [("gbsg2", 299), ("whas500", 215)])
def test_bundled_cohorts(name, events):
    assert_as_catalogued(name, read_bundled(**DATASETS[name].arguments()), events)


@pytest.mark.parametrize(("name", "events"), [("metabric", 1103), ("support", 6036), ("support_raw", 6036)])
def test_a_folder_filled_by_hand_needs_no_network(public_files, name, events):
    assert_as_catalogued(name, read_deepsurv_file(public_files, **DATASETS[name].arguments()), events)
