"""A reward is the score that a run gives."""

import json
import random
import warnings

import chess
import pytest

import evalrun

SIZE = 9
CASES = 30
REPEATS = 100
LIFE_TRIALS = 1000
FORMS = [
    "Move: {a}",
    "{a}",
    "I considered {b}, but it fails.\n\n**Final answer:** {a}",
    '{{"move": "{a}"}}',
    "<answer>{a}</answer>",
    "<think>Move: {b}</think>\nI play {a}.",
    "Move: {b}\nWait, no.\nMove: {a}",
    "\\boxed{{{a}}}",
]
WORTHLESS_FORMS = [
    "Move: {a} or {b}",
    "Move: {every}",
    "<think>Move: {a}</think>",
    "<think>Move: {a}",
    "",
    "I resign.",
]


class Chess:
    prompt = "{{ round }}\n{{ fen }}"
    illegal = "a1h7"

    def moves(self, fen):
        return sorted(move.uci() for move in chess.Board(fen).legal_moves)

    def wins(self, fen, move):
        board = chess.Board(fen)
        board.push_uci(move)
        return board.is_checkmate()


class Gomoku:
    prompt = "{{ round }}\n{{ moves | join(' ') }}"
    illegal = "10,3"

    def moves(self, played):
        points = (f"{x + 1},{y + 1}" for x in range(SIZE) for y in range(SIZE))
        return [point for point in points if point not in played.split()]

    def wins(self, played, move):
        points = [*played.split(), move][::-2]
        own = {tuple(map(int, point.split(","))) for point in points}
        return any(
            all((x + i * dx, y + i * dy) in own for i in range(5))
            for x, y in own
            for dx, dy in [(1, 0), (0, 1), (1, 1), (1, -1)]
        )


def asked(messages):
    round_number, position = messages[-1]["content"].split("\n")
    return int(round_number), position


def decision(row):
    return json.loads(row["case"].split(":", 1)[1])


def is_varied(row, round_number):
    """Each round varies one of a puzzle's moves. The others are played right."""
    own = decision(row)
    depth = own.get("details", {}).get("within", 1)
    return len(own.get("moves", [])) // 2 == round_number % depth


@pytest.mark.parametrize(
    ("game", "keys", "positions"),
    [
        (
            Chess(),
            {"game": "chess"},
            {"set": "mates", "categories": ["mate-1", "mate-2"]},
        ),
        (
            Gomoku(),
            {"game": "gomoku", "size": SIZE},
            {"set": "wins", "categories": ["win-1", "win-2"]},
        ),
        (Chess(), {"game": "chess"}, {"set": "core"}),
    ],
    ids=["mates", "wins", "core"],
)
def test_positions(game, keys, positions, folder, write_suite):
    (folder / "bare.j2").write_text(game.prompt)
    task = {**keys, "prompts": ["bare.j2"], "attempts": 1}
    held_out = {**positions, "split": "test", "sample": 2}
    env = evalrun.Environment(write_suite({**task, "positions": held_out}))
    rows = env.dataset(2 * CASES, completion="{move}")
    ids = list(dict.fromkeys(decision(row)["id"] for row in rows))[:CASES]
    by_position = {asked(row["prompt"])[1]: row for row in rows}
    worthless = set()

    def reply(messages):
        round_number, position = asked(messages)
        moves, row = game.moves(position), by_position.get(position)
        if row is None:
            return next((it for it in moves if game.wins(position, it)), moves[0])
        right = row["completion"][0]["content"]
        if not is_varied(row, round_number):
            return right
        chance = random.Random(f"{round_number} {position}")
        a = chance.choice([right, right, *chance.choices(moves, k=4), game.illegal])
        b = chance.choice([it for it in [*moves, game.illegal] if it != a])
        form = chance.choice(2 * FORMS + WORTHLESS_FORMS)
        text = form.format(a=a, b=b, every=", ".join([*moves, game.illegal]))
        if form in WORTHLESS_FORMS:
            worthless.add(text)
        return evalrun.Reply(text, truncated=chance.random() < 0.03)

    same_cases = {**task, "positions": {**positions, "ids": ids}, "repeats": REPEATS}
    suite = write_suite(same_cases, name="same.yaml")
    episodes = evalrun.run(suite, lambda batch: [reply(it) for it in batch]).episodes()
    assert len(episodes) == CASES * REPEATS

    kinds, rewards = set(), set()
    for episode in episodes:
        [(row, turn, attempt)] = [
            (row, turn, attempt)
            for turn in episode["turns"]
            for attempt in turn["attempts"]
            if (row := by_position.get(asked(attempt["messages"])[1]))
            and is_varied(row, episode["round"])
        ]
        text, truncated = attempt["reply"], attempt.get("truncated", False)
        verdict = env.judge(row["case"], text, truncated=truncated)
        assert verdict.reward == episode["score"] / 100, (row["case"], text)
        assert verdict.move == turn["move"]
        assert verdict.legal == (attempt["rejection"] is None)
        kind = verdict.feedback and verdict.feedback["kind"]
        assert kind == episode.get("feedback", {}).get("kind"), (row["case"], text)
        if not truncated:
            assert env.reward(completions=[text], case=[row["case"]]) == [
                verdict.reward
            ]
        if text in worthless:
            assert (verdict.reward, verdict.legal) == (0, False), text
        kinds.add(kind)
        rewards.add(verdict.reward)
    assert kinds >= {"empty", "truncated", "unreadable", "illegal"}
    assert rewards >= {0, 1}


def test_life(folder, write_suite):
    (folder / "bare.j2").write_text("{{ round }}\nboard")
    task = {"game": "life", "rows": 6, "cols": 6, "prompts": ["bare.j2"], "attempts": 1}
    suite = write_suite({**task, "rounds": LIFE_TRIALS})
    env = evalrun.Environment(suite)
    with pytest.warns(UserWarning, match="nothing is held out"):
        [row] = env.dataset(1)

    def reply(messages):
        chance = random.Random(asked(messages)[0])
        density = chance.uniform(0, 0.6)
        board = [[int(chance.random() < density) for _ in range(6)] for _ in range(6)]
        form = chance.choice(["{}", "{}", "Here:\n```json\n{}\n```", "<think>{}"])
        return form.format(json.dumps({"board": board}))

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        run = evalrun.run(suite, lambda batch: [reply(it) for it in batch])
    episodes = run.episodes()
    replies = [it["turns"][0]["attempts"][0]["reply"] for it in episodes]
    rewards = env.reward(completions=replies, case=[row["case"]] * LIFE_TRIALS)
    assert rewards == [it["metrics"]["percentile"] / 100 for it in episodes]
    assert len(set(rewards)) > 20
