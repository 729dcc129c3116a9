"""An `evalrun` process that answers each JSON line with one."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Sequence

from ._command import Json, failure, start

# Every pipe holds this much, so writing it cannot wait for the reader.
PIPE_BYTES = 4096
READ_BYTES = 1 << 16
SECONDS_TO_END = 1

_ENCODER = json.JSONEncoder(ensure_ascii=False)


class _Process:
    """Its pipes have no buffers, since a fork would copy those and their locks."""

    def __init__(self, arguments: Sequence[str], folder: str) -> None:
        self._notes = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._child = start(
            arguments, stdin=subprocess.PIPE, stderr=self._notes, folder=folder
        )
        assert self._child.stdin and self._child.stdout
        self._input, self._output = self._child.stdin, self._child.stdout

    def exchange(self, lines: bytes, count: int) -> bytes:
        if len(lines) <= PIPE_BYTES:
            self._write(lines)
        else:
            # The program stops reading while its answers are not taken.
            threading.Thread(target=self._write, args=[lines], daemon=True).start()
        answers = bytearray()
        while count > 0:
            part = self._output.read(READ_BYTES)
            if not part:
                code = self._child.wait()
                self._notes.seek(0)
                raise failure(code, self._notes.read().decode(errors="replace"))
            count -= part.count(b"\n")
            answers += part
        return bytes(answers)

    def _write(self, lines: bytes) -> None:
        rest = memoryview(lines)
        # If the program has ended, reading finds out why.
        with contextlib.suppress(OSError, ValueError):
            while rest:
                rest = rest[self._input.write(rest) :]

    def end(self) -> None:
        self._close_files()
        try:
            self._child.wait(SECONDS_TO_END)
        except subprocess.TimeoutExpired:
            self._child.kill()
            self._child.wait()

    def leave_to_parent(self) -> None:
        self._close_files()
        # It is no child of this process, so there is nothing to wait for.
        self._child.returncode = 0

    def _close_files(self) -> None:
        for file in (self._input, self._output, self._notes):
            file.close()


class Worker:
    """Starts its process when it is first asked, and again after a fork or an interruption."""

    def __init__(self, arguments: Sequence[str], folder: str) -> None:
        self._arguments = arguments
        self._folder = folder
        self._lock = threading.Lock()
        # The finalizer must not refer to the worker, so it shares this list of at most one.
        self._running: list[_Process] = []
        weakref.finalize(self, _end, self._running)
        _WORKERS.add(self)

    def __reduce__(self) -> tuple[type[Worker], tuple[Sequence[str], str]]:
        return Worker, (self._arguments, self._folder)

    def ask(self, requests: Sequence[Json]) -> list[Json]:
        text = "".join(_ENCODER.encode(request) + "\n" for request in requests)
        # A tokenizer can leave half a character, which has no form in UTF-8.
        lines = text.encode(errors="replace")
        with self._lock:
            if not self._running:
                self._running.append(_Process(self._arguments, self._folder))
            try:
                answers = self._running[0].exchange(lines, len(requests))
            except BaseException:
                # Its next answers would be taken for those of another request.
                _end(self._running)
                raise
        return [json.loads(line) for line in answers.splitlines()]

    def close(self) -> None:
        with self._lock:
            _end(self._running)

    def after_fork(self) -> None:
        self._lock = threading.Lock()
        while self._running:
            self._running.pop().leave_to_parent()


def _end(running: list[_Process]) -> None:
    while running:
        running.pop().end()


def _after_fork() -> None:
    for worker in _WORKERS:
        worker.after_fork()


_WORKERS: weakref.WeakSet[Worker] = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
