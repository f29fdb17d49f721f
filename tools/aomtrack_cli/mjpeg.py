"""A stand-in for a network camera on this machine, with its faults, for tests and benchmarks."""

import itertools
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

import cv2

from aomtrack.sources.base import Image

POLL_INTERVAL = 0.02


class MjpegServer:
    """Serves `images` round and round at `url`, for as long as its `with` block lasts."""

    def __init__(self, images: Iterable[Image], fps: float = 30) -> None:
        self._jpegs = [cv2.imencode(".jpg", image)[1].tobytes() for image in images]
        self._interval = 1 / fps
        self._stalled = self._dropped = False
        send = self._send

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                with suppress(ConnectionError):
                    send(self)

            def log_message(self, format: str, *args: object) -> None:
                """Keep quiet."""

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._thread = threading.Thread(target=self._server.serve_forever, args=(POLL_INTERVAL,))
        self.url = f"http://127.0.0.1:{self._server.server_port}/video"

    def stall(self) -> None:
        """Keep connections open, and send nothing."""
        self._stalled = True

    def drop(self) -> None:
        """Hang up, and turn new connections away."""
        self._dropped = True

    def resume(self) -> None:
        self._stalled = self._dropped = False

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.drop()
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()

    def _send(self, client: BaseHTTPRequestHandler) -> None:
        client.send_response(503 if self._dropped else 200)
        client.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        client.end_headers()
        due = time.perf_counter()
        for jpeg in itertools.cycle(self._jpegs):
            if self._dropped:
                return
            if not self._stalled:
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                client.wfile.write(head.encode() + jpeg + b"\r\n")
            now = time.perf_counter()
            due = max(due + self._interval, now)
            time.sleep(due - now)
