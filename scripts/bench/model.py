"""A model on loopback, whose answers come from a script."""

import ssl
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
PAUSE_SECONDS = 0.1


@dataclass
class Request:
    """Its times are when its last byte came, and when its answer began to leave."""

    body: bytes
    arrived: float
    answered: float = 0


@dataclass(frozen=True)
class Reply:
    """Each event is one HTTP chunk. They leave in one write, or spread evenly over `seconds`."""

    events: list[str]
    seconds: float = 0

    def writes(self) -> list[bytes]:
        chunks = [HEAD, *(b"%x\r\n%b\r\n" % (len(event), event.encode()) for event in self.events), b"0\r\n\r\n"]
        count = max(1, round(self.seconds / PAUSE_SECONDS))
        return [b"".join(chunks[len(chunks) * n // count : len(chunks) * (n + 1) // count]) for n in range(count)]


class Model(ThreadingHTTPServer):
    request_queue_size = 512
    script: Callable[[Request], Reply]

    def __init__(self, tls: ssl.SSLContext | None) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Model

    def handle(self) -> None:
        try:
            super().handle()
        except OSError:
            pass  # An agent that exits resets its connection.

    def log_message(self, format: str, *args: object) -> None:
        """Agents probe for routes that the model lacks, which is no news."""

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request = Request(body, time.perf_counter())
        if not self.path.partition("?")[0].endswith(("/messages", "/responses")):
            self.send_error(404)
            return
        reply = self.server.script(request)
        writes = reply.writes()
        request.answered = time.perf_counter()
        for write in writes:
            if reply.seconds:
                time.sleep(PAUSE_SECONDS)
            self.wfile.write(write)
