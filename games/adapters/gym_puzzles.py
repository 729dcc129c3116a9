"""Reasoning Gym's puzzles. Each is a game of one move, and only a right answer scores."""

import dataclasses
import decimal
import functools
import os
import signal
import sys
from importlib.metadata import version
from typing import Any

from gym_checks import Puzzle, check_of, plain_eval
from protocol import Message, Refusal, library, require_known, serve, split_settings

# Raise it with every change here, in gym_checks.py or in gym_forms.py that could move a score.
REVISION = 2
RULES = (
    "Solve the puzzle. Give exactly one answer, in the form that the puzzle asks for."
)
# An answer such as 9**9**9 is wrong once its verifier has taken this long.
VERIFIER_SECONDS = 10
JUNK = ("zq-no-such-answer", "banana banana", "?")


@functools.cache
def gym() -> Any:
    loaded = library("reasoning_gym", "reasoning-gym")
    for name, module in list(sys.modules.items()):
        if name.startswith("reasoning_gym.") or name == "sympy.parsing.sympy_parser":
            vars(module)["eval"] = plain_eval
    return loaded


def give_up(*_: object) -> None:
    raise TimeoutError


class Generator:
    def __init__(self, settings: str) -> None:
        self.name, self.parameters, self.rules = split_settings(settings, "countdown")
        generators = gym().factory.DATASETS
        require_known("generator", self.name, generators)
        if self.name == "composite":
            raise Refusal(
                "composite cannot be played: it only mixes others; give each a task"
            )
        fields = {it.name for it in dataclasses.fields(generators[self.name][1])}
        for key in self.parameters:
            require_known("parameter", key, fields - {"seed", "size"})
        self.puzzle = functools.lru_cache(maxsize=256)(self.make)

    def make(self, seed: int) -> Puzzle:
        try:
            dataset = gym().create_dataset(
                self.name, size=1, seed=seed, **self.parameters
            )
        except (AssertionError, TypeError, ValueError) as error:
            raise Refusal(
                f"{self.name} does not take these parameters: {error}"
            ) from None
        # `decimal_arithmetic` lowers the precision of decimals, which other generators would keep.
        with decimal.localcontext():
            entry = dataset[0]
        return Puzzle(dataset, entry["question"], entry["answer"], entry["metadata"])

    def is_right(self, seed: int, text: str) -> bool:
        puzzle = self.puzzle(seed)
        signal.alarm(VERIFIER_SECONDS)
        try:
            return check_of(self.name)(text, puzzle)
        except Exception:  # noqa: BLE001
            # Checks and verifiers fail on what they cannot read, which is a wrong answer like any other.
            return False
        finally:
            signal.alarm(0)

    def describe(self) -> Message:
        stored = self.puzzle(0).answer
        if any(self.is_right(0, junk) for junk in JUNK):
            raise Refusal(
                f"{self.name} cannot be played: its verifier gives junk a full mark"
            )
        return {
            "protocol": 1,
            "revision": f"{REVISION} with reasoning-gym {version('reasoning-gym')}",
            "players": 1,
            "rules": self.rules or RULES,
            "levels": [] if stored is None else ["answer"],
        }

    def state(self, seed: int, moves: list[str]) -> Message:
        puzzle = self.puzzle(seed)
        if not moves:
            return {"view": puzzle.question, "to_move": 0}
        is_right = self.is_right(seed, moves[0])
        verdict = "That is right." if is_right else "That is wrong."
        if not is_right and puzzle.answer is not None:
            verdict += f" A right answer is:\n{puzzle.answer}"
        view = (
            f"{puzzle.question.rstrip()}\n\nThe answer given:\n{moves[0]}\n\n{verdict}"
        )
        ended: Message = {"view": view, "scores": [100 * is_right]}
        if not is_right:
            ended["feedback"] = {"kind": "wrong_answer", "text": verdict}
        return ended


@functools.lru_cache(maxsize=16)
def generator_of(settings: str) -> Generator:
    return Generator(settings)


def answer(settings: str, request: Message) -> Message:
    generator = generator_of(settings)
    if request["op"] == "describe":
        return generator.describe()
    if request["op"] == "choose":
        return {"move": str(generator.puzzle(request["seed"]).answer)}
    return generator.state(request["seed"], request["moves"])


if __name__ == "__main__":
    # Some generators go through sets of strings, whose order differs between processes.
    if os.environ.get("PYTHONHASHSEED") != "0":
        environment = {**os.environ, "PYTHONHASHSEED": "0"}
        os.execve(sys.executable, [sys.executable, "-B", *sys.argv], environment)
    signal.signal(signal.SIGALRM, give_up)
    serve(answer)
