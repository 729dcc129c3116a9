// The list of a run's episodes, and the page of one.

import { episodeLink, hasTranscript, heldFeedback, REJECTIONS, statusOf } from "./data.js";
import { html } from "./dom.js";
import { brief, counted, whole, worded } from "./format.js";
import { verdictEpisodes } from "./gate.js";
import { episodePanel } from "./replay.js";
import { link } from "./route.js";
import { stackedTable } from "./verdicts.js";
import { badge, emptyState, iconLink, menu, notice, paged, pageOf, prose, rowName, statesOf, who } from "./widgets.js";

/** @import { EpisodeSummary, Run } from "./data.js" */
/** @import { View } from "./main.js" */
/** @import { Route } from "./route.js" */

const ANY_MISTAKE = "*";

/** @param {EpisodeSummary} entry */
function rejectionsOf(entry) {
  return REJECTIONS.filter((_, bit) => entry.rejections & (1 << bit));
}

/**
 * The episodes of a list, in its order.
 * @param {Run} run
 * @param {Route["query"]} list Its filters and its order.
 * @param {EpisodeSummary} [open] It stays in the list, though a live episode may have ceased to fit.
 */
function chosenEntries(run, { task, row, outcome, mistake, rejection, sort }, open) {
  const bits = rejection === "any" ? ~0 : 1 << REJECTIONS.indexOf(rejection ?? "");
  /** @param {EpisodeSummary} entry */
  const fits = (entry) =>
    (!task || run.rows[entry.row].task === task) &&
    (!row || entry.row === Number(row)) &&
    (!outcome || entry.state === outcome || statesOf(entry).includes(outcome)) &&
    (!mistake || (mistake === ANY_MISTAKE ? entry.mistake : entry.mistake === mistake)) &&
    (!rejection || entry.rejections & bits);
  const chosen = run.entries.filter((entry) => entry === open || fits(entry));
  if (!sort) return chosen.sort((a, b) => Number(run.rows[a.row].control) - Number(run.rows[b.row].control));
  const sign = sort === "lowest" ? 1 : -1;
  return chosen.sort((a, b) => Number(a.score === null) - Number(b.score === null) || sign * ((a.score ?? 0) - (b.score ?? 0)));
}

/**
 * The kinds of mistake that the other filters leave, the commonest first, each with its episodes.
 * @param {Run} run
 * @param {Route["query"]} query
 * @returns {[string, string][]}
 */
function mistakeOptions(run, query) {
  const counts = new Map(query.mistake && query.mistake !== ANY_MISTAKE ? [[query.mistake, 0]] : []);
  for (const { mistake } of chosenEntries(run, { ...query, mistake: undefined })) {
    if (mistake) counts.set(mistake, (counts.get(mistake) ?? 0) + 1);
  }
  return [...counts].sort((a, b) => b[1] - a[1]).map(([kind, count]) => [kind, `${worded(kind)} (${whole(count)})`]);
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
  const outcomes = new Set([...run.entries.flatMap(statesOf), route.query.outcome ?? ""].filter(Boolean));
  /** @type {[string, string][]} */
  const tasks = run.tasks.map(({ id }) => [id, id]);
  return html(
    "div.filters",
    {},
    menu(route, "task", "Task", [["", "All tasks"], ...tasks], { resets: ["row"] }),
    menu(route, "row", "Player", [["", "All players"], ...rows.filter(([place]) => !task || run.rows[place].task === task)]),
    menu(route, "outcome", "Outcome", [["", "All outcomes"], ...options(outcomes)]),
    menu(route, "mistake", "Mistake", [["", "With or without"], [ANY_MISTAKE, "Any kind"], ...mistakeOptions(run, route.query)]),
    menu(route, "rejection", "Rejection", [["", "With or without"], ["any", "Any kind"], ...options(REJECTIONS)]),
    menu(route, "sort", "Order", [["", "By case"], ["lowest", "Lowest score first"], ["highest", "Highest score first"]]),
  );
}

/**
 * A run that has ended knows which episodes met a fault, and only counts those that it never played.
 * @param {Run} run
 */
function unlistedNotice(run) {
  const expected = run.rows.reduce((sum, row) => sum + (row.stopped ? row.episodes : row.planned), 0);
  const unlisted = expected - run.entries.length;
  const overview = html("a", { href: link("run", { run: run.key }) }, "The overview");
  return unlisted > 0 && statusOf(run) !== "running" && notice(`This list lacks ${counted(unlisted, "unfinished episode")}. `, overview, " says why.");
}

/** @param {EpisodeSummary} entry */
function faultLine({ fault }) {
  return fault !== undefined && html("small.reason", {}, prose(fault));
}

/**
 * @param {Run} run
 * @param {Route} route
 * @returns {View}
 */
export function episodeList(run, route) {
  const chosen = chosenEntries(run, route.query);
  const { task, row, outcome, mistake, rejection, sort } = route.query;
  // An episode's address carries its list, for Previous and Next.
  const query = link("", { task, row, outcome, mistake, rejection, sort }).slice(2) || "all";
  const [entries, pager] = paged(route, chosen);
  /** @param {EpisodeSummary} entry */
  const name = (entry) => {
    const remark = `${run.rows[entry.row].task} · round ${entry.round}${entry.score === null || hasTranscript(run, entry) ? "" : " · score only"}`;
    return html("span.who", {}, html("a", { href: episodeLink(run, entry, { list: query }) }, entry.case), html("small", {}, remark));
  };
  const list = () =>
    stackedTable(entries, [
      { heading: counted(chosen.length, "episode"), cell: name },
      { heading: "Player", cell: (entry) => who(run.rows[entry.row]) },
      { heading: "Score", kind: "figure", cell: (entry) => html("strong", {}, brief(entry.score)) },
      { heading: "Outcome", cell: (entry) => [...statesOf(entry).map((state) => badge(state)), faultLine(entry)] },
      { heading: "Ending", kind: "extra", cell: (entry) => ![entry.state, ...statesOf(entry)].includes(entry.ending) && worded(entry.ending) },
      { heading: "Rejections", cell: (entry) => rejectionsOf(entry).map((kind) => badge("forfeit", kind)) },
      { heading: "Mistake", kind: "remarks", cell: (entry) => entry.mistake && [worded(entry.mistake), html("small.reason", {}, heldFeedback(run, entry))] },
    ]);
  return {
    state: JSON.stringify([chosen.length, entries]),
    draw: () => [unlistedNotice(run), filters(run, route), html("section.card", {}, entries.length ? list() : emptyState("No episode fits these filters."), pager)],
  };
}

/**
 * The episodes that some filters leave, and the link to the page of their list that has the open one.
 * @param {Run} run
 * @param {Route["query"]} choices
 * @param {EpisodeSummary} open
 */
function filteredEpisodes(run, choices, open) {
  const entries = chosenEntries(run, choices, open);
  return { entries, href: link("episodes", { ...choices, run: run.key, page: pageOf(entries.indexOf(open)) }) };
}

/**
 * The links to the episodes before and after this one in its list, and back to that list.
 * @param {Run} run
 * @param {EpisodeSummary} entry
 * @param {string} [list] A list's filters, or a verdict of the gate. Without them, the list is the episode's row.
 */
function neighbours(run, entry, list) {
  const choices = list ? Object.fromEntries(new URLSearchParams(list)) : { row: String(entry.row) };
  const { entries, href } = verdictEpisodes(run, Number(choices.verdict), entry) ?? filteredEpisodes(run, choices, entry);
  const place = entries.indexOf(entry);
  /** @param {EpisodeSummary | undefined} other */
  const to = (other) => other && episodeLink(run, other, { list });
  return [
    iconLink("previous", "Previous episode", to(entries[place - 1])),
    html("a.button", { href, title: "Back to the list" }, `${whole(place + 1)} of ${whole(entries.length)}`),
    iconLink("next", "Next episode", to(entries[place + 1])),
  ];
}

/**
 * @param {Run} run
 * @param {Route} route
 * @returns {Promise<View>}
 */
export async function episodePage(run, route) {
  const { query } = route;
  const entry = run.entries.find((it) => it.row === Number(query.row) && it.case === query.case && it.round === Number(query.round ?? 1));
  if (!entry) return { state: "", draw: () => [emptyState("The run has no such episode.")] };
  const row = run.rows[entry.row];
  const panel = await episodePanel(run, entry);
  const rivals = run.entries.filter((it) => it.row !== entry.row && it.case === entry.case && run.rows[it.row].task === row.task);
  const rival = rivals.find((it) => it.round === entry.round) ?? rivals[0];
  const pair = rival && link("compare", { run: run.key, case: entry.case, round: entry.round, a: entry.row, b: rival.row });
  const actions = [pair && html("a.button", { href: pair }, "Side by side"), ...neighbours(run, entry, query.list)];
  const title = html("div", {}, html("h2", {}, entry.case), html("p.muted", {}, `${rowName(row)} · ${row.task} · round ${entry.round}`));
  return {
    title: entry.case,
    state: panel.state,
    draw: () => [html("header.titled", {}, title, html("div.actions", {}, actions)), ...panel.draw()],
  };
}
