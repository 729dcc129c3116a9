"""Rewards a second through Python on one core, and the time and memory that rows take.

The baseline is the usual way to reward a chess move: python-chess, with Stockfish at depth 1.
It needs Linux, the installed wheel, `pip install chess` and Stockfish.
"""

import argparse
import json
import os
import random
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import chess
import chess.engine

import evalrun

SETS = {"chess": ("mates", "mate"), "gomoku": ("wins", "win")}
GOMOKU_SIZE = 19
# A trainer's step: eight prompts with eight completions each.
SAMPLES = 8
BATCH = 64
TARGET_REWARDS = 5000
TARGET_SECONDS = 300
REASONING = "The other side threatens nothing at once, so there is time to attack.\n"

Row = dict[str, Any]


def write_suite(folder: Path, game: str, depths: range) -> Path:
    name, category = SETS[game]
    categories = [f"{category}-{depth}" for depth in depths]
    task = {"game": game, "positions": {"set": name, "categories": categories}}
    suite = folder / f"{game}.yaml"
    suite.write_text(json.dumps({"tasks": [task]}))
    return suite


def fen_of(row: Row) -> str:
    return str(re.findall(r"FEN: (.*)", row["prompt"][-1]["content"])[0])


def replies_to(row: Row, chance: random.Random) -> list[str]:
    """The right answer, and random moves that all differ."""
    if row["task"] == "chess":
        moves = [move.uci() for move in chess.Board(fen_of(row)).legal_moves]
    else:
        lines = range(1, GOMOKU_SIZE + 1)
        moves = [f"{x},{y}" for x in lines for y in lines]
    others = chance.sample(moves, min(SAMPLES - 1, len(moves)))
    answers = [row["completion"][0]["content"], *(f"Move: {it}" for it in others)]
    return [REASONING + answer for answer in answers]


def cpu_seconds() -> float:
    own = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    return sum(it.ru_utime + it.ru_stime for it in map(resource.getrusage, own))


def per_second(count: int, work: Callable[[], None]) -> float:
    """By the CPU time of Python and its children together, which other programs do not change."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    start = cpu_seconds()
    work()
    spent = cpu_seconds() - start
    os.sched_setaffinity(0, cores)
    return count / spent


def reward_with_evalrun(env: evalrun.Environment, pairs: list[tuple[Row, str]]) -> None:
    with env:
        for start in range(0, len(pairs), BATCH):
            batch = pairs[start : start + BATCH]
            cases = [row["case"] for row, _ in batch]
            rewards = env.reward(completions=[reply for _, reply in batch], case=cases)
            assert len(rewards) == len(batch)


def reward_with_stockfish(pairs: list[tuple[Row, str]]) -> None:
    program = shutil.which("stockfish") or "/usr/games/stockfish"
    with chess.engine.SimpleEngine.popen_uci(program) as engine:
        for row, reply in pairs:
            board = chess.Board(fen_of(row))
            board.push_uci(reply.split()[-1])
            if not board.is_game_over():
                engine.analyse(board, chess.engine.Limit(depth=1))


def measure_rewards(folder: Path, game: str, count: int) -> None:
    env = evalrun.Environment(write_suite(folder, game, range(1, 3)))
    chance = random.Random(0)
    rows = env.dataset(count // SAMPLES)
    pairs = [(row, reply) for row in rows for reply in replies_to(row, chance)]
    rate = per_second(len(pairs), lambda: reward_with_evalrun(env, pairs))
    print(f"{game}: {rate:,.0f} rewards a second (target: {TARGET_REWARDS:,})")
    if game == "chess":
        fewer = pairs[: len(pairs) // 4]
        baseline = per_second(len(fewer), lambda: reward_with_stockfish(fewer))
        print(
            f"  python-chess with Stockfish: {baseline:,.0f}, or 1/{rate / baseline:.1f}"
        )


def measure_rows(folder: Path, game: str, count: int) -> None:
    suite = write_suite(folder, game, range(1, 4))
    command = [sys.executable, "-m", "evalrun", "env", "dataset", str(suite)]
    start = time.monotonic()
    peaks = []
    with subprocess.Popen(
        [*command, f"--count={count}"], stdout=subprocess.PIPE
    ) as child:
        assert child.stdout
        for number, _ in enumerate(child.stdout, 1):
            # The program is still at work at these two points.
            if number in (count // 4, count * 9 // 10):
                status = Path(f"/proc/{child.pid}/status").read_text()
                peaks.append(int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) // 1024)
        before = cpu_seconds()
    print(
        f"{game}: {number:,} rows of depths 1 to 3 in {time.monotonic() - start:.0f} s "
        f"(target: {TARGET_SECONDS} for 50,000), with {cpu_seconds() - before:.0f} s of CPU; "
        f"{peaks[0]} MiB after a quarter of them, and {peaks[1]} MiB near the end"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rewards", type=int, default=20_000, help="0 leaves them out")
    parser.add_argument("--rows", type=int, default=50_000, help="0 leaves them out")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for game in SETS:
            if options.rewards:
                measure_rewards(Path(folder), game, options.rewards)
            if options.rows:
                measure_rows(Path(folder), game, options.rows)


if __name__ == "__main__":
    main()
