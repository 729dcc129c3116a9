"""Writes one target's first inputs and its dictionary into the current folder.

They come from `samples.txt`, from the fixtures and shipped files, and from the texts and JSON
values in the Rust sources. With no argument, it lists the targets.
"""

import hashlib
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SCENES = ["chess", "xy", "letters", "life", "listed", "free"]
APIS = ["chat", "anthropic", "responses", "completions"]
REFERENCE = "../shared/data"

# For each target and each of its parsers, the files that give it inputs.
TARGETS: dict[str, dict[str, list[str]]] = {
    "replies": {
        **{
            f"reply {scene}": ["src/games/replies.txt", "src/play/reply/*.rs"]
            for scene in SCENES
        },
        "writer-reply": ["src/search/reply.rs", "src/search/variant.rs"],
    },
    "positions": {
        "chess-file": [
            "src/games/chess/tests/*.rs",
            "src/games/chess/positions/*.rs",
            "suites/positions/classic.json",
        ],
        "life-file": [
            "src/games/life/pattern/*.rs",
            "src/games/life/rule.rs",
            "tests/e2e/life_tools.rs",
        ],
    },
    "programs": {
        "uci": ["src/games/chess/engine/uci.rs"],
        "piskvork": ["src/games/gomoku/piskvork/*.rs"],
        "outside-answer": ["src/games/outside/client.rs"],
    },
    "responses": {
        **{
            f"response {api}": [
                "src/model/backend/*.rs",
                "src/model/http/**/*.rs",
                f"{REFERENCE}/llama-cpp/*.http",
            ]
            for api in APIS
        },
        "batch chat": ["src/model/batch/*.rs"],
        "batch anthropic": ["src/model/batch/*.rs"],
        "http-error": ["src/model/error/**/*.rs"],
    },
    "templates": {
        "template": ["prompts/chess/*.j2", "src/prompt/*.rs", "tests/e2e/prompt*.rs"],
        "options": ["src/suite/prompt_options.rs"],
    },
    "settings": {
        "suite": [
            "suites/*.yaml",
            "tests/fixtures/**/*.yaml",
            "src/suite/*.rs",
            "tests/e2e/suites.rs",
        ],
        "model-file toml": [
            "models/*.toml",
            "src/model/spec/tests.rs",
            "src/model/settings.rs",
        ],
        "model-file json": [
            "src/model/json_file.rs",
            f"{REFERENCE}/predecessors/models/*.json",
        ],
        "env-file": ["src/model/environment.rs"],
        "flag": ["src/run/shard.rs"],
        "rung": ["src/play/rung.rs"],
    },
    "runs": {
        "run": ["tests/fixtures/**/run.json"],
        "baseline": ["tests/fixtures/**/baseline.json"],
    },
    "searches": {"search": ["tests/fixtures/**/search.json"]},
    "journals": {
        **{
            f"journal {name}": [f"tests/fixtures/**/{name}.jsonl"]
            for name in ["journal", "batches", "requests"]
        },
        "import": ["src/import/*.rs", f"{REFERENCE}/predecessors/*.json"],
    },
    "training": {
        "training-case": ["src/training/tests.rs"],
        "training-session": ["src/training/tests.rs"],
    },
}

LITERAL = re.compile(r'//[^\n]*|\'\\?.\'|r(#*)"(.*?)"\1|"((?:\\.|[^"\\])*)"', re.DOTALL)


def literals(source: str) -> Iterator[str]:
    """The string literals of Rust source, and the `json!` values that are plain JSON."""
    for _, raw, escaped in LITERAL.findall(source):
        yield raw or re.sub(r"\\\n\s*", "", escaped).replace("\\n", "\n").replace(
            '\\"', '"'
        ).replace("\\\\", "\\")
    for rest in re.sub(r",(\s*[]}])", r"\1", source).split("json!(")[1:]:
        try:
            yield json.dumps(json.JSONDecoder().raw_decode(rest.lstrip())[0])
        except ValueError:
            pass


def single_rows(path: Path) -> Iterator[str]:
    """A run for each row of a saved one, since small inputs are read many times faster."""
    run = json.loads(path.read_text())
    episodes = [
        json.loads(line)
        for line in path.with_name("episodes.jsonl").read_text().splitlines()
    ]
    for row in run["rows"]:
        tasks = [task for task in run["suite"]["tasks"] if task["id"] == row["task"]]
        own = [
            it
            for it in episodes
            if all(it.get(key) == row.get(key) for key in ["task", "player", "prompt"])
        ]
        single = {**run, "suite": {**run["suite"], "tasks": tasks}, "rows": [row]}
        yield "".join(
            json.dumps(line, separators=(",", ":")) + "\n" for line in [single, *own]
        )


def shortened(value: object, key: str = "") -> object:
    """A JSON value with fewer games and positions, and shorter texts."""
    if isinstance(value, dict):
        return {name: shortened(inner, name) for name, inner in value.items()}
    if isinstance(value, list):
        kept = 2 if key in ["games", "positions", "results", "trials"] else len(value)
        return [shortened(item) for item in value[:kept]]
    return value[:100] if isinstance(value, str) else value


def texts(path: Path) -> Iterator[str]:
    text = path.read_text(errors="replace")
    if path.name == "run.json":
        yield from single_rows(path)
    elif path.name == "replies.txt":
        yield from (
            line.split(" | ", 2)[-1].replace("⏎", "\n") for line in text.splitlines()
        )
    elif path.suffix == ".rs":
        yield from literals(text)
    elif path.suffix == ".json":
        yield json.dumps(shortened(json.loads(text)))
    elif path.suffix == ".http":
        # The body, without the lengths of its chunks.
        yield re.sub(r"(?m)^[0-9a-f]+\n", "", text.partition("\n\n")[2])
    else:
        yield text


def write(target: str) -> None:
    parsers = TARGETS[target]
    samples = (ROOT / "fuzz/samples.txt").read_text().split("=== ")
    inputs = {
        sample.rstrip() for sample in samples if sample.partition("\n")[0] in parsers
    }
    words = set()
    for parser, patterns in parsers.items():
        for path in (path for pattern in patterns for path in ROOT.glob(pattern)):
            for text in texts(path):
                inputs.add(f"{parser}\n{text}")
                if 1 < len(text) < 32:
                    words.add(text)
    Path("seeds").mkdir(exist_ok=True)
    for text in inputs:
        Path("seeds", hashlib.sha256(text.encode()).hexdigest()[:16]).write_text(text)
    escaped = (
        "".join(f"\\x{byte:02x}" for byte in word.encode())
        for word in sorted(words | {"é", "İ"})
    )
    Path("dictionary").write_text("".join(f'"{word}"\n' for word in escaped))


if __name__ == "__main__":
    if sys.argv[1:]:
        write(sys.argv[1])
    else:
        print(*TARGETS)
