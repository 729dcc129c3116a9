"""The program's side of evalrun's game protocol, which the adapters share."""

import difflib
import importlib
import json
import os
import sys
import traceback
from collections.abc import Callable, Collection
from typing import Any

Message = dict[str, Any]


class Refusal(Exception):
    """Bad input, which needs no traceback."""


def library(module: str, package: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise Refusal(
            f"{error} in {sys.executable}; run `pip install {package}`"
        ) from None


def require_known(what: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        near = difflib.get_close_matches(name, known, n=1)
        hint = f"did you mean `{near[0]}`? " if near else ""
        choices = ", ".join(sorted(known)) or "none"
        raise Refusal(f"unknown {what} `{name}`; {hint}The choices are: {choices}")


def split_settings(text: str, example: str) -> tuple[str, Message, str]:
    """The name of a game, its parameters, and any rules, from a task's settings as JSON."""
    parameters = json.loads(text)
    if "game" not in parameters:
        raise Refusal(f"`settings` must name a game, as in {{game: {example}}}")
    name, rules = str(parameters.pop("game")), str(parameters.pop("rules", ""))
    return name, parameters, rules


def serve(answer: Callable[[str, Message], Message]) -> None:
    """Gives `answer` each request, with its settings as JSON, which can be a cache's key."""
    # Libraries print warnings, some from C++. Those go to standard error.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for line in sys.stdin.buffer:
        request = json.loads(line)
        try:
            answered = answer(json.dumps(request["settings"]), request)
        except Refusal as refusal:
            answered = {"error": str(refusal)}
        except Exception as error:  # noqa: BLE001
            traceback.print_exc()
            answered = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps(answered), file=answers, flush=True)
