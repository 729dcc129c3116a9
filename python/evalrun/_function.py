"""Serves a Python function to one run, as a chat API on loopback."""

from __future__ import annotations

import hmac
import json
import queue
import secrets
import socketserver
import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any, Callable, List, Sequence, Union

from ._command import Json

# How long a batch that is not full waits for one more request.
SECONDS_TO_GATHER = 0.01
SECONDS_TO_POLL = 0.05


@dataclass(frozen=True)
class Reply:
    """A reply that says more than its text. If a token limit cut it off, it is `truncated`."""

    text: str
    truncated: bool = False


Generate = Callable[[List[List[Json]]], Sequence[Union[str, Reply]]]


@dataclass(eq=False)
class _Request:
    messages: list[Json]
    answered: threading.Event = field(default_factory=threading.Event)
    reply: Reply | None = None


class FunctionServer(socketserver.ThreadingTCPServer):
    """Takes requests on threads of its own. The function is called only by `answer_batch`."""

    daemon_threads = True
    request_queue_size = 4096

    def __init__(self, generate: Generate, batch_size: int) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.key = secrets.token_hex(16)
        self._generate = generate
        self._batch_size = batch_size
        self._waiting: queue.SimpleQueue[_Request] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._open_requests: set[_Request] = set()
        self._refusal: str | None = None
        threading.Thread(
            target=self.serve_forever, args=[SECONDS_TO_POLL], daemon=True
        ).start()

    def variables(self) -> dict[str, str]:
        """What tells the run where the server is."""
        return {
            "PYTHON_FUNCTION_BASE_URL": f"http://127.0.0.1:{self.server_address[1]}/v1",
            "PYTHON_FUNCTION_KEY": self.key,
        }

    def answer_batch(self) -> None:
        """Calls the function with the requests that wait. With none, it soon returns."""
        batch: list[_Request] = []
        try:
            batch.append(self._waiting.get(timeout=SECONDS_TO_POLL))
            while len(batch) < self._batch_size:
                batch.append(self._waiting.get(timeout=SECONDS_TO_GATHER))
        except queue.Empty:
            if not batch:
                return
        returned = self._generate([request.messages for request in batch])
        for request, reply in zip(batch, _checked(returned, len(batch))):
            request.reply = reply
            request.answered.set()

    def refuse_requests(self, cause: str) -> None:
        """Makes a fault of every request that has no reply yet, and of all later ones."""
        with self._lock:
            self._refusal = cause
            for request in self._open_requests:
                request.answered.set()

    def response_to(self, messages: list[Json]) -> tuple[HTTPStatus, Json]:
        request = _Request(messages)
        with self._lock:
            if self._refusal:
                request.answered.set()
            self._open_requests.add(request)
        self._waiting.put(request)
        request.answered.wait()
        with self._lock:
            self._open_requests.remove(request)
        if request.reply is None:
            return HTTPStatus.FAILED_DEPENDENCY, {"error": {"message": self._refusal}}
        choice = {
            "message": {"role": "assistant", "content": request.reply.text},
            "finish_reason": "length" if request.reply.truncated else "stop",
        }
        return HTTPStatus.OK, {"choices": [choice]}

    def close(self) -> None:
        self.refuse_requests("the run has ended")
        self.shutdown()
        self.server_close()


def _checked(returned: object, count: int) -> list[Reply]:
    wanted = (
        "the model's function must return a list with a reply for each conversation"
    )
    if isinstance(returned, (str, Mapping)) or not isinstance(returned, Iterable):
        raise TypeError(f"{wanted}, and it returned a {type(returned).__name__}")
    replies = [it if isinstance(it, Reply) else Reply(it) for it in returned]
    if len(replies) != count:
        raise ValueError(f"{wanted}, and it returned {len(replies)} for {count}")
    for reply in replies:
        if not isinstance(reply.text, str):
            raise TypeError(f"a reply must be a str, not {type(reply.text).__name__}")
    return replies


class _Handler(BaseHTTPRequestHandler):
    server: FunctionServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        given = self.headers.get("Authorization", "").encode()
        if not hmac.compare_digest(given, f"Bearer {self.server.key}".encode()):
            self.send_error(HTTPStatus.UNAUTHORIZED)
            return
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, response = self.server.response_to(request["messages"])
        body = json.dumps(response, ensure_ascii=False).encode(errors="replace")
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def handle(self) -> None:
        try:
            super().handle()
        except ConnectionError:
            # The run has ended, or has given the request up.
            return

    def log_message(self, format: str, *args: Any) -> None:
        """Logs nothing."""
