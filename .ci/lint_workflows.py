"""Runs actionlint on the workflows, on the action's steps, and on the workflows in the docs."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parent.parent


def action_as_workflow() -> str:
    """actionlint reads no composite action's steps, so they become the steps of a job."""
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    job = {
        "runs-on": "ubuntu-latest",
        "outputs": {name: it["value"] for name, it in action["outputs"].items()},
        "steps": action["runs"]["steps"],
    }
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    caller = {
        "runs-on": "ubuntu-latest",
        "steps": [{"uses": "./", "with": {"suite": "suites/ci.yaml"}}],
    }
    jobs = {"steps": job, "caller": caller}
    return yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": jobs})


def workflows_in_docs() -> dict[str, str]:
    found = {}
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
        blocks = re.findall(r"(?ms)^```yaml[^\n]*\n(.*?)^```", page.read_text())
        for number, block in enumerate(blocks, 1):
            if re.search(r"(?m)^on:", block) and re.search(r"(?m)^jobs:", block):
                name = "-".join(page.relative_to(ROOT).with_suffix("").parts)
                # actionlint knows the inputs of an action only if it is local.
                local = re.sub(r"uses: \S+/evalrun@\S+", "uses: ./", block)
                found[f"{name}-{number}.yml"] = local
    return found


def main() -> int:
    workflows = {"action.yml": action_as_workflow(), **workflows_in_docs()}
    with tempfile.TemporaryDirectory() as name:
        copy = Path(name)
        # actionlint finds a project by its .git folder.
        (copy / ".git").mkdir()
        shutil.copytree(ROOT / ".github", copy / ".github")
        shutil.copy(ROOT / "action.yml", copy)
        folder = copy / ".github/workflows"
        for file, text in workflows.items():
            (folder / file).write_text(text)
        print("actionlint:", *sorted(it.name for it in folder.iterdir()), flush=True)
        return subprocess.call(["actionlint"], cwd=copy)


if __name__ == "__main__":
    sys.exit(main())
