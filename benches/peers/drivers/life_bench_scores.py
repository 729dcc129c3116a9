"""Prints game-of-life-bench's score of each board of work.json, and the CPU time of scoring."""

import json
import time
from pathlib import Path

from game_of_life_bench import evaluate_board


def score(board: list[list[int]]) -> int:
    evaluation = evaluate_board(
        board,
        rows=8,
        cols=8,
        rule="B3/S23",
        topology="toroidal",
        max_steps=1000,
        max_live_fraction=0.5,
    )
    return int(evaluation.score)


def main() -> None:
    work = json.loads(Path("work.json").read_text())
    boards = [[[int(cell) for cell in row] for row in rows] for rows in work["boards"]]
    started = time.process_time()
    scores = [score(board) for board in boards]
    print(json.dumps({"scores": scores, "seconds": time.process_time() - started}))


if __name__ == "__main__":
    main()
