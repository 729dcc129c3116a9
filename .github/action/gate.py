"""The action's gate: runs evalrun on the inputs in the environment, and reports to the job."""

from __future__ import annotations

import itertools
import json
import os
import secrets
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FAILED = 1
BAD_INPUT = 2
INCOMPLETE = 3


def command_line(markdown: Path) -> list[str]:
    suite, out = os.environ["SUITE"].strip(), os.environ["OUT"].strip()
    if not suite or not out:
        raise ValueError("the inputs `suite` and `out` cannot be empty")
    try:
        args = shlex.split(os.environ["ARGS"])
    except ValueError as error:
        raise ValueError(f"the input `args` cannot be split: {error}") from None
    models = [line.strip() for line in os.environ["MODELS"].splitlines()]
    return [
        "evalrun",
        "run",
        *(f"--model={model}" for model in models if model),
        *args,
        f"--out={out}",
        f"--junit={Path(out, 'junit.xml')}",
        f"--markdown={markdown}",
        "--",
        suite,
    ]


def retry_seconds() -> int | None:
    text = os.environ["RETRY_AFTER"].strip()
    if text == "never":
        return None
    if not text.isdecimal() or int(text) > 86_400:
        raise ValueError(
            "the input `retry-after` must be 0 to 86400 seconds, or `never`"
        )
    return int(text)


def set_aside(out: Path) -> None:
    """Moves an earlier job's run out of the way, since its replies say nothing about this job."""
    if not any((out / name).exists() for name in ["run.json", "episodes.jsonl"]):
        return
    names = (Path(f"{out}.{number}") for number in itertools.count(1))
    aside = next(name for name in names if not name.exists())
    try:
        out.rename(aside)
    except OSError as error:
        raise ValueError(
            f"the input `out` holds an earlier run, which cannot be moved: {error.strerror}"
        ) from None
    print(
        "The folder in `out` held an earlier run, which is kept under a numbered name."
    )


def is_unchecked(out: Path) -> bool:
    record = out / "run.json"
    if not record.exists():
        return True
    verdict = json.loads(record.read_bytes()).get("gate")
    return verdict is not None and verdict["outcome"] == "unchecked"


def run(command: list[str]) -> int:
    # The runner obeys lines of the log that start with `::`, and the log can quote a model.
    token = secrets.token_hex()
    print(f"::stop-commands::{token}", flush=True)
    code = subprocess.call(command, stderr=subprocess.STDOUT)
    print(f"\n::{token}::", flush=True)
    return code


def gate(markdown: Path) -> int:
    out = Path(os.environ["OUT"].strip())
    try:
        command, seconds = command_line(markdown), retry_seconds()
        resumes = "--resume" in command
        if not resumes:
            set_aside(out)
    except ValueError as error:
        print(f"::error::{error}")
        return BAD_INPUT
    code = run(command)
    # An outage is no verdict, and resuming pays only for what is missing.
    if code == INCOMPLETE and seconds is not None:
        print(f"The run is incomplete, and is resumed in {seconds} seconds.")
        time.sleep(seconds)
        if not resumes:
            command.insert(command.index("--"), "--resume")
        code = run(command)
    if code == 0 and is_unchecked(out):
        print("::error::The gate checked no model. The job's summary says why.")
        return FAILED
    return code


def append(variable: str, text: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        file.write(text)


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        markdown = Path(folder, "summary.md")
        code = gate(markdown)
        if markdown.exists():
            summary = markdown.read_text(encoding="utf-8")
        else:
            summary = f"evalrun gave no verdict, and exited {code}. The step's log says why.\n"
    append("GITHUB_STEP_SUMMARY", summary)
    append("GITHUB_OUTPUT", f"exit-code={code}\n")
    return code


if __name__ == "__main__":
    sys.exit(main())
