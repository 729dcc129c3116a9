"""A saved run, as its files have it."""

from __future__ import annotations

import html
import json
import os
import re
from pathlib import Path

from ._command import InputError, Json, StrPath, output_of

FORMAT = 1
HEADINGS = ["task", "player", "prompt", "episodes", "score", "95% interval"]


class Run:
    """One run of a suite. A notebook shows it as a table.

    Attributes:
        folder: Where it is saved, with its `report.html`.
        record: All of its `run.json`.
        status: `complete`, `incomplete` or `running`.
        rows: One for each task, player and prompt, with `score`, `interval` and `metrics`.
        overall: One score over all tasks for each model, best first.
        gate: The verdict against the baseline, with its `outcome`. None if nothing was gated.
    """

    def __init__(self, folder: Path, record: Json) -> None:
        self.folder = folder
        self.record = record
        self.status: str = record["status"]
        self.rows: list[Json] = record["rows"]
        self.overall: list[Json] = record.get("overall", [])
        self.gate: Json | None = record.get("gate")

    def episodes(self) -> list[Json]:
        """Every finished episode, with its moves, prompts and replies."""
        with open(self.folder / "episodes.jsonl", "rb") as lines:
            # A run that is going on may be in the middle of its last line.
            whole = (line for line in lines if line.endswith(b"\n"))
            return [json.loads(line) for line in whole if line.strip()]

    def metrics(self) -> dict[str, float]:
        """The models' figures as a flat dictionary, for W&B, MLflow or TensorBoard.

        The keys are `overall` and `TASK/METRIC`, with `_low` and `_high` for a score's interval.
        A key also names the player if there are several, and the prompt if its task has several.
        The controls are left out, unless only they played.
        """
        rows = [row for row in self.rows if not row["control"]] or self.rows
        has_several_players = len({row["player"] for row in rows}) > 1
        figures: dict[str, float | None] = {}
        for entry in self.overall:
            name = f"overall/{entry['player']}" if has_several_players else "overall"
            figures.update(_score_figures(name, entry))
        for row in rows:
            path = [row["task"]]
            if has_several_players:
                path.append(row["player"])
            if len({it["prompt"] for it in rows if it["task"] == row["task"]}) > 1:
                path.append(row["prompt"])
            prefix = "/".join(path)
            figures.update(_score_figures(f"{prefix}/score", row))
            for name, value in row["metrics"].items():
                figures[f"{prefix}/{name}"] = value
        # MLflow takes no other characters in a name.
        return {
            re.sub(r"[^\w./ -]", "_", name): float(value)
            for name, value in figures.items()
            if value is not None
        }

    def __repr__(self) -> str:
        table = [HEADINGS, *self._cells()]
        widths = [max(map(len, column)) for column in zip(*table)]
        lines = ("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table)
        return "\n".join([self._caption(), *lines])

    def _repr_html_(self) -> str:
        def line(tag: str, cells: list[str]) -> str:
            tagged = (f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells)
            return f"<tr>{''.join(tagged)}</tr>"

        caption = f"<caption>{html.escape(self._caption())}</caption>"
        body = "".join(line("td", cells) for cells in self._cells())
        return f"<table>{caption}{line('th', HEADINGS)}{body}</table>"

    def _caption(self) -> str:
        gate = f", gate {self.gate['outcome']}" if self.gate else ""
        return _printable(f"{self.record['suite']['name']}: {self.status}{gate}")

    def _cells(self) -> list[list[str]]:
        table = []
        for entry in self.overall:
            table.append(["overall", entry["player"], "", "", *_score_cells(entry)])
        for row in self.rows:
            player = row["player"] + (" (control)" if row["control"] else "")
            episodes = str(row["episodes"])
            if row["episodes"] != row["planned"]:
                episodes += f" of {row['planned']}"
            names = [row["task"], player, row["prompt"] or ""]
            table.append([*names, episodes, *_score_cells(row)])
        return [[_printable(cell) for cell in cells] for cells in table]


def load(folder: StrPath) -> Run:
    """Reads the run that is saved in a folder. `InputError` tells why it cannot be read."""
    path = Path(folder).absolute()
    if path.name == "run.json":
        path = path.parent
    try:
        record = json.loads((path / "run.json").read_bytes())
        if record["format"] == FORMAT:
            return Run(path, record)
    except (OSError, ValueError, KeyError, TypeError):
        pass
    # The program knows the most about what can be wrong with a run.
    output_of(["verify", "--", os.fspath(folder)])
    raise InputError(f"{folder} is not the folder of one run")


def _score_figures(name: str, entry: Json) -> dict[str, float | None]:
    low, high = entry["interval"] or (None, None)
    return {name: entry["score"], f"{name}_low": low, f"{name}_high": high}


def _score_cells(entry: Json) -> list[str]:
    score, interval = entry["score"], entry["interval"]
    return [
        "" if score is None else f"{score:.1f}",
        "" if interval is None else f"{interval[0]:.1f} to {interval[1]:.1f}",
    ]


def _printable(text: str) -> str:
    return "".join(it if it.isprintable() else repr(it)[1:-1] for it in text)
