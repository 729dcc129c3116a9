// One score for each model, over all tasks.

import { scoreColumns, ticksBetween } from "./charts.js";
import { html } from "./dom.js";
import { tagPlots } from "./tags.js";
import { card, noteLine, table } from "./widgets.js";

/** @import { Content } from "./dom.js" */
/** @import { Tagged } from "./tags.js" */

/** @typedef {Tagged & {label?: string, rank?: number, control?: boolean}} OverallScore */

/**
 * Nothing is drawn when there are neither scores nor notes.
 * @param {OverallScore[]} scores The best first.
 * @param {{notes: string[], title?: string, greedy?: ?OverallScore}} basis
 * @param {string[]} [players] Their order in the suite, which a plot against a tag follows.
 */
export function overallCard(scores, { notes, title, greedy }, players = []) {
  const remarks = notes.map(noteLine);
  /** @type {Content} */
  const heading = ["Overall", title && html("span.aside.muted", {}, title)];
  if (scores.length === 0) return notes.length > 0 && card(heading, null, remarks);
  const shown = greedy ? [...scores, { ...greedy, control: true }] : scores;
  const values = shown.map((it) => it.score ?? 0);
  const ticks = ticksBetween(Math.min(0, ...values), Math.max(100, ...values), 6);
  /** @param {OverallScore} row */
  const name = (row) => html("span.ranked", {}, row.rank && html("span.rank", {}, row.rank), html("span.who", {}, row.label ?? row.player, row.control && html("small", {}, "control")));
  const inSuiteOrder = scores.toSorted((a, b) => players.indexOf(a.player) - players.indexOf(b.player));
  return card(
    heading,
    null,
    table(shown, [{ heading: "Model", cell: name }, ...scoreColumns("Overall", ticks, [0, 100])], "scores.overall"),
    remarks,
    tagPlots(inSuiteOrder, "Overall", ticks),
  );
}
