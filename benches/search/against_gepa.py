"""Sets `evalrun optimize` beside the package gepa, on the same scripted model and writer.

usage: pip install gepa==0.1.4; python against_gepa.py EVALRUN [SEEDS]

A prompt is a list of skills, one for each kind of case, so its true score is known. The writer
moves them at random. That tests the rule of a search, and not the writing.
"""

import asyncio
import json
import math
import random
import re
import statistics
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gepa
from gepa.adapters.default_adapter.default_adapter import EvaluationResult

# The budgets that leave evalrun's search about 1,500 and 3,000 requests beside its final test.
BUDGETS = [2150, 4200]
VALIDATION_SIZES = [10, 25, 50, 100]
TRAINING_SIZE = 100
# With one kind, a prompt helps on all cases alike. With four, it helps on some and harms others.
SETTINGS = {"alike": 1, "different": 4}
# A rewrite moves the mean skill by a normal draw, in logits.
STEP_MEAN, STEP_DEVIATION = -0.05, 0.3
DIFFICULTY_DEVIATION = 2.0

SKILLS = re.compile(r"skills=(\[.*?\])")
BOARD = re.compile(r"FEN: (\S+)")
PROMPT = """{%% block system %%}%s{%% endblock %%}
{%% block user %%}FEN: {{ fen }}{%% endblock %%}"""


@dataclass(frozen=True)
class Case:
    """White has one pawn, and the right move pushes it two squares."""

    board: str
    file: int
    difficulty: float

    def move(self, is_right: bool) -> str:
        return "abcdefgh"[self.file] + ("4" if is_right else "3")

    def chance(self, skills: list[float]) -> float:
        return 1 / (1 + math.exp(self.difficulty - skills[self.file % len(skills)]))


def make_cases() -> dict[str, Case]:
    def rank(piece: str, file: int) -> str:
        return f"{file or ''}{piece}{7 - file or ''}"

    rng, cases = random.Random(0), {}
    for number in range(2048):
        pawn, white, black = number % 8, number // 8 % 8, number // 64 % 8
        ranks = ["8"] * 6 + [rank("P", pawn), rank("K", white)]
        ranks[number // 512] = rank("k", black)
        board = "/".join(ranks)
        cases[board] = Case(board, pawn, rng.gauss(0, DIFFICULTY_DEVIATION))
    return cases


CASES = make_cases()


def found(pattern: re.Pattern[str], text: str) -> str:
    match = pattern.search(text)
    assert match, text
    return match[1]


def true_score(prompt: str) -> float:
    skills = json.loads(found(SKILLS, prompt))
    return 100 * statistics.fmean(case.chance(skills) for case in CASES.values())


@dataclass
class Script:
    """The model and the writer of one search. The order of different requests changes no reply."""

    seed: int
    asked: Counter[str] = field(default_factory=Counter)

    def dice(self, request: str) -> random.Random:
        self.asked[request] += 1
        return random.Random(f"{self.seed} {self.asked[request]} {request}")

    def play(self, messages: list[dict[str, str]]) -> str:
        request = "\n".join(message["content"] for message in messages)
        case = CASES[found(BOARD, request)]
        chance = case.chance(json.loads(found(SKILLS, request)))
        return "Move: " + case.move(self.dice(request).random() < chance)

    def write(self, request: str) -> str:
        skills, dice = json.loads(found(SKILLS, request)), self.dice(request)
        deviation = STEP_DEVIATION * math.sqrt(len(skills))
        moved = [round(it + dice.gauss(STEP_MEAN, deviation), 4) for it in skills]
        # Each tool finds the text between its own marks.
        return f"```\n<prompt>skills={moved}</prompt>\n```"

    async def serve(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        while await reader.read(1):
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            length = int(head.split(b"content-length:")[1].split(b"\r")[0])
            body = json.loads(await reader.readexactly(length))
            if body["model"] == "writer":
                text = self.write(body["messages"][-1]["content"])
            else:
                text = self.play(body["messages"])
            choice = {"message": {"content": text}, "finish_reason": "stop"}
            reply = json.dumps({"choices": [choice]}).encode()
            writer.write(
                b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%s" % (len(reply), reply)
            )
        writer.close()


async def run_evalrun(
    binary: Path, start: str, budget: int, seed: int
) -> tuple[str, int]:
    """The last winner's text, and the requests before the final test, the writer's included."""
    server = await asyncio.start_server(Script(seed).serve, "127.0.0.1", 0)
    address = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
    names = ["player", "writer"]
    suite = {
        "seed": seed,
        "controls": [],
        "models": [{"id": it, "model": it, "base_url": address} for it in names],
        "tasks": [
            {"game": "chess", "positions": {"file": "a.epd"}, "prompts": ["a.j2"]}
        ],
    }
    positions = [f"{it.board} w - - bm {it.move(True)};\n" for it in CASES.values()]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "suite.yaml").write_text(json.dumps(suite))
        Path(folder, "a.epd").write_text("".join(positions))
        Path(folder, "a.j2").write_text(PROMPT % start)
        command = f"optimize suite.yaml --model player --writer writer --requests {budget} --json"
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            binary, *command.split(), cwd=folder, env={}, stdout=pipe, stderr=pipe
        )
        output, errors = await process.communicate()
    server.close()
    assert process.returncode == 0, errors.decode()
    search = json.loads(output)
    requests = search["dev_usage"]["requests"] + search["writer_usage"]["requests"]
    return search["candidates"][search["winner"]]["text"], requests


class Silent:
    def log(self, message: str) -> None:
        pass


def judge(case: dict[str, Any], reply: str) -> Any:
    is_right = reply.endswith(case["answer"])
    return EvaluationResult(float(is_right), f"The right move is {case['answer']}.")


def run_gepa(start: str, requests: int, validation_size: int, seed: int) -> str:
    """Its budget counts only the model's requests, so the writer's come on top."""
    drawn = random.Random(seed).sample(
        list(CASES.values()), TRAINING_SIZE + validation_size
    )
    cases = [
        {"input": f"FEN: {it.board}", "answer": it.move(True), "additional_context": {}}
        for it in drawn
    ]
    script = Script(seed)
    result = gepa.optimize(
        seed_candidate={"system": start},
        trainset=cases[:TRAINING_SIZE],
        valset=cases[TRAINING_SIZE:],
        task_lm=script.play,
        reflection_lm=script.write,
        evaluator=judge,
        max_metric_calls=requests,
        logger=Silent(),
        seed=seed,
    )
    return str(result.best_candidate["system"])


def mean_gain(start: str, winners: list[str]) -> tuple[float, float]:
    """In points, with its standard error."""
    before = true_score(start)
    gains = [true_score(winner) - before for winner in winners]
    return statistics.fmean(gains), statistics.stdev(gains) / math.sqrt(len(gains))


def main() -> None:
    binary = Path(sys.argv[1]).resolve()
    seeds = range(int(sys.argv[2]) if len(sys.argv) > 2 else 60)
    sizes = ", ".join(map(str, VALIDATION_SIZES))
    print(f"setting | requests | evalrun | gepa, validating on {sizes} | ratio")
    for setting, kinds in SETTINGS.items():
        start = f"skills={[0.0] * kinds}"
        for budget in BUDGETS:
            ours = [asyncio.run(run_evalrun(binary, start, budget, it)) for it in seeds]
            requests = round(statistics.fmean(used for _, used in ours))
            gains = [mean_gain(start, [winner for winner, _ in ours])]
            for size in VALIDATION_SIZES:
                winners = [run_gepa(start, requests, size, seed) for seed in seeds]
                gains.append(mean_gain(start, winners))
            ratio = gains[0][0] / max(gain for gain, _ in gains[1:])
            own, *peers = (f"{gain:.1f} ± {error:.1f}" for gain, error in gains)
            columns = [setting, str(requests), own, ", ".join(peers), f"{ratio:.2f}"]
            print(" | ".join(columns), flush=True)


if __name__ == "__main__":
    main()
