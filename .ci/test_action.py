"""Runs the steps of action.yml as GitHub's runner would, with a script for a model.

usage: python3 .ci/test_action.py WHEEL
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parent.parent
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
INSTALL, GATE = ACTION["runs"]["steps"]

SUITE = """
name: small
controls: []
tasks:
  - game: life
    rounds: 12
"""
# A glider, which takes 32 steps to come round.
BOARD = json.dumps({"board": ["01000000", "00100000", "11100000", *["00000000"] * 5]})


class Job:
    """A job's folders, and the files through which its steps report."""

    def __init__(self, folder: Path, path: str) -> None:
        self.folder, self.path, self.log = folder, path, ""
        # A space shows any path that is not quoted.
        self.workspace = folder / "work space"
        self.workspace.mkdir()

    def write(self, name: str, text: str) -> None:
        path = self.workspace / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)

    def reported(self, variable: str) -> str:
        return (self.folder / variable).read_text()

    def run(self, step: dict[str, object], inputs: dict[str, str]) -> int:
        defaults = {
            name: it.get("default", "") for name, it in ACTION["inputs"].items()
        }
        assert inputs.keys() <= defaults.keys(), inputs

        def expand(text: object) -> str:
            values = defaults | inputs
            return re.sub(
                r"\$\{\{ inputs\.([\w-]+) \}\}", lambda it: values[it[1]], str(text)
            )

        variables = step["env"]
        assert isinstance(variables, dict)
        environment = {name: expand(value) for name, value in variables.items()} | {
            "PATH": self.path,
            "HOME": str(self.folder),
            "RUNNER_OS": "Linux",
            "RUNNER_TEMP": str(self.folder),
            "GITHUB_ACTION_PATH": str(ROOT),
        }
        for name in ["GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"]:
            (self.folder / name).write_text("")
            environment[name] = str(self.folder / name)
        ran = subprocess.run(
            [
                "bash",
                "--noprofile",
                "--norc",
                "-eo",
                "pipefail",
                "-c",
                expand(step["run"]),
            ],
            cwd=self.workspace / expand(step["working-directory"]),
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        self.log = ran.stdout
        self.path = os.pathsep.join(
            [*self.reported("GITHUB_PATH").splitlines(), self.path]
        )
        return ran.returncode


class ActionTest(unittest.TestCase):
    wheel: Path
    installed: Job

    @classmethod
    def setUpClass(cls) -> None:
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.installed = Job(folder, f"{Path(sys.executable).parent}:/usr/bin:/bin")
        (cls.installed.workspace / cls.wheel.name).symlink_to(cls.wheel)
        code = cls.installed.run(INSTALL, {"package": cls.wheel.name})
        assert code == 0, cls.installed.log

    def setUp(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.job = Job(folder, self.installed.path)
        self.job.write("suite.yaml", SUITE)
        self.job.write("board.txt", BOARD)
        self.job.write("models/ours.toml", 'command = "sh ../model.sh"\nretries = 0\n')
        self.job.write("model.sh", "cat ../board.txt")

    def gate(self, code: int, inputs: dict[str, str]) -> str:
        """Runs the gate, expects this exit code, and returns the job summary."""
        inputs = {"suite": "suite.yaml", "models": "ours", "retry-after": "0"} | inputs
        self.assertEqual(self.job.run(GATE, inputs), code, self.job.log)
        self.assertEqual(self.job.reported("GITHUB_OUTPUT"), f"exit-code={code}\n")
        return self.job.reported("GITHUB_STEP_SUMMARY")

    def test_only_evalrun_joins_the_path(self) -> None:
        self.assertEqual(
            os.listdir(self.installed.reported("GITHUB_PATH").strip()), ["evalrun"]
        )

    def accept_first_run(self, suite: str, inputs: dict[str, str]) -> None:
        self.job.write("suite.yaml", f"baseline: baseline.json{suite}")
        self.gate(0, {"out": "first", "args": "--no-baseline"} | inputs)
        subprocess.run(
            ["evalrun", "accept", "first"],
            cwd=self.job.workspace,
            env={"PATH": self.job.path},
            check=True,
            capture_output=True,
        )

    def test_an_unchanged_model_passes_and_a_worse_one_fails(self) -> None:
        self.accept_first_run(SUITE, {})
        self.assertIn("same", self.gate(0, {"out": "second", "args": "--strict"}))

        self.job.write("board.txt", BOARD.replace("1", "0"))
        self.assertIn("regressed", self.gate(1, {}))
        run = self.job.workspace / "evalrun-run"
        self.assertIn("<failure", (run / "junit.xml").read_text())
        self.assertTrue((run / "report.html").exists())

    def test_a_workspace_that_persists_repeats_no_pass(self) -> None:
        self.accept_first_run(SUITE, {})
        for _ in range(2):
            self.assertIn("1 model, on 12 fresh replies", self.gate(0, {}))
        self.assertIn("complete already", self.gate(2, {"args": "--resume"}))

        self.job.write("board.txt", BOARD.replace("1", "0"))
        self.assertIn("regressed", self.gate(1, {}))
        kept = self.job.workspace.glob("evalrun-run*/episodes.jsonl")
        self.assertEqual(len(list(kept)), 3)

    def test_an_earlier_jobs_unfinished_run_is_not_resumed(self) -> None:
        self.accept_first_run(SUITE, {})
        budget = "baseline: baseline.json\nbudget: { requests: 11 }"
        self.job.write("short.yaml", budget + SUITE)
        self.gate(3, {"suite": "short.yaml", "retry-after": "never"})
        self.job.write("board.txt", BOARD.replace("1", "0"))
        self.assertIn("regressed", self.gate(1, {}))

    def test_a_model_that_goes_unchecked_fails_the_job(self) -> None:
        self.job.write("suite.yaml", f"baseline: absent.json{SUITE}")
        self.assertIn("no verdict", self.gate(2, {}))

        with_control = SUITE.replace("[]", "[random]")
        self.accept_first_run(with_control, {"models": ""})
        self.assertIn("only controls", self.gate(1, {}))
        self.assertIn("0 models", self.gate(0, {"models": ""}))

    def test_each_line_is_a_model_in_the_working_directory(self) -> None:
        self.job.write("evals/suite.yaml", SUITE)
        self.job.write("models/theirs.toml", 'command = "cat ../board.txt"\n')
        summary = self.gate(
            0, {"models": "ours\n\n  theirs\r\n", "working-directory": "evals"}
        )
        self.assertRegex(summary, "(?s)ours.*theirs")
        self.assertTrue((self.job.workspace / "evals/evalrun-run/run.json").exists())

    def test_an_outage_is_resumed_once(self) -> None:
        # The model fails for as long as the first evalrun runs.
        second_evalrun = 'mkdir -p ../seen/$PPID; [ "$(ls ../seen | wc -l)" = 2 ]'
        self.job.write("model.sh", f"{second_evalrun} && cat ../board.txt")
        self.gate(0, {})
        self.assertEqual(self.job.log.count("is resumed in"), 1)

        self.job.write("model.sh", "exit 1")
        for retry_after, resumes in [("0", 1), ("never", 0)]:
            summary = self.gate(3, {"out": retry_after, "retry-after": retry_after})
            self.assertIn("incomplete", summary.lower())
            self.assertEqual(self.job.log.count("is resumed in"), resumes)

    def test_bad_input_is_named_and_the_summary_says_so(self) -> None:
        for name, value, message in [
            ("suite", "absent.yaml", "absent.yaml"),
            ("suite", "--version", "--version"),
            ("suite", "", "`suite`"),
            ("args", "--task 'open", "`args`"),
            ("retry-after", "soon", "`retry-after`"),
        ]:
            with self.subTest(name=name, value=value):
                self.assertIn("no verdict", self.gate(2, {name: value}))
                self.assertIn(message, self.job.log)

    def test_inputs_stay_text(self) -> None:
        text = 'a"; touch ran; "$(touch ran)`touch ran` *'
        self.gate(0, {"out": text})
        self.assertTrue((self.job.workspace / text / "run.json").exists())
        for name, value in [
            ("suite", text),
            ("models", text),
            ("args", f"--task '{text}'"),
        ]:
            self.gate(2, {name: value})
            self.assertIn("$(touch ran)", self.job.log)
        self.assertFalse((self.job.workspace / "ran").exists())
        for step in [INSTALL, GATE]:
            self.assertNotIn("${{", step["run"])

    def test_the_runner_takes_no_commands_from_evalruns_output(self) -> None:
        self.job.write("model.sh", "echo ::error::from the model; cat ../board.txt")
        self.gate(0, {"args": "--debug-http --limit 1"})
        self.assertRegex(
            self.job.log, r"(?s)^::stop-commands::(\w+)\n.*from the model.*\n::\1::\n$"
        )


if __name__ == "__main__":
    ActionTest.wheel = Path(sys.argv.pop(1)).resolve()
    unittest.main(verbosity=2)
