// Results by opponent: a round robin's cross table, and a ladder's rungs.

import { html } from "./dom.js";
import { fixed, NONE, whole } from "./format.js";
import { table, who } from "./widgets.js";

/** @import { Row, Task } from "./data.js" */

/**
 * @param {Row} row
 * @param {string} opponent
 */
function headToHead(row, opponent) {
  const games = row.opponents?.find((it) => it.opponent === opponent);
  if (!games) return html("span.cell.muted", {}, NONE);
  const record = [games.wins, games.draws, games.losses].join("–");
  return html("span.cell.heat", { "--heat": games.score / 100 }, html("b", {}, fixed(games.score)), html("small", {}, record));
}

/**
 * @param {Task} task
 * @param {Row[]} rows
 */
export function opponentsFigure({ entrants = [], rungs = [] }, rows) {
  const isMet = (/** @type {string} */ name) => rows.some((row) => row.opponents?.some((it) => it.opponent === name));
  const opponents = [
    ...rows.filter((row) => entrants.includes(row.player)).map((row) => ({ name: row.player, remark: "" })),
    ...rungs.filter((rung) => isMet(rung.name)).map(({ name, rating }) => ({ name, remark: `rated ${whole(rating)}` })),
  ];
  const columns = opponents.map(({ name, remark }) => ({
    heading: html("span.who", {}, name, remark && html("small", {}, remark)),
    kind: "figure",
    cell: (/** @type {Row} */ row) => headToHead(row, name),
  }));
  const title = entrants.length > 0 ? "Cross table" : "Against each rung";
  const caption = html("figcaption", {}, title, " ", html("small", {}, "each row's score and W–D–L against the column"));
  return columns.length > 0 && html("figure", {}, caption, table(rows, [{ heading: "Player", cell: (row) => (entrants.length > 0 ? html("span.who", {}, row.player) : who(row)) }, ...columns], "grid.cross"));
}
