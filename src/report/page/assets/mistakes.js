// Where the points of a task's rows went: each kind of mistake with its episodes, and the weakest categories.

import { html } from "./dom.js";
import { counted, fixed, NONE, worded } from "./format.js";
import { link } from "./route.js";
import { prose, rowName, table, who } from "./widgets.js";

/** @import { Row, Run, Task } from "./data.js" */

/** @param {Row} row */
function weakestLine(row) {
  const categories = row.weakest_categories.map(({ category, cases, score }) => `${category} (${fixed(score)} on ${counted(cases, "case")})`);
  return categories.length > 0 && html("p.weakest", {}, html("b", {}, rowName(row)), ` is weakest in ${categories.join(", ")}.`);
}

/**
 * Nothing is drawn where no row lost a point.
 * @param {Run} run
 * @param {Task} task
 * @param {Row[]} rows
 */
export function mistakesFigure(run, task, rows) {
  /** @type {Map<string, number>} */
  const totals = new Map();
  let largest = 0;
  for (const [kind, { points }] of rows.flatMap((row) => Object.entries(row.mistakes ?? {}))) {
    totals.set(kind, (totals.get(kind) ?? 0) + points);
    largest = Math.max(largest, points);
  }
  if (totals.size === 0) return null;
  const kinds = [...totals].sort((a, b) => b[1] - a[1]).map(([kind]) => kind);
  const meanings = new Map(task.mistakes);
  /** @param {string} kind */
  const name = (kind) => html("span.who", {}, worded(kind), html("small", {}, prose(meanings.get(kind))));
  /** @type {(row: Row, kind: string) => HTMLElement} */
  const cost = (row, kind) => {
    if (!row.mistakes || !Object.hasOwn(row.mistakes, kind)) return html("span.muted", {}, NONE);
    const { points, episodes } = row.mistakes[kind];
    const href = link("episodes", { run: run.key, row: run.rows.indexOf(row), mistake: kind });
    const bar = html("i.bar", { "--share": points / (largest || 1) });
    return html("a", { href }, html("strong", {}, fixed(points)), " ", html("small", {}, `${counted(episodes, "episode")} →`), bar);
  };
  const columns = rows.map((row) => ({ heading: who(row), cell: (/** @type {string} */ kind) => cost(row, kind) }));
  const caption = html("figcaption", {}, "Where the points went", " ", html("small", {}, "what each kind of mistake cost"));
  const longestWord = Math.max(...rows.flatMap((row) => row.player.split(/[-\s]/)).map((word) => word.length));
  return html("figure.mistakes", { "--rows": rows.length, "--letters": longestWord }, caption, table(kinds, [{ heading: "Mistake", cell: name }, ...columns]), rows.map(weakestLine));
}
