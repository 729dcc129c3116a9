"""Training rows, rewards and whole episodes."""

from __future__ import annotations

import inspect
import itertools
import json
import operator
import os
import threading
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from ._command import InputError, Json, StrPath, flags, output_of
from ._worker import Worker

_SESSION_NUMBERS = itertools.count(1)


class Feedback(TypedDict):
    """Why a reply lost points: the `kind` of mistake or rejection, and a `text` about it."""

    kind: str
    text: str


@dataclass(frozen=True)
class Verdict:
    """What one reply earned. A rejected reply is not `legal`, has no `move`, and earns 0."""

    reward: float
    legal: bool
    move: str | None
    feedback: Feedback | None


@dataclass(frozen=True)
class Step(Verdict):
    """One step of an episode. The reward is 0 until the episode is `done`."""

    done: bool
    messages: list[Json]


class Environment:
    """A suite's tasks to train on, with the suite's own prompts, reader and judge.

    It gives only cases of the `dev` half, and none that the suite plays. It can be pickled, and
    used from threads and after a fork. Its processes start when they are needed, and end with
    `close`, with a `with` block, or when the environment is dropped.

    Args:
        suite: The suite's file.
        task: The id of a task, or several. The default is all of them.
        prompt: A prompt in place of the task's first.
        categories: Only cases of these categories, such as `["mate-1", "mate-2"]`.
        eos_token_id: The token that ends a reply, or several, by which `reward` knows a
            completion that was cut off. The default is that of the trainer which calls it.

    Raises:
        InputError: The suite, the task or the prompt is wrong.
    """

    def __init__(
        self,
        suite: StrPath,
        task: str | Sequence[str] | None = None,
        prompt: StrPath | None = None,
        *,
        categories: str | Sequence[str] | None = None,
        eos_token_id: int | Sequence[int] | None = None,
    ) -> None:
        # Trainers change the current folder, and paths must keep their meaning.
        self._folder = os.getcwd()
        self._suite = [*flags(task=task, prompt=prompt), "--", os.fspath(suite)]
        self._categories = categories
        self._eos_token_id = eos_token_id
        judge = ["env", "judge", *self._suite]
        serve = ["env", "serve", "--stdio", *flags(category=categories), *self._suite]
        # With no input, the judge only checks the suite.
        output_of(judge, self._folder)
        self._judge = Worker(judge, self._folder)
        self._sessions = Worker(serve, self._folder)
        self._abandoned: list[int] = []

    def dataset(
        self,
        count: int,
        *,
        categories: str | Sequence[str] | None = None,
        seed: int = 0,
        format: str = "trl",
        completion: str | None = None,
    ) -> list[Json]:
        """Rows for `datasets.Dataset.from_list`, one for each move that the player has to make.

        Each has `prompt`, `completion`, `case`, `task` and `category`. If a file of positions
        runs out, there are fewer than `count`, with a warning.

        Args:
            count: The number of rows.
            categories: Only cases of these categories, in place of the environment's.
            seed: Each seed gives other cases.
            format: `verl` adds the columns that verl reads.
            completion: The form of a completion, such as `<answer>{move}</answer>`.
        """
        chosen = flags(
            count=count,
            category=categories or self._categories,
            seed=seed,
            format=format,
            completion=completion,
        )
        lines = output_of(["env", "dataset", *chosen, *self._suite], self._folder)
        return [json.loads(line) for line in lines.splitlines()]

    def judge(self, case: str, reply: str, *, truncated: bool = False) -> Verdict:
        """Judges one reply to a row's `case`, with feedback. A damaged case raises `InputError`."""
        request = {"case": case, "reply": reply, "truncated": truncated}
        [answer] = self._verdicts([request])
        return Verdict(
            answer["reward"], answer["legal"], answer["move"], answer["feedback"]
        )

    def reward(
        self,
        prompts: object = None,
        completions: Sequence[str | Sequence[Mapping[str, Any]]] = (),
        completion_ids: Sequence[Sequence[int]] | None = None,
        *,
        case: Sequence[str],
        **other_columns: object,
    ) -> list[float]:
        """TRL's reward function: from 0 to 1 for each completion, which is text or messages.

        A completion whose `completion_ids` lack an end token was cut off, and earns 0.
        """
        if len(case) != len(completions):
            raise InputError(
                f"there are {len(completions)} completions for {len(case)} cases"
            )
        requests = [
            {"case": own_case, "reply": _text_of(completion), "feedback": False}
            for own_case, completion in zip(case, completions)
        ]
        eos = self._eos_token_id
        if eos is None and completion_ids is not None:
            eos = _eos_of_calling_trainer()
        if eos is not None and completion_ids is not None:
            end_tokens = [eos] if isinstance(eos, int) else eos
            for request, ids in zip(requests, completion_ids):
                is_ended = len(ids) > 0 and ids[-1] in end_tokens
                request["truncated"] = not is_ended
        return [answer["reward"] for answer in self._verdicts(requests)]

    def compute_score(
        self,
        data_source: str,
        solution_str: str,
        ground_truth: str,
        extra_info: object = None,
        **other_arguments: object,
    ) -> float:
        """verl's reward function, for rows of `dataset(count, format="verl")`."""
        return self.reward(completions=[solution_str], case=[ground_truth])[0]

    def reset(self, seed: int | None = None, *, task: str | None = None) -> Episode:
        """Starts a whole episode. Any number of them can be played at once.

        Args:
            seed: It decides the case, the colour and the opponent's moves. The default is random.
            task: One of the environment's tasks. Otherwise the seed picks one.
        """
        session = next(_SESSION_NUMBERS)
        data = {"seed": None if seed is None else operator.index(seed), "task": task}
        return Episode(self, session, self._send(session, "reset", data))

    def close(self) -> None:
        """Ends the environment's processes, and any episodes that are still being played."""
        self._judge.close()
        self._sessions.close()

    def __enter__(self) -> Environment:  # noqa: PYI034
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _verdicts(self, requests: Sequence[Json]) -> list[Json]:
        answers = self._judge.ask(requests)
        for answer in answers:
            if "error" in answer:
                raise InputError(answer["error"])
        return answers

    def _send(self, session: int, kind: str, data: Json) -> Json:
        requests: list[Json] = []
        try:
            while True:
                requests.append({"session": self._abandoned.pop(), "type": "close"})
        except IndexError:
            requests.append({"session": session, "type": kind, "data": data})
        answer = self._sessions.ask(requests)[-1]
        if answer["type"] == "error":
            raise InputError(answer["data"]["message"])
        return dict(answer["data"])


class Episode:
    """One play of a case, from `Environment.reset`. It stays with the process that started it.

    Attributes:
        messages: The whole conversation that the model is to answer next. After a rejected
            reply it asks again, as a run does. It is empty once the episode is done.
        prefill: The start of the reply, if the prompt gives one.
        done: Whether the episode has ended.
        reward: From 0 to 1 once it has ended, and 0 before.
        outcome: `win`, `draw`, `loss`, `answered` or `forfeit`, once it has ended.
        task: The task's id.
        seed: The seed with which `reset` gives this episode again.
    """

    def __init__(self, environment: Environment, session: int, first: Json) -> None:
        self._environment = environment
        self._session = session
        self.task: str = first["observation"]["task"]
        self.seed: int = first["observation"]["seed"]
        self._observe(first)
        # A finalizer can run in the middle of a request, so it only leaves a note for the next.
        weakref.finalize(self, environment._abandoned.append, session)

    def step(self, reply: str, *, truncated: bool = False) -> Step:
        """Takes the model's reply, and lets the opponent move."""
        data = {"reply": reply, "truncated": truncated}
        answer = self._environment._send(self._session, "step", data)
        self._observe(answer)
        observation = answer["observation"]
        return Step(
            reward=self.reward,
            legal=observation["legal"],
            move=observation["move"],
            feedback=observation["feedback"],
            done=self.done,
            messages=self.messages,
        )

    def _observe(self, answer: Json) -> None:
        self.messages: list[Json] = answer["observation"]["messages"]
        self.prefill: str | None = answer["observation"]["prefill"]
        self.outcome: str | None = answer["observation"]["outcome"]
        self.reward: float = answer["reward"]
        self.done: bool = answer["done"]


def _calling_trainer() -> object | None:
    """TRL passes a reward function neither its end tokens nor itself, so its frame is sought."""
    frame = inspect.currentframe()
    while frame:
        caller: object = frame.f_locals.get("self")
        if hasattr(caller, "reward_funcs"):
            return caller
        frame = frame.f_back
    return None


def _eos_of_calling_trainer() -> int | Sequence[int] | None:
    """`None` if no trainer calls, as when a reward is tried by hand."""
    trainer = _calling_trainer()
    # A trainer may run its reward functions on other threads, which hide its frame.
    if trainer is None and threading.current_thread() is threading.main_thread():
        return None
    for name in ("eos_token_ids", "eos_token_id"):
        eos: int | Sequence[int] | None = getattr(trainer, name, None)
        if eos is not None:
            return eos
    raise InputError(
        "a completion that was cut off must earn 0, and the token that ends one is unknown: "
        "give the Environment your tokenizer's eos_token_id"
    )


def _text_of(completion: str | Sequence[Mapping[str, Any]]) -> str:
    """The text of a completion's last message. Reasoning that came apart from it is not read."""
    if isinstance(completion, str):
        return completion
    content = completion[-1].get("content") if completion else None
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part["type"] == "text")
    return content or ""
