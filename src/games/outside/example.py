"""Connect Four, as a game for evalrun: each JSON line that comes in gets one in answer."""

import json
import random
import sys
from typing import Any

COLUMNS, ROWS, MARKS = 7, 6, "XO"
RULES = """You are playing Connect Four. X and O take turns to drop a disc into one of seven \
columns, where it falls to the lowest free place. Four of your discs in a line, across, down or \
diagonally, win. A full board is a draw. A move is the number of a column."""

Board = dict[tuple[int, int], str]  # The mark at each (column, row) that is taken.


def legal_moves(board: Board) -> list[str]:
    return [str(x + 1) for x in range(COLUMNS) if (x, ROWS - 1) not in board]


def after(board: Board, move: str, mark: str) -> Board:
    x = int(move) - 1
    return {**board, (x, sum(column == x for column, _ in board)): mark}


def has_won(board: Board, mark: str) -> bool:
    return any(
        all(board.get((x + dx * i, y + dy * i)) == mark for i in range(4))
        for x, y in board
        for dx, dy in [(1, 0), (0, 1), (1, 1), (1, -1)]
    )


def answer(request: dict[str, Any]) -> dict[str, Any]:
    if request["op"] == "describe":
        # Change the revision whenever a change to this file could move a score.
        about = {"protocol": 1, "revision": "1", "players": 2, "rules": RULES}
        return {**about, "levels": ["careful"], "opening_moves": 2}

    # Every request carries the whole game, so the board is built again each time.
    board: Board = {}
    for number, move in enumerate(request["moves"]):
        if move not in legal_moves(board):
            return {"illegal": "that is not the number of a column with a free place"}
        board = after(board, move, MARKS[number % 2])
    side, moves = len(request["moves"]) % 2, legal_moves(board)

    if request["op"] == "choose":
        # The level wins if it can, blocks if it must, and else plays at random.
        marks = [MARKS[side], MARKS[1 - side]]
        urgent = [m for it in marks for m in moves if has_won(after(board, m, it), it)]
        chance = random.Random(request["move_seed"])
        return {"move": urgent[0] if urgent else chance.choice(moves)}

    rows = [[board.get((x, y), ".") for x in range(COLUMNS)] for y in range(ROWS)]
    view = "1 2 3 4 5 6 7\n" + "\n".join(" ".join(row) for row in reversed(rows))
    for mark, scores in [("X", [100, 0]), ("O", [0, 100])]:
        if has_won(board, mark):
            return {"view": f"{view}\n\n{mark} has won.", "scores": scores}
    if not moves:
        return {"view": f"{view}\n\nIt is a draw.", "scores": [50, 50]}
    view += f"\n\nYou are {MARKS[side]}."
    return {"view": view, "to_move": side, "legal_moves": moves}


for line in sys.stdin:
    print(json.dumps(answer(json.loads(line))), flush=True)
