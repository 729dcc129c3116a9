import gc
import json
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import chess
import pytest

import evalrun

SUMS = """\
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    if request["op"] == "describe":
        answer = {"protocol": 1, "revision": "1", "players": 1, "rules": "Add.", "levels": LEVELS}
    else:
        a, b = divmod(request["seed"] % 10000, 100)
        answer = {"view": f"{a} + {b}"}
        if request["op"] == "choose":
            answer = {"move": str(a + b)}
        elif request["moves"]:
            answer["scores"] = [100 if request["moves"] == [str(a + b)] else 0]
    print(json.dumps(answer), flush=True)
"""


@pytest.fixture
def env():
    with evalrun.Environment("suite.yaml", task="wins") as opened:
        yield opened


def rewards_of(env, rows):
    """Those of each right answer, and of a reply that gives none."""
    completions = [it for row in rows for it in (row["completion"], "I pass.")]
    cases = [row["case"] for row in rows for _ in range(2)]
    return env.reward(
        prompts=None, completions=completions, case=cases, log_metric=print
    )


def play_to_the_end(episode, moves):
    """Tries the moves in turn. The suite allows enough attempts to come upon a legal one."""
    steps = []
    while not episode.done:
        steps.append(episode.step(f"Move: {moves[len(steps) % len(moves)]}"))
    return steps


def test_rows_repeat_and_differ_by_seed_and_category(env):
    rows = env.dataset(6)
    assert set(rows[0]) == {"prompt", "completion", "case", "task", "category"}
    assert env.dataset(3) == rows[:3]
    assert not any(row in rows for row in env.dataset(6, seed=1))
    assert {row["category"] for row in env.dataset(4, categories="win-2")} == {"win-2"}


def test_verl(env):
    [row] = env.dataset(1, format="verl")
    truth, right = row["reward_model"]["ground_truth"], row["completion"][0]["content"]
    assert env.compute_score(row["data_source"], right, truth, row["extra_info"]) == 1


def test_a_completion_without_its_last_token_is_cut_off():
    env = evalrun.Environment("suite.yaml", task="wins", eos_token_id=2)
    [row] = env.dataset(1)
    ids = [[7, 2], [7, 8], []]
    assert env.reward(None, [row["completion"]] * 3, ids, case=[row["case"]] * 3) == [
        1,
        0,
        0,
    ]


def test_the_end_token_comes_from_the_trainer_or_is_asked_for(env):
    [row] = env.dataset(1)
    batch = {
        "completions": [row["completion"]] * 3,
        "completion_ids": [[7, 2], [7, 9], [7, 8]],
        "case": [row["case"]] * 3,
    }

    class Trainer:
        reward_funcs = (env.reward,)
        eos_token_ids = (2, 9)

        def rewards(self):
            return self.reward_funcs[0](**batch)

    assert Trainer().rewards() == [1, 1, 0]
    assert env.reward(**batch) == [1, 1, 1]
    with ThreadPoolExecutor() as pool, pytest.raises(evalrun.InputError, match="eos"):
        pool.submit(env.reward, **batch).result()
    del Trainer.eos_token_ids
    with pytest.raises(evalrun.InputError, match="eos_token_id"):
        Trainer().rewards()


def test_bad_input_has_the_message_of_the_command_line(env):
    with pytest.raises(evalrun.InputError, match="--task: unknown task `win`"):
        evalrun.Environment("suite.yaml", task="win")
    with pytest.raises(evalrun.InputError, match="--count"):
        env.dataset(0)
    [row] = env.dataset(1)
    for damaged in [row["case"][:-1], row["case"].replace(",", ";"), "", None]:
        with pytest.raises(evalrun.InputError):
            env.reward(completions=[row["completion"]], case=[damaged])
    assert rewards_of(env, [row]) == [1, 0]


def test_odd_and_large_batches(env):
    [row] = env.dataset(1)
    right = row["completion"][0]["content"]
    replies = [f"\ud83d \u2028 \x00 \r{'so ' * 30_000}\n{right}", *[right] * 3000]
    assert env.reward(completions=replies, case=[row["case"]] * 3001) == [1] * 3001
    assert env.reward(completions=[], case=[]) == []


def test_pickling_threads_and_a_fork_leave_no_process(children, monkeypatch):
    env = evalrun.Environment("suite.yaml", task="wins")
    rows = env.dataset(8)
    assert children() == []
    expected = [[1, 0] * count for count in range(1, 9)] * 10
    with ThreadPoolExecutor(8) as threads:
        counts = [*range(1, 9)] * 10
        found = threads.map(
            lambda count, env=env: rewards_of(env, rows[:count]), counts
        )
        # The fork comes while the threads hold the environment's lock.
        child = os.fork()
        if child == 0:
            signal.alarm(60)
            is_right = rewards_of(env, rows) == [1, 0] * 8
            env.close()
            os._exit(0 if is_right and children() == [] else 1)
        assert list(found) == expected
    assert os.waitpid(child, 0)[1] == 0
    assert len(children()) == 1

    monkeypatch.chdir("/")
    reward = pickle.loads(pickle.dumps(env.reward))
    assert reward(completions=[rows[0]["completion"]], case=[rows[0]["case"]]) == [1]
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        arguments = ["", rows[0]["completion"][0]["content"], rows[0]["case"]]
        assert pool.apply(env.compute_score, arguments) == 1
    del env, reward, found, pool
    gc.collect()
    assert children() == []


def test_a_killed_trainer_leaves_no_process():
    script = (
        "import evalrun, os; env = evalrun.Environment('suite.yaml'); episode = env.reset(0);"
        "os.system(f'pgrep --parent {os.getpid()} --exact evalrun'); os.kill(os.getpid(), 9)"
    )
    ran = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, check=False
    )
    command = ["ps", "-o", "state=", "-p", str(int(ran.stdout))]
    deadline = time.monotonic() + 30
    while subprocess.run(command, capture_output=True, check=False).stdout.strip(
        b"Z\n"
    ):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_an_interrupted_call_does_not_shift_later_answers(env):
    rows = env.dataset(2)
    main = threading.main_thread().ident
    timer = threading.Timer(0.2, signal.pthread_kill, [main, signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        while True:
            env.reward(completions=[""] * 500, case=[rows[0]["case"]] * 500)
    assert rewards_of(env, rows) == [1, 0, 1, 0]


def test_matches_go_side_by_side_and_repeat_by_their_seed():
    env = evalrun.Environment("suite.yaml", task="match")
    points = [f"{x},{y}" for x in range(1, 8) for y in range(1, 8)]
    first, again, other = env.reset(seed=3), env.reset(seed=3), env.reset(seed=4)
    assert first.messages == again.messages != other.messages
    steps = play_to_the_end(first, points)
    play_to_the_end(other, points)
    assert play_to_the_end(again, points) == steps
    assert [step.reward for step in steps[:-1]] == [0] * (len(steps) - 1)
    assert first.reward == {"win": 1, "draw": 0.5, "loss": 0}[first.outcome]
    with pytest.raises(evalrun.InputError, match="no episode"):
        first.step("Move: 1,1")


@pytest.mark.parametrize("levels", [["exact"], []])
def test_a_one_move_outside_game(levels, folder, write_suite):
    (folder / "games").mkdir()
    (folder / "games/sums.py").write_text(SUMS.replace("LEVELS", repr(levels)))
    (folder / "games/sums.toml").write_text(f'command = "{sys.executable} sums.py"')
    env = evalrun.Environment(write_suite({"game": "sums", "rounds": 4}))
    rows = env.dataset(40)
    questions = [row["prompt"][-1]["content"].split() for row in rows]
    sums = [f"<answer>{int(it[0]) + int(it[2])}</answer>" for it in questions]
    assert len(set(sums)) > 20
    cases = [row["case"] for row in rows]
    assert env.reward(completions=sums, case=cases) == [1] * 40
    assert env.judge(cases[0], "<answer>-1</answer>").reward == 0
    written = [row["completion"][0]["content"] for row in rows if "completion" in row]
    assert written == (sums if levels else [])


def test_a_two_player_outside_game(write_suite):
    subprocess.run([sys.executable, "-m", "evalrun", "game", "new", "four"], check=True)
    task = {"game": "four", "opponent": "careful", "rounds": 2, "attempts": 7}
    env = evalrun.Environment(write_suite(task))
    episode = env.reset(seed=1)
    play_to_the_end(episode, range(1, 8))
    assert episode.outcome in ("win", "draw", "loss")
    with pytest.raises(evalrun.InputError, match="scores whole games"):
        env.dataset(1)


def test_a_puzzle_file_gives_whole_lines_and_no_position_of_a_test_case(
    folder, write_suite
):
    """Each position of each line is also a puzzle of its own, so half of them start a test case."""
    mates = {"set": "mates", "categories": ["mate-2"], "sample": 1}
    source = evalrun.Environment(write_suite({"game": "chess", "positions": mates}))
    lines = ["PuzzleId,FEN,Moves,Rating"]
    for number, row in enumerate(source.dataset(48)[::2]):
        board = chess.Board(json.loads(row["case"].split(":", 1)[1])["start"])
        moves, rating = [], 1000 + 100 * (number % 6)
        for _ in range(4):
            moves.append(min(it.uci() for it in board.legal_moves))
            board.push_uci(moves[-1])
        for depth, skipped in [(1, 2), (2, 0)]:
            board = board.root()
            for move in moves[:skipped]:
                board.push_uci(move)
            lines.append(
                f"p{number}-{depth},{board.fen()},{' '.join(moves[skipped:])},{rating}"
            )
    (folder / "puzzles.csv").write_text("\n".join(lines))
    (folder / "fen.j2").write_text("{{ fen }}")
    positions = {"file": "puzzles.csv", "split": "test"}
    suite = write_suite(
        {"game": "chess", "positions": positions, "prompts": ["fen.j2"]}
    )

    env = evalrun.Environment(suite)
    with pytest.warns(UserWarning, match="give only"):
        rows = env.dataset(1000)
    ids = [json.loads(row["case"].split(":", 1)[1])["id"] for row in rows]
    assert {(it[-1], ids.count(it)) for it in ids} == {("1", 1), ("2", 2)}
    assert rewards_of(env, rows) == [1, 0] * len(rows)
    played = evalrun.run(suite, lambda batch: [""] * len(batch)).episodes()
    starts = [it["turns"][1]["attempts"][0]["messages"] for it in played]
    assert not any(row["prompt"] in starts for row in rows)

    # An adaptive row plays one puzzle here, but may be given one of each band of ratings.
    adaptive = {"file": "puzzles.csv", "split": "dev", "adaptive": True, "sample": 1}
    env = evalrun.Environment(write_suite({"game": "chess", "positions": adaptive}))
    with pytest.warns(UserWarning, match="give only"):
        assert len(env.dataset(1000)) < len(rows) - 2
