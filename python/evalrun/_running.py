"""Runs a suite."""

from __future__ import annotations

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

from ._command import Error, InputError, StrPath, failure, flags, messages, start, warn
from ._function import SECONDS_TO_POLL, FunctionServer, Generate
from ._results import Run, load

PASSED = 0
FAILED = 1
INCOMPLETE = 3
MAX_BATCH_SIZE = 5000
# A function has no time limit, so it gets the longest one.
WEEK_IN_SECONDS = 604_800


class IncompleteRun(Error):
    """Faults or the budget left episodes unfinished. `run` has the others."""

    run: Run


def run(
    suite: StrPath,
    model: Generate | str | Sequence[str] | None = None,
    *,
    name: str | None = None,
    tags: Mapping[str, object] | None = None,
    task: str | Sequence[str] | None = None,
    prompt: str | Sequence[str] | None = None,
    split: Literal["dev", "test"] | None = None,
    seed: int | None = None,
    limit: int | None = None,
    out: StrPath | None = None,
    resume: bool = False,
    baseline: StrPath | Run | Literal[False] | None = None,
    batch_size: int = 32,
    progress: bool = False,
    args: Sequence[str] = (),
) -> Run:
    """Runs a suite, and saves it as the command line does.

    The first Ctrl-C lets the replies that are under way arrive, saves them, and then raises
    `KeyboardInterrupt`. An exception in the model's function is a fault, and is raised again here.
    After either, the same call with `resume=True` goes on from the last reply.

    Args:
        suite: The suite's file.
        model: A function, a model's name, or several names. The default is the suite's models.
            The function takes a list of conversations, and returns a `str` or a `Reply` for each.
            It is called on this thread. A conversation that ends with an assistant's message has
            a prefill, from which the reply goes on.
        name: What the results call the function. The default is its own name.
        tags: Labels for the model's rows, such as `{"step": 100}`. A function's run can be
            resumed only with the same tags, so that two checkpoints never share a score.
        task: Only this task, or these.
        prompt: A prompt in place of the suite's, or several.
        split: Only this half of the cases.
        seed: The seed of all cases.
        limit: Only the first so many cases of each task.
        out: The run's folder. The default is a new one in `results/`.
        resume: Whether to go on with the run in `out`, or with the newest unfinished one.
        baseline: A run or a baseline to compare with, in place of the suite's. False means none.
        batch_size: The most conversations in one call of the function.
        progress: Whether to show what the program writes while it runs.
        args: More flags of the command line, such as `["--strict"]`.

    Returns:
        The complete run. A gate that failed raises nothing: read `run.gate["outcome"]`.

    Raises:
        InputError: The input is wrong, and no model was asked.
        IncompleteRun: Faults or the budget left episodes unfinished.
    """
    chosen = flags(
        task=task,
        prompt=prompt,
        split=split,
        seed=seed,
        limit=limit,
        out=out,
        resume=resume,
        baseline=baseline.folder if isinstance(baseline, Run) else baseline,
        no_baseline=baseline is False,
        set=f"tags={json.dumps(dict(tags), ensure_ascii=False)}" if tags else None,
    )
    arguments = [*chosen, *args, "--", os.fspath(suite)]
    if not callable(model):
        if name is not None:
            raise InputError("`name` is for a function; a model has its own name")
        return _play([*flags(model=model), *arguments], None, progress)
    if not 1 <= batch_size <= MAX_BATCH_SIZE:
        raise InputError(f"`batch_size` must be from 1 to {MAX_BATCH_SIZE}")
    with tempfile.TemporaryDirectory() as folder:
        file = _write_model_file(Path(folder), name or _name_of(model), batch_size)
        # The cache cannot tell when a function's weights have changed.
        arguments = [*arguments[:-2], "--no-cache", *arguments[-2:]]
        with contextlib.closing(FunctionServer(model, batch_size)) as server:
            return _play([*flags(model=file), *arguments], server, progress)


def _name_of(function: Generate) -> str:
    name = str(getattr(function, "__name__", ""))
    return name if name.isidentifier() else "function"


def _write_model_file(folder: Path, name: str, batch_size: int) -> Path:
    """The results call a model by the name of its file."""
    if not re.fullmatch(r"\w[\w .,=+@()-]{0,99}", name):
        raise InputError(
            f"{name!r} cannot be a name: use up to 100 letters, digits, spaces and .,=+@()-_"
        )
    settings = {
        "provider": "python-function",
        "model": name,
        # The next batch gathers while the function works on this one.
        "concurrency": 2 * batch_size,
        "retries": 0,
        "timeout_seconds": WEEK_IN_SECONDS,
    }
    lines = (
        f"{key} = {json.dumps(it, ensure_ascii=False)}\n"
        for key, it in settings.items()
    )
    file = folder / f"{name}.toml"
    file.write_text("".join(lines), encoding="utf-8")
    return file


def _play(arguments: list[str], server: FunctionServer | None, progress: bool) -> Run:
    process = _RunProcess(arguments, server, progress)
    try:
        with _first_interrupt_deferred() as interrupted:
            while process.is_running() and not interrupted.is_set():
                process.serve()
        if interrupted.is_set():
            raise KeyboardInterrupt
    except BaseException as error:
        # An exception's own words could be taken for a provider's, so they are left out.
        is_fault = isinstance(error, Exception)
        process.stop("the function raised an exception" if is_fault else "interrupted")
        raise
    return process.result()


@contextlib.contextmanager
def _first_interrupt_deferred() -> Iterator[threading.Event]:
    """The first Ctrl-C only sets the event, unless the caller handles it in a way of its own."""
    interrupted = threading.Event()
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield interrupted
        return

    def defer(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        interrupted.set()

    signal.signal(signal.SIGINT, defer)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


class _RunProcess:
    def __init__(
        self, arguments: list[str], server: FunctionServer | None, progress: bool
    ) -> None:
        self._server = server
        self._progress = progress
        self._notes: list[str] = []
        # With this id the run stops when Python is killed, as in a notebook's restart.
        caller = {"EVALRUN_CALLER_PID": str(os.getpid())}
        self._child = start(
            ["run", "--json", *arguments],
            stdout=subprocess.DEVNULL,
            variables={**caller, **(server.variables() if server else {})},
        )
        self._folder = Path.cwd()
        self._reader = threading.Thread(target=self._read_notes, daemon=True)
        self._reader.start()

    def _read_notes(self) -> None:
        assert self._child.stderr
        with self._child.stderr as pipe:
            for line in pipe:
                self._notes.append(line.decode(errors="replace"))
                if self._progress:
                    sys.stderr.write(self._notes[-1])

    def is_running(self) -> bool:
        return self._child.poll() is None

    def serve(self) -> None:
        """Answers one batch, or waits for a moment."""
        if self._server:
            self._server.answer_batch()
        else:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._child.wait(SECONDS_TO_POLL)

    def stop(self, cause: str) -> None:
        """Lets the program save what it has. Another Ctrl-C gives up the requests under way."""
        if self._server:
            self._server.refuse_requests(cause)
        try:
            self._interrupt()
            self._child.wait()
        except KeyboardInterrupt:
            self._interrupt()
            self._child.wait()

    def _interrupt(self) -> None:
        # On Windows, the console itself sends Ctrl-C to the program.
        if os.name == "posix":
            self._child.send_signal(signal.SIGINT)

    def result(self) -> Run:
        self._reader.join()
        code, notes = self._child.returncode, "".join(self._notes)
        folders = re.findall(r"^Results: (.+)$", notes, re.MULTILINE)
        errors = messages("error", notes)
        is_judged = code in (PASSED, FAILED) and not errors
        if not folders or not (is_judged or code == INCOMPLETE):
            raise failure(code, notes)
        if not self._progress:
            warn(notes)
        saved = load(self._folder / folders[-1])
        if code == INCOMPLETE:
            error = IncompleteRun("\n".join([*errors, "In Python, add resume=True."]))
            error.run = saved
            raise error
        return saved
