"""The action's gate: runs evalrun on the inputs in the environment, and reports to the job."""

from __future__ import annotations

import os
import secrets
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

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
        "--resume",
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


def run(command: list[str]) -> int:
    # The runner obeys lines of the log that start with `::`, and the log can quote a model.
    token = secrets.token_hex()
    print(f"::stop-commands::{token}", flush=True)
    code = subprocess.call(command, stderr=subprocess.STDOUT)
    print(f"\n::{token}::", flush=True)
    return code


def gate(markdown: Path) -> int:
    try:
        command, seconds = command_line(markdown), retry_seconds()
    except ValueError as error:
        print(f"::error::{error}")
        return BAD_INPUT
    code = run(command)
    # An outage is no verdict, and resuming pays only for what is missing.
    if code == INCOMPLETE and seconds is not None:
        print(f"The run is incomplete, and is resumed in {seconds} seconds.")
        time.sleep(seconds)
        code = run(command)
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
