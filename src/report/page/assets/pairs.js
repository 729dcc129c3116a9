// The paired verdicts between the rows of one run.

import { html } from "./dom.js";
import { counted, whole } from "./format.js";
import { metricOf } from "./metrics.js";
import { link } from "./route.js";
import { reasonLines, verdictTable } from "./verdicts.js";
import { rowName, who } from "./widgets.js";

/** @import { Pair, Run, Task } from "./data.js" */

/**
 * @param {Run} run
 * @param {Task} task
 */
export function summaryPairs(run, task) {
  return run.pairs.filter((pair) => pair.in_summary && run.rows[pair.row].task === task.id);
}

/**
 * @param {Run} run
 * @param {Task} task
 * @param {Pair[]} pairs All with one base.
 * @param {string} caption
 */
function pairsFigure(run, task, pairs, caption) {
  /** @param {Pair} pair */
  const changed = ({ base_row: a, row: b, metric, difference, changed: count, cases }) => {
    const order = (difference ?? 0) > 0 ? "descending" : "ascending";
    const href = link("experiments", { run: run.key, task: task.id, a, b, metric, sort: "difference", order });
    return html("small.change", {}, html("a.all", { href }, `${whole(count)} of ${counted(cases, "case")} ${count === 1 ? "differs" : "differ"} →`));
  };
  const list = verdictTable(pairs, {
    name: (pair) => who(run.rows[pair.row]),
    metric: (pair) => metricOf(task, pair.metric),
    remarks: (pair) => [metricOf(task, pair.metric).per_case ? changed(pair) : html("small", {}, counted(pair.cases, "case")), ...reasonLines(pair.reasons)],
  });
  return html("figure.pairs", {}, html("figcaption", {}, `Against ${rowName(run.rows[pairs[0].base_row])}`, " ", html("small", {}, caption)), list);
}

/**
 * Each model of a task against the first, or against the reference.
 * @param {Run} run
 * @param {Task} task
 */
export function summaryVerdicts(run, task) {
  const pairs = summaryPairs(run, task);
  return pairs.length > 0 && pairsFigure(run, task, pairs, metricOf(task, pairs[0].metric).per_case ? "paired, case by case" : "by the rows' own intervals");
}

/**
 * The verdicts between two rows, whichever of them is the base.
 * @param {Run} run
 * @param {Task} task
 * @param {number[]} rows
 */
export function pairVerdicts(run, task, rows) {
  const pairs = run.pairs.filter((pair) => rows.includes(pair.base_row) && rows.includes(pair.row));
  if (pairs.length > 0) return pairsFigure(run, task, pairs, "corrected for all pairs");
  return html("p.muted", {}, "The page has no verdict on this pair. ", html("code", {}, "evalrun compare RUN --base-player A --player B"), " tests one pair.");
}
