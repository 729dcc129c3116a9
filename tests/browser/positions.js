// Chess positions that a scripted model can tell apart, so that a test decides which it solves.

import assert from "node:assert/strict";

/** A knight stands somewhere else in each of up to 60 boards, and a2a4 is the answer to all. */
function board(index) {
  const ranks = Array.from({ length: 8 }, () => [..."11111111"]);
  ranks[0][index < 30 ? 0 : 7] = "k";
  [ranks[6][0], ranks[7][7]] = ["P", "K"];
  ranks[3 + (index % 5)][1 + (Math.floor(index / 5) % 6)] = "N";
  return ranks.map((rank) => rank.join("").replace(/1+/g, (run) => run.length)).join("/");
}

const BOARDS = Array.from({ length: 60 }, (_, index) => board(index));
export const [RIGHT, WRONG, ILLEGAL] = ["Move: a2a4", "Move: a2a3", "Move: a2a8"];

/** Writes the cases p0, p1, ... into a project, and returns their task. */
export function positionsTask(project, count, more = {}) {
  project.write(`set-${count}.epd`, BOARDS.slice(0, count).map((it, index) => `${it} w - - bm a4; id "p${index}";\n`).join(""));
  project.write("prompts/chess/plain.j2", "{{ fen }}");
  return { id: "tactics", game: "chess", positions: { file: `set-${count}.epd` }, prompts: ["plain"], ...more };
}

/** A model's script from `answer(index, repeat)`, where `repeat` counts the requests for that position from 1. */
export function byPosition(answer) {
  const asked = new Map();
  return (messages, request) => {
    const index = BOARDS.findIndex((it) => messages[0].content.includes(it));
    assert.ok(index >= 0, messages[0].content);
    asked.set(index, (asked.get(index) ?? 0) + 1);
    return answer(index, asked.get(index), request);
  };
}
