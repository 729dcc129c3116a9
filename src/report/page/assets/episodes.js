// The list of a run's episodes, and the page of one.

import { episodeLink, hasTranscript, REJECTIONS } from "./data.js";
import { html } from "./dom.js";
import { brief, counted, worded } from "./format.js";
import { episodePanel, linkedStep } from "./replay.js";
import { link } from "./route.js";
import { badge, emptyState, iconLink, menu, paged, rowName, table, who } from "./widgets.js";

/** @import { EpisodeSummary, Run } from "./data.js" */
/** @import { View } from "./main.js" */
/** @import { Route } from "./route.js" */

/** @param {EpisodeSummary} entry */
function rejectionsOf(entry) {
  return REJECTIONS.filter((_, bit) => entry.rejections & (1 << bit));
}

/**
 * @param {Run} run
 * @param {Route} route
 */
function chosenEntries(run, { query: { task, row, outcome, rejection, sort } }) {
  const bits = rejection === "any" ? ~0 : 1 << REJECTIONS.indexOf(rejection ?? "");
  const chosen = run.entries.filter(
    (entry) =>
      (!task || run.rows[entry.row].task === task) &&
      (!row || entry.row === Number(row)) &&
      (!outcome || entry.state === outcome) &&
      (!rejection || entry.rejections & bits),
  );
  if (!sort) return chosen.sort((a, b) => Number(run.rows[a.row].control) - Number(run.rows[b.row].control));
  const sign = sort === "lowest" ? 1 : -1;
  return chosen.sort((a, b) => Number(a.score === null) - Number(b.score === null) || sign * ((a.score ?? 0) - (b.score ?? 0)));
}

/**
 * @param {Run} run
 * @param {Route} route
 */
function filters(run, route) {
  /** @type {(names: Iterable<string>) => [string, string][]} */
  const options = (names) => [...names].map((name) => [name, worded(name)]);
  const { task } = route.query;
  /** @type {[number, string][]} */
  const rows = run.rows.map((row, place) => [place, (task ? "" : `${row.task}: `) + rowName(row)]);
  const outcomes = new Set([...run.entries.map((entry) => entry.state), route.query.outcome ?? ""].filter(Boolean));
  /** @type {[string, string][]} */
  const tasks = run.tasks.map(({ id }) => [id, id]);
  return html(
    "div.filters",
    {},
    menu(route, "task", "Task", [["", "All tasks"], ...tasks], { resets: ["row"] }),
    menu(route, "row", "Player", [["", "All players"], ...rows.filter(([place]) => !task || run.rows[place].task === task)]),
    menu(route, "outcome", "Outcome", [["", "All outcomes"], ...options(outcomes)]),
    menu(route, "rejection", "Rejection", [["", "With or without"], ["any", "Any kind"], ...options(REJECTIONS)]),
    menu(route, "sort", "Order", [["", "By case"], ["lowest", "Lowest score first"], ["highest", "Highest score first"]]),
  );
}

/**
 * @param {Run} run
 * @param {Route} route
 * @returns {View}
 */
export function episodeList(run, route) {
  const chosen = chosenEntries(run, route);
  const [entries, pager] = paged(route, chosen);
  /** @param {EpisodeSummary} entry */
  const name = (entry) => {
    const remark = `${run.rows[entry.row].task} · round ${entry.round}${hasTranscript(run, entry) ? "" : " · score only"}`;
    return html("span.who", {}, html("a", { href: episodeLink(run, entry) }, entry.case), html("small", {}, remark));
  };
  const list = () =>
    table(entries, [
      { heading: counted(chosen.length, "episode"), cell: name },
      { heading: "Player", cell: (entry) => who(run.rows[entry.row]) },
      { heading: "Score", kind: "figure", cell: (entry) => html("strong", {}, brief(entry.score)) },
      { heading: "Outcome", cell: (entry) => badge(entry.state) },
      { heading: "Ending", kind: "extra", cell: (entry) => entry.ending !== entry.state && worded(entry.ending) },
      { heading: "Rejections", cell: (entry) => rejectionsOf(entry).map((kind) => badge("forfeit", kind)) },
    ]);
  return {
    state: JSON.stringify([chosen.length, entries]),
    draw: () => [filters(run, route), html("section.card", {}, entries.length ? list() : emptyState("No episode fits these filters."), pager)],
  };
}

/**
 * @param {Run} run
 * @param {Route} route
 * @returns {Promise<View>}
 */
export async function episodePage(run, route) {
  const { query } = route;
  const ofRow = run.entries.filter((entry) => entry.row === Number(query.row));
  const place = ofRow.findIndex((entry) => entry.case === query.case && entry.round === Number(query.round ?? 1));
  if (place < 0) return { state: "", draw: () => [emptyState("The run has no such episode.")] };
  const [entry, row] = [ofRow[place], run.rows[ofRow[place].row]];
  const panel = await episodePanel(run, entry, linkedStep(route));
  const rival = run.entries.find((it) => it.row !== entry.row && it.case === entry.case && run.rows[it.row].task === row.task);
  const pair = rival && link("compare", { run: run.key, case: entry.case, round: entry.round, a: entry.row, b: rival.row });
  const [before, after] = [ofRow[place - 1], ofRow[place + 1]];
  const actions = [
    pair && html("a.button", { href: pair }, "Side by side"),
    iconLink("previous", "Previous episode", before && episodeLink(run, before)),
    iconLink("next", "Next episode", after && episodeLink(run, after)),
  ];
  const title = html("div", {}, html("h2", {}, entry.case), html("p.muted", {}, `${rowName(row)} · ${row.task} · round ${entry.round}`));
  return {
    title: entry.case,
    state: panel.state,
    draw: () => [html("header.titled", {}, title, html("div.actions", {}, actions)), ...panel.draw()],
  };
}
