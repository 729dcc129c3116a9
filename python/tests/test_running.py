import asyncio
import os
import signal
import subprocess
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from importlib import resources

import pytest

import evalrun

TRIALS = 40
BLOCK = '{"board": [[1,1,0,0],[1,1,0,0],[0,0,0,0],[0,0,0,0]]}'
GLIDER = '{"board": [[0,1,0,0],[0,0,1,0],[1,1,1,0],[0,0,0,0]]}'

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def suite(folder, write_suite):
    (folder / "trial.j2").write_text("Trial {{ round }}")
    task = {
        "game": "life",
        "rows": 4,
        "cols": 4,
        "rounds": TRIALS,
        "prompts": ["trial.j2"],
    }
    return write_suite(task, controls=["random", "engine"], cache=True)


def blocks(conversations):
    return [BLOCK] * len(conversations)


def test_a_function_is_scored_in_batches_on_the_callers_thread(suite, children):
    sizes = []

    def generate(conversations):
        assert threading.current_thread() is threading.main_thread()
        sizes.append(len(conversations))
        return blocks(conversations)

    run = evalrun.run(
        suite, generate, name="step 1.5", tags={"step": 100}, batch_size=8
    )
    assert sum(sizes) == TRIALS
    assert 1 < max(sizes) <= 8
    assert children() == []
    [row] = [row for row in run.rows if not row["control"]]
    assert (row["player"], row["tags"], row["score"]) == ("step 1.5", {"step": 100}, 1)
    metrics = run.metrics()
    assert (metrics["life/score"], metrics["life/legal_rate"]) == (1, 1)
    assert all(type(value) is float for value in metrics.values())
    assert len(run.episodes()) == 3 * TRIALS
    assert evalrun.load(run.folder).record == run.record
    subprocess.run([sys.executable, "-m", "evalrun", "verify", run.folder], check=True)


def test_new_weights_get_no_cached_reply_and_are_gated(suite):
    before = evalrun.run(suite, lambda batch: [GLIDER] * len(batch), name="policy")
    assert before.gate is None
    after = evalrun.run(suite, lambda batch: [""] * len(batch), name="policy")
    assert after.metrics()["life/score"] == 0 < before.metrics()["life/score"]
    gated = evalrun.run(
        suite, blocks, name="policy", baseline=before, args=["--strict"]
    )
    assert (gated.gate["outcome"], gated.gate["compared"]) == ("failed", 1)
    assert gated.gate["what_changed"] == []


def fail():
    raise RuntimeError("the maximum context length is exceeded")


def interrupt():
    os.kill(os.getpid(), signal.SIGINT)


@pytest.mark.parametrize(
    ("stop", "raised", "kept"),
    [(fail, RuntimeError, 0), (interrupt, KeyboardInterrupt, 1)],
)
def test_a_stopped_run_resumes_and_asks_nothing_twice(
    stop, raised, kept, suite, children
):
    answered = []
    calls = []

    def generate(conversations):
        calls.append(conversations)
        if len(calls) == 3:
            stop()
        answered.extend(it[0]["content"] for it in conversations)
        return blocks(conversations)

    with pytest.raises(raised) as caught:
        evalrun.run(suite, generate, out="run", batch_size=4)
    assert children() == []
    if raised is RuntimeError:
        assert traceback.extract_tb(caught.tb)[-1].name == "fail"
    stopped = evalrun.load("run")
    assert stopped.status == "incomplete"
    own = [it for it in stopped.episodes() if it["player"] == "generate"]
    assert len(own) == sum(map(len, calls[: 2 + kept]))

    run = evalrun.run(suite, generate, out="run", resume=True)
    assert (run.status, run.metrics()["life/legal_rate"]) == ("complete", 1)
    assert len(answered) == len(set(answered)) == TRIALS


def test_another_checkpoint_cannot_resume_a_run(suite):
    with pytest.raises(RuntimeError):
        evalrun.run(suite, lambda _: fail(), name="policy", tags={"step": 1}, out="run")

    def resume(step):
        tags = {"step": step}
        return evalrun.run(
            suite, blocks, name="policy", tags=tags, out="run", resume=True
        )

    with pytest.raises(evalrun.InputError, match=r"tags\.step"):
        resume(2)
    assert resume(1).status == "complete"
    with pytest.raises(evalrun.InputError, match=r"tags\.step"):
        resume(2)


@pytest.mark.parametrize("returned", [BLOCK, None, [], [None] * 4])
def test_a_wrong_return_value_is_never_scored(returned, suite):
    with pytest.raises((TypeError, ValueError), match="must"):
        evalrun.run(suite, lambda _: returned, out="run", batch_size=4)
    assert all(it["prompt"] is None for it in evalrun.load("run").episodes())


def test_a_prefill_is_continued(folder, suite):
    template = (
        '{% block user %}Go{% endblock %}{% block prefill %}{"board":{% endblock %}'
    )
    (folder / "prefill.j2").write_text(template)

    def generate(conversations):
        return [BLOCK.removeprefix(it[-1]["content"]) for it in conversations]

    run = evalrun.run(suite, generate, prompt="prefill.j2", limit=1)
    [episode] = [it for it in run.episodes() if it["prompt"]]
    assert episode["turns"][0]["attempts"][0]["reply"] == BLOCK


def test_a_named_model_and_a_budget(folder, write_suite):
    (folder / "models").mkdir()
    (folder / "models/echo.toml").write_text('command = "echo 1100/1100/0000/0000"')
    suite = write_suite({"game": "life", "rows": 4, "cols": 4}, budget={"requests": 3})
    assert evalrun.run(suite, "echo", limit=2).metrics()["life/score"] == 1
    with pytest.raises(evalrun.IncompleteRun, match="budget") as caught:
        evalrun.run(suite, "echo")
    assert caught.value.run.rows[0]["episodes"] == 3


def test_a_run_stops_when_python_is_killed(folder, suite):
    (folder / "models").mkdir()
    (folder / "models/slow.toml").write_text(
        "command = \"sh -c 'touch asked; sleep 0.2; echo 1100/1100/0000/0000'\"\n"
        "concurrency = 1"
    )

    def wait_until(is_so):
        deadline = time.monotonic() + 60
        while not is_so():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    script = f"import evalrun; evalrun.run({suite!r}, 'slow', out='run')"
    with subprocess.Popen([sys.executable, "-c", script]) as python:
        wait_until(lambda: any(folder.rglob("asked")))
        python.kill()
    wait_until(lambda: evalrun.load("run").status != "running")
    assert evalrun.load("run").status == "incomplete"
    # The status is saved before the reply in flight arrives, and the journal then keeps that.
    wait_until(lambda: "1100/1100" in (folder / "run/journal.jsonl").read_text())


def test_bad_input_has_the_message_of_the_command_line(folder, monkeypatch):
    monkeypatch.setenv("CLICOLOR_FORCE", "1")
    (folder / "bad.yaml").write_text("tasks:\n  - game: chees\n")
    with pytest.raises(
        evalrun.InputError, match=r"^bad.yaml, line 2: .*\n  help: .*chess"
    ):
        evalrun.run("bad.yaml", blocks)
    with pytest.raises(evalrun.InputError, match="nowhere"):
        evalrun.load("nowhere")


def test_in_a_notebook_a_loop_is_running_and_a_run_is_a_table(write_suite):
    suite = write_suite(
        {"id": "<b>", "game": "life", "rows": 4, "cols": 4, "rounds": 2}
    )

    async def cell():
        return evalrun.run(suite, blocks)

    with ThreadPoolExecutor(1) as other_thread:
        run = other_thread.submit(asyncio.run, cell()).result()
    assert "<td>&lt;b&gt;</td><td>blocks</td>" in run._repr_html_()
    assert "<b>   blocks  life/default  2         1.0" in repr(run)


def test_the_package_is_typed():
    assert resources.files("evalrun").joinpath("py.typed").is_file()
