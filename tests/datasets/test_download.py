import hashlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pooch
import pytest

from wqbench import InputError, cache_dir
from wqbench_datasets.download import PublicFile

CONTENT = b"time,ph\n" * 1000


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, body, *retry_after = self.server.replies.pop(0)
        self.send_response(status)
        for seconds in retry_after:
            self.send_header("Retry-After", str(seconds))
        self.send_header("Content-Length", str(len(CONTENT) if status == 200 else 0))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}/river.csv"
        server.file = PublicFile(url, hashlib.sha256(CONTENT).hexdigest())
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def waits(monkeypatch):
    monkeypatch.setattr(time, "sleep", (waits := []).append)
    return waits


def test_a_file_is_downloaded_once(server):
    server.replies = [(200, CONTENT)]
    assert server.file.fetch().read_bytes() == server.file.fetch().read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((200, CONTENT[:99]), "failed"),
        ((200, CONTENT[::-1]), "corrupt"),
        ((404, b""), "404 Not Found"),
    ],
    ids=["cut off", "corrupt", "absent"],
)
def test_a_bad_reply_leaves_nothing_behind_and_says_what_to_do(server, reply, cause):
    server.replies = [reply, (200, CONTENT)]
    with pytest.raises(InputError, match=f"river.csv.*{cause}.*put it in .*downloads"):
        server.file.fetch()
    assert not [path for path in cache_dir().rglob("*") if path.is_file()]
    assert server.file.fetch().read_bytes() == CONTENT


def test_a_busy_server_is_asked_again_when_it_says_but_within_a_minute(server, waits):
    server.replies = [(429, b"", 7), (503, b"", 86_400), (500, b""), (200, CONTENT)]
    assert server.file.fetch().read_bytes() == CONTENT
    assert waits == [7, 60, 4]


@pytest.mark.parametrize("status", [429, 502])
def test_retries_end_with_an_error_that_names_the_status(server, waits, status):
    server.replies = [(status, b"")] * 6
    with pytest.raises(InputError, match=f"the server answered {status} "):
        server.file.fetch()
    assert len(server.replies) == 1


def test_files_of_one_name_do_not_replace_each_other(server):
    other = PublicFile(server.file.url, hashlib.sha256(CONTENT[::-1]).hexdigest())
    server.replies = [(200, CONTENT), (200, CONTENT[::-1])]
    paths = [file.fetch() for file in (server.file, other, server.file, other)]
    assert [path.read_bytes() for path in paths] == [CONTENT, CONTENT[::-1]] * 2
    assert {path.name for path in paths} == {"river.csv"}


def test_the_data_folder_comes_first_and_is_checked(server, tmp_path, monkeypatch):
    monkeypatch.setenv("WQBENCH_DATA_DIR", str(tmp_path))
    server.replies = [(404, b"")]
    (tmp_path / "river.csv").write_bytes(CONTENT)
    assert server.file.fetch() == tmp_path / "river.csv"
    (tmp_path / "river.csv").write_bytes(b"edited")
    with pytest.raises(InputError, match="not the published file"):
        server.file.fetch()
    (tmp_path / "north").mkdir()
    (tmp_path / "north" / "river.csv").write_bytes(CONTENT)
    assert server.file.fetch() == tmp_path / "north" / "river.csv"


def test_a_name_on_github_may_hold_any_character():
    file = PublicFile.on_github("owner/repository", "abc", "raw data/site #1.csv", "")
    assert file.url.endswith("/abc/raw%20data/site%20%231.csv")
    assert file.name == "site #1.csv"


def test_every_original_of_the_stations_is_found_in_the_data_folder(shared, monkeypatch):
    monkeypatch.setenv("WQBENCH_DATA_DIR", str(shared / "data/original"))
    monkeypatch.setattr(pooch, "retrieve", lambda url, *_: pytest.fail(f"{url} is not there"))
    for station in json.loads((shared / "data/stations/catalogue.json").read_text()):
        for original in station["originals"]:
            source = [original[key] for key in ("repo", "commit", "path", "sha256")]
            assert PublicFile.on_github(*source).fetch().parent == shared / "data/original"
