"""Has Inspect play the one-turn cases of work.json, and prints how many passed."""

import json
from pathlib import Path

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, system_message


def main() -> None:
    work = json.loads(Path("work.json").read_text())
    cases = range(work["cases"])
    task = inspect_ai.Task(
        dataset=[Sample(work["user"], target=work["word"]) for _ in cases],
        solver=[system_message(work["system"]), generate()],
        scorer=includes(),
    )
    name = f"openai-api/loopback/{work['model']}"
    model = get_model(name, base_url=work["url"], api_key="none")
    [log] = inspect_ai.eval(
        task, model=model, max_connections=work["concurrency"], display="none"
    )
    if log.results is None:
        raise SystemExit(f"the evaluation failed: {log.error}")
    accuracy = log.results.scores[0].metrics["accuracy"].value
    print(json.dumps({"passed": round(accuracy * log.results.completed_samples)}))


if __name__ == "__main__":
    main()
