import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from wqbench import InputError, cache_dir
from wqbench_datasets.download import PublicFile

CONTENT = b"time,ph\n" * 1000


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, body = self.server.replies.pop(0)
        self.send_response(status)
        self.send_header("Content-Length", str(len(CONTENT)))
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


def test_a_file_is_downloaded_once(server):
    server.replies = [(200, CONTENT)]
    assert server.file.fetch().read_bytes() == server.file.fetch().read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("reply", "cause"),
    [((200, CONTENT[:99]), "failed"), ((200, CONTENT[::-1]), "corrupt"), ((404, b""), "failed")],
    ids=["cut off", "corrupt", "absent"],
)
def test_a_bad_reply_leaves_nothing_behind_and_says_what_to_do(server, reply, cause):
    server.replies = [reply, (200, CONTENT)]
    with pytest.raises(InputError, match=f"river.csv.*{cause}.*put it in .*downloads"):
        server.file.fetch()
    assert not [path for path in cache_dir().rglob("*") if path.is_file()]
    assert server.file.fetch().read_bytes() == CONTENT


def test_the_data_folder_comes_first_and_is_checked(server, tmp_path, monkeypatch):
    monkeypatch.setenv("WQBENCH_DATA_DIR", str(tmp_path))
    (tmp_path / "river.csv").write_bytes(CONTENT)
    assert server.file.fetch() == tmp_path / "river.csv"
    (tmp_path / "river.csv").write_bytes(b"edited")
    with pytest.raises(InputError, match="not the published file"):
        server.file.fetch()
