import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import pytest

from aomtrack.sources import SourceError, capture, open_source
from aomtrack.sources.network import _has_length
from media import numbered, wait_until, write_video


@pytest.fixture
def serve(monkeypatch):
    """Gives the address, with no extension, of some bytes."""
    monkeypatch.setattr(capture, "RETRY_AFTER", 0.01)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            if server.length:
                self.send_header("Content-Length", server.length)
            self.end_headers()
            self.wfile.write(server.data)

        def log_message(self, *_):
            pass

    def address_of(data, length):
        server.data, server.length = data, length
        return f"http://127.0.0.1:{server.server_port}/watch?v=1"

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield address_of
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "states_length"),
    [("a.mp4", True), ("a.mp4", False), ("a.mkv", False), ("a.ts", True), ("a.h264", True)],
)
def test_a_file_at_a_url_is_refused_and_never_replayed(tmp_path, serve, name, states_length):
    data = write_video(tmp_path / name, numbered(10)).read_bytes()
    source = open_source(serve(data, states_length and len(data)))
    with source, pytest.raises(SourceError, match="is a file, not a live stream"):
        for frame in source:
            assert frame.index < 10


@pytest.mark.parametrize("kind", ["no length", "false length", "snapshot"])
def test_a_stream_that_drops_is_connected_again(tmp_path, serve, kind):
    if kind == "snapshot":
        data = cv2.imencode(".jpg", next(numbered(1)))[1].tobytes()
    else:
        data = write_video(tmp_path / "a.ts", numbered(3)).read_bytes()
    length = {"no length": None, "false length": 2**31 - 1, "snapshot": len(data)}[kind]
    with open_source(serve(data, length)) as source:
        wait_until(lambda: (frame := source.read()) and frame.index >= 3)
        assert source.status.state != "broken"


def test_a_playlists_length_does_not_make_it_a_file(serve):
    assert not _has_length(serve(b"#EXTM3U\n", 8))
    assert _has_length(serve(b"\0\0\0\1data", 8))
