// A task's cases by prompt or model, and two transcripts side by side.

import { episodeLink, rowsOf, taskOf } from "./data.js";
import { html, icon } from "./dom.js";
import { brief, counted, NONE, signed, whole } from "./format.js";
import { episodePanel } from "./replay.js";
import { link, varied } from "./route.js";
import { emptyState, iconLink, menu, paged, rowName, table, who } from "./widgets.js";

/** @import { EpisodeSummary, Run } from "./data.js" */
/** @import { Content } from "./dom.js" */
/** @import { View } from "./main.js" */
/** @import { Route } from "./route.js" */

/** @typedef {{name: string, place: number, cells: Map<number, EpisodeSummary[]>}} Case Its episodes, by row. */

/**
 * @param {Run} run
 * @param {number[]} rows
 */
function casesOf(run, rows) {
  /** @type {Map<string, Case>} */
  const cases = new Map();
  for (const entry of run.entries.filter((it) => rows.includes(it.row))) {
    const found = cases.get(entry.case) ?? { name: entry.case, place: entry.place, cells: new Map() };
    if (!found.cells.has(entry.row)) found.cells.set(entry.row, []);
    found.cells.get(entry.row)?.push(entry);
    cases.set(entry.case, found);
  }
  return [...cases.values()].sort((a, b) => a.place - b.place);
}

/**
 * The mean over a case's finished rounds.
 * @param {Case} played
 * @param {number} row
 */
function caseScore(played, row) {
  const scores = (played.cells.get(row) ?? []).map((entry) => entry.score).filter((score) => score !== null);
  return scores.length ? scores.reduce((sum, score) => sum + score) / scores.length : null;
}

/**
 * @param {Run} run
 * @param {Route} route
 * @param {number[]} rows
 * @returns {[number[], HTMLElement[]]} The two rows that are compared, and the menus that choose them.
 */
function pairChoice(run, route, rows) {
  /** @type {(name: string, usual: number) => number} */
  const chosen = (name, usual) => rows.find((row) => String(row) === route.query[name]) ?? usual;
  const a = chosen("a", rows[0]);
  const b = chosen("b", rows.find((row) => row !== a) ?? a);
  /** @type {[number, string][]} */
  const options = rows.map((row) => [row, rowName(run.rows[row])]);
  return [[a, b], [menu(route, "a", "A", options, { chosen: a }), menu(route, "b", "B", options, { chosen: b })]];
}

/**
 * @param {Run} run
 * @param {Route} route
 * @returns {View}
 */
export function experiments(run, route) {
  const tasks = run.tasks.filter((it) => rowsOf(run, it).length > 0);
  const task = tasks.find((it) => it.id === route.query.task) ?? tasks[0];
  if (!task) return { state: "", draw: () => [emptyState("The run has no rows.")] };
  const rows = rowsOf(run, task);
  const [[a, b], pairMenus] = pairChoice(run, route, rows);
  const cases = casesOf(run, rows);
  const highest = cases.reduce((most, it) => Math.max(most, ...rows.map((row) => caseScore(it, row) ?? 0)), 1);

  /** @param {Case} played */
  const difference = (played) => {
    const [first, second] = [caseScore(played, a), caseScore(played, b)];
    return first === null || second === null ? null : second - first;
  };
  const { sort = "case", order = "ascending" } = route.query;
  /** @param {Case} played */
  const sortKey = (played) => (sort === "case" ? played.place : sort === "difference" ? difference(played) : caseScore(played, Number(sort)));
  const keyed = cases.map((played) => ({ played, key: sortKey(played) }));
  const sign = order === "ascending" ? 1 : -1;
  keyed.sort((x, y) => Number(x.key === null) - Number(y.key === null) || sign * ((x.key ?? 0) - (y.key ?? 0)));
  const [shown, pager] = paged(route, keyed.map(({ played }) => played));

  /** @type {(name: string, heading: Content) => {heading: Content, attributes: {"aria-sort": string | false}}} */
  const sortable = (name, heading) => {
    const href = varied(route, { sort: name, order: sort === name && sign > 0 ? "descending" : "ascending" });
    const arrow = sort === name && icon(sign > 0 ? "up" : "down");
    return { heading: html("a.sorter", { href, id: `sort-${name}` }, heading, arrow), attributes: { "aria-sort": sort === name && order } };
  };
  /** @type {(played: Case, other: number) => string} */
  const pairLink = (played, other) => link("compare", { run: run.key, case: played.name, a, b: other === a ? b : other });
  /** @type {(played: Case, row: number) => Content} */
  const cell = (played, row) => {
    const [score, entries] = [caseScore(played, row), played.cells.get(row)];
    if (!entries) return html("span.cell.muted", {}, NONE);
    const forfeited = entries.some((entry) => entry.state === "forfeit") && html("small", {}, "forfeit");
    const attributes = { href: a === b ? episodeLink(run, entries[0]) : pairLink(played, row), "--heat": (score ?? 0) / highest };
    return html("a.cell", attributes, forfeited, score === null ? html("small", {}, entries[0].state) : brief(score));
  };
  /** @param {Case} played */
  const change = (played) => {
    const value = difference(played);
    return html(`a.cell.difference.${value ? (value > 0 ? "good" : "bad") : "muted"}`, { href: pairLink(played, b) }, signed(value));
  };
  /** @param {number} row */
  const tag = (row) => a !== b && (row === a || row === b) && html("span.tag", {}, row === a ? "A" : "B");
  const grid = () =>
    table(
      shown,
      [
        { ...sortable("case", counted(cases.length, "case")), cell: (played) => played.name },
        a !== b && { ...sortable("difference", "B − A"), kind: "figure", cell: change },
        ...rows.map((row) => ({
          ...sortable(String(row), [tag(row), who(run.rows[row])]),
          kind: "figure",
          cell: (/** @type {Case} */ played) => cell(played, row),
        })),
      ],
      "grid",
    );
  /** @param {number} wanted */
  const count = (wanted) => whole(cases.map(difference).filter((it) => it !== null && Math.sign(it) === wanted).length);
  const tally = `B is ahead of A on ${count(1)}, behind on ${count(-1)} and level on ${count(0)}. A click on a score puts its transcript beside A's.`;
  const taskMenu = menu(route, "task", "Task", tasks.map(({ id }) => [id, id]), { chosen: task.id, resets: ["a", "b", "sort"] });
  return {
    state: JSON.stringify([run.episodes, shown.map((played) => [...played.cells])]),
    draw: () => [
      html("div.filters", {}, taskMenu, rows.length > 1 && pairMenus),
      html("section.card", {}, a !== b && html("p.muted", {}, tally), cases.length ? grid() : emptyState("No case is finished."), pager),
    ],
  };
}

/**
 * @param {Run} run
 * @param {Route} route
 * @returns {Promise<View>}
 */
export async function sideBySide(run, route) {
  const task = run.rows[Number(route.query.a)] && taskOf(run, Number(route.query.a));
  const rows = task ? rowsOf(run, task) : [];
  const cases = casesOf(run, rows);
  const place = cases.findIndex((it) => it.name === route.query.case);
  if (!task || place < 0) return { state: "", draw: () => [emptyState("The run has no such case.")] };
  const { name, cells } = cases[place];
  const [pair, pairMenus] = pairChoice(run, route, rows);
  const rounds = [...new Set([...cells.values()].flat().map((entry) => entry.round))].sort((a, b) => a - b);
  const round = rounds.find((it) => String(it) === route.query.round) ?? rounds[0];
  const entries = pair.map((row) => cells.get(row)?.find((entry) => entry.round === round));
  const panels = await Promise.all(entries.map((entry) => entry && episodePanel(run, entry)));
  /** @type {(row: number, side: number) => HTMLElement} */
  const half = (row, side) => {
    const heading = html("h3", {}, html("span.tag", {}, "AB"[side]), who(run.rows[row], entries[side] && episodeLink(run, entries[side])));
    return html("section.half", {}, heading, panels[side]?.draw() ?? emptyState("This episode is unfinished."));
  };
  /** @param {Case | undefined} other */
  const caseLink = (other) => other && varied(route, { case: other.name, round: null });
  const actions = [iconLink("previous", "Previous case", caseLink(cases[place - 1])), iconLink("next", "Next case", caseLink(cases[place + 1]))];
  const roundMenu = rounds.length > 1 && menu(route, "round", "Round", rounds.map((it) => [it, `Round ${it}`]), { chosen: round });
  return {
    title: name,
    state: String(panels.map((panel) => panel?.state)),
    draw: () => [
      html("header.titled", {}, html("div", {}, html("h2", {}, name), html("p.muted", {}, task.id)), html("div.actions", {}, actions)),
      html("div.filters", {}, pairMenus, roundMenu),
      html("div.pair", {}, pair.map(half)),
    ],
  };
}
