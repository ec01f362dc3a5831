"""A model on loopback that speaks Anthropic Messages and answers at once."""

import json
import ssl
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

STREAM = "Stream slowly."
STREAM_DELTAS = 2000
STREAM_BURSTS = 50
STREAM_SECONDS = 5.0
WORK = "Search and write."
CALLS = [
    ("grep", {"pattern": "needle"}),
    ("glob", {"pattern": "**/*_7.txt"}),
    ("bash", {"command": "date +%N > changed.txt", "description": "Change a file"}),
]


def event(kind: str, **fields: Any) -> bytes:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()


def opening() -> bytes:
    usage = {"input_tokens": 1000, "output_tokens": 1}
    return event("message_start", message={"role": "assistant", "content": [], "usage": usage})


def closing(reason: str) -> bytes:
    delta = event("message_delta", delta={"stop_reason": reason}, usage={"output_tokens": 20})
    return delta + event("message_stop")


def text(bursts: int, deltas: int, pause: float) -> Iterator[bytes]:
    yield opening() + event("content_block_start", index=0, content_block={"type": "text", "text": ""})
    burst = event("content_block_delta", index=0, delta={"type": "text_delta", "text": "word "}) * deltas
    for _ in range(bursts):
        time.sleep(pause)
        yield burst
    yield event("content_block_stop", index=0) + closing("end_turn")


def calls() -> Iterator[bytes]:
    yield opening()
    for index, (name, arguments) in enumerate(CALLS):
        block = {"type": "tool_use", "id": f"toolu_{index}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        yield event("content_block_start", index=index, content_block=block)
        yield event("content_block_delta", index=index, delta=delta)
        yield event("content_block_stop", index=index)
    yield closing("tool_use")


def answer(body: bytes) -> Iterator[bytes]:
    if STREAM.encode() in body:
        return text(STREAM_BURSTS, STREAM_DELTAS // STREAM_BURSTS, STREAM_SECONDS / STREAM_BURSTS)
    if WORK.encode() in body and b'"tool_result"' not in body:
        return calls()
    return text(1, 2, 0)


class Model(ThreadingHTTPServer):
    """`arrivals` has the time at which each request was complete."""

    request_queue_size = 512

    def __init__(self, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/v1"
        self.arrivals: list[float] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request: object, client_address: object) -> None:
        """A client that exits resets its connection, and a real failure shows in its exit status."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Model

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.arrivals.append(time.perf_counter())
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n")
        for piece in answer(body):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n")
