"""Prints GomokuBench's move in each position of work.json, and the CPU time of its searches."""

import json
import time
from pathlib import Path

from libs import piece
from libs.game import GameSession


def session_at(moves: list[list[int]], level: str) -> GameSession:
    waiting = piece.BLACK if len(moves) % 2 else piece.WHITE
    session = GameSession(human_color=waiting, ai_level=level)
    for x, y in moves:
        session.state = session.state.next((y, x))
    return session


def main() -> None:
    work = json.loads(Path("work.json").read_text())
    sessions = [session_at(moves, work["level"]) for moves in work["positions"]]
    started = time.process_time()
    played = [session.play_ai() for session in sessions]
    seconds = time.process_time() - started
    print(json.dumps({"moves": [[x, y] for y, x in played], "seconds": seconds}))


if __name__ == "__main__":
    main()
