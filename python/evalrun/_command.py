"""Finds and starts the `evalrun` program, and turns what it says into errors and warnings."""

from __future__ import annotations

import functools
import os
import re
import subprocess
import warnings
from collections.abc import Iterable, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import IO, Any, Dict, Union

Json = Dict[str, Any]
StrPath = Union[str, "os.PathLike[str]"]

BAD_INPUT = 2


class Error(Exception):
    """evalrun could not do what was asked."""


class InputError(Error, ValueError):
    """Bad input. The message is that of the command line."""


def binary() -> str:
    """The program that `EVALRUN_BINARY` names, or else the one in this package's wheel."""
    return os.environ.get("EVALRUN_BINARY") or _installed_binary()


@functools.lru_cache(maxsize=None)
def _installed_binary() -> str:
    name = "evalrun.exe" if os.name == "nt" else "evalrun"
    site = Path(__file__).parent.parent
    # `pip install --target` puts it here, and records another place.
    places = [site / "bin" / name]
    for wheel in metadata.distributions(name="evalrun", path=[str(site)]):
        files = wheel.files or []
        places += [Path(str(file.locate())) for file in files if file.name == name]
    for place in places:
        if place.is_file():
            return str(place.resolve())
    raise Error(
        "the evalrun program was not found: install the wheel again, "
        "or give its path in EVALRUN_BINARY"
    )


def flags(**values: object) -> list[str]:
    """Command-line flags. None and False give none, and a list repeats its flag."""
    words = []
    for name, value in values.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            words.append(flag)
        elif isinstance(value, Iterable) and not isinstance(value, str):
            words += [f"{flag}={item}" for item in value]
        elif value is not None and value is not False:
            words.append(f"{flag}={value}")
    return words


def start(
    arguments: Sequence[str],
    *,
    stdin: int = subprocess.DEVNULL,
    stdout: int | IO[bytes] = subprocess.PIPE,
    stderr: int | IO[bytes] = subprocess.PIPE,
    folder: str | None = None,
    variables: Mapping[str, str] | None = None,
) -> subprocess.Popen[bytes]:
    """Starts the program out of the reach of a terminal's Ctrl-C, which is Python's to handle."""
    # A notebook asks for colours, which would end up in the messages.
    plain = {"NO_COLOR": "1", "CLICOLOR_FORCE": "0"}
    return subprocess.Popen(
        [binary(), *arguments],
        bufsize=0,
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        cwd=folder,
        env={**os.environ, **plain, **(variables or {})},
        start_new_session=True,
    )


def output_of(arguments: Sequence[str], folder: str | None = None) -> bytes:
    """Runs the program to its end, and passes its warnings on."""
    with start(arguments, folder=folder) as process:
        try:
            output, said = process.communicate()
        finally:
            process.kill()
    notes = said.decode(errors="replace")
    if process.returncode != 0:
        raise failure(process.returncode, notes)
    warn(notes)
    return output


def messages(label: str, notes: str) -> list[str]:
    """The messages on standard error that have this label, each with its indented lines."""
    return re.findall(rf"^{label}: (.*(?:\n[ \t].*)*)", notes, re.MULTILINE)


def warn(notes: str) -> None:
    for message in messages("warning", notes):
        warnings.warn(message, stacklevel=4)


def failure(code: int, notes: str) -> Error:
    errors = messages("error", notes)
    if code == BAD_INPUT and errors:
        return InputError("\n".join(errors))
    return Error(f"evalrun ended with the code {code}\n{notes}".strip())
