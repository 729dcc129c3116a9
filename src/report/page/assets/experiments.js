// A task's cases by prompt or model, and two transcripts side by side.

import { episodeLink, hasTranscript, rowsOf, taskOf } from "./data.js";
import { html, icon } from "./dom.js";
import { counted, NONE, whole } from "./format.js";
import { SCORE_ONLY } from "./kept.js";
import { metricChange, metricName, metricOf, metricValue, toneOf } from "./metrics.js";
import { pairVerdicts, summaryPairs } from "./pairs.js";
import { episodePanel } from "./replay.js";
import { link, varied } from "./route.js";
import { emptyState, iconLink, menu, noteLine, paged, rowName, table, who } from "./widgets.js";

/** @import { EpisodeSummary, Run, Task } from "./data.js" */
/** @import { Attributes, Content } from "./dom.js" */
/** @import { View } from "./main.js" */
/** @import { Route } from "./route.js" */

/**
 * @typedef {object} Case
 * @property {string} name
 * @property {number} place
 * @property {Map<number, EpisodeSummary[]>} cells Its episodes, by row.
 * @property {Map<number, ?number>} values Its value of one metric, by row.
 */

/**
 * @param {Run} run
 * @param {number[]} rows
 * @param {string} metric
 */
function casesOf(run, rows, metric) {
  /** @type {Map<string, Case>} */
  const cases = new Map();
  for (const entry of run.entries.filter((it) => rows.includes(it.row))) {
    const found = cases.get(entry.case) ?? { name: entry.case, place: entry.place, cells: new Map(), values: new Map() };
    if (!found.cells.has(entry.row)) found.cells.set(entry.row, []);
    found.cells.get(entry.row)?.push(entry);
    cases.set(entry.case, found);
  }
  for (const row of rows) {
    const { cases: words, values } = run.case_values[row];
    words.forEach((word, place) => word !== null && cases.get(run.words[word])?.values.set(row, values[metric][place]));
  }
  return [...cases.values()].sort((a, b) => a.place - b.place);
}

/**
 * What the address chooses in a task: two rows, a metric, and the order of the cases.
 * @param {Run} run
 * @param {Route} route
 * @param {Task} task
 */
function experimentOf(run, route, task) {
  const rows = rowsOf(run, task);
  /** @type {(name: string, usual: number) => number} */
  const chosen = (name, usual) => rows.find((row) => String(row) === route.query[name]) ?? usual;
  const a = chosen("a", summaryPairs(run, task)[0]?.base_row ?? rows[0]);
  const b = chosen("b", rows.find((row) => row !== a) ?? a);
  const metric = metricOf(task, task.compared.find((name) => name === route.query.metric) ?? "score");
  /** @param {Case} played */
  const difference = ({ values }) => {
    const [first, second] = [values.get(a), values.get(b)];
    return typeof first === "number" && typeof second === "number" ? second - first : null;
  };
  const { sort = "case", order = "ascending" } = route.query;
  /** @param {Case} played */
  const sortKey = (played) => (sort === "case" ? played.place : sort === "difference" ? difference(played) : (played.values.get(Number(sort)) ?? null));
  const keyed = casesOf(run, rows, metric.name).map((played) => ({ played, key: sortKey(played) }));
  const sign = order === "ascending" ? 1 : -1;
  keyed.sort((x, y) => Number(x.key === null) - Number(y.key === null) || sign * ((x.key ?? 0) - (y.key ?? 0)));
  /** @type {[number, string][]} */
  const options = rows.map((row) => [row, rowName(run.rows[row])]);
  const pairMenus = [menu(route, "a", "A", options, { chosen: a }), menu(route, "b", "B", options, { chosen: b })];
  return { rows, a, b, metric, sort, order, cases: keyed.map(({ played }) => played), difference, pairMenus };
}

/** @typedef {ReturnType<typeof experimentOf>} Experiment */

/**
 * A case's episodes in two rows, two by two. In a round robin, rows share only the rounds in which
 * they meet each other. Their other games follow the same order of opponents, and are paired by that.
 * @param {Run} run
 * @param {Case} played
 * @param {number[]} pair
 * @returns {(EpisodeSummary | undefined)[][]}
 */
function pairedEntries(run, { cells }, pair) {
  const [first, second] = pair.map((row) => cells.get(row) ?? []);
  const numbers = new Set([...first, ...second].map((entry) => entry.round));
  const byRound = [...numbers].map((round) => [first, second].map((entries) => entries.find((entry) => entry.round === round)));
  if (!taskOf(run, pair[0])?.entrants?.length) return byRound;
  const [onlyFirst, onlySecond] = [byRound.filter((it) => !it[1]), byRound.filter((it) => !it[0])];
  const count = Math.max(onlyFirst.length, onlySecond.length);
  const againstOthers = Array.from({ length: count }, (_, place) => [onlyFirst[place]?.[0], onlySecond[place]?.[1]]);
  return [...byRound.filter((it) => it[0] && it[1]), ...againstOthers];
}

/**
 * A case's rounds, each with its episode in two rows. Those with both transcripts come first, and
 * among them the one whose scores differ most.
 * @param {Run} run
 * @param {Case} played
 * @param {number[]} pair
 */
function pairedRounds(run, played, pair) {
  const rounds = pairedEntries(run, played, pair).map((entries) => {
    const round = entries[0]?.round ?? entries[1]?.round ?? 1;
    const gap = Math.abs((entries[0]?.score ?? 0) - (entries[1]?.score ?? 0));
    return { round, entries, gap, isWhole: entries.every((entry) => entry && hasTranscript(run, entry)) };
  });
  return rounds.sort((x, y) => Number(y.isWhole) - Number(x.isWhole) || y.gap - x.gap || x.round - y.round);
}

/**
 * A cell that has no transcript to open is no link, and does not look like one.
 * @param {string} kind
 * @param {string | undefined} href
 * @param {Attributes} attributes
 * @param {Content} content
 */
function gridCell(kind, href, attributes, content) {
  return href ? html(`a.cell.${kind}`, { href, ...attributes }, content) : html(`span.cell.score-only.${kind}`, { title: SCORE_ONLY }, content);
}

/**
 * @param {Run} run
 * @param {Route} route
 * @param {Experiment} experiment
 * @param {Case[]} shown
 */
function caseGrid(run, route, { rows, a, b, metric, sort, order, cases, difference }, shown) {
  const highest = cases.reduce((most, it) => Math.max(most, ...[...it.values.values()].map((value) => value ?? 0)), 1);
  /** @type {(name: string, heading: Content) => {heading: Content, attributes: {"aria-sort": string | false}}} */
  const sortable = (name, heading) => {
    const href = varied(route, { sort: name, order: sort === name && order === "ascending" ? "descending" : "ascending" });
    const arrow = sort === name && icon(order === "ascending" ? "up" : "down");
    return { heading: html("a.sorter", { href, id: `sort-${name}` }, heading, arrow), attributes: { "aria-sort": sort === name && order } };
  };
  /**
   * Leads to two transcripts, or else to the row's own, or nowhere if a file has neither.
   * @type {(played: Case, row: number) => string | undefined}
   */
  const target = (played, row) => {
    const other = row === a ? b : row;
    if (other !== a && pairedRounds(run, played, [a, other])[0]?.isWhole) {
      return link("compare", { ...route.query, run: run.key, task: null, page: null, case: played.name, a, b: other });
    }
    const own = played.cells.get(row)?.find((entry) => hasTranscript(run, entry) || entry.fault);
    return own && episodeLink(run, own);
  };
  /** @type {(played: Case, row: number) => Content} */
  const cell = (played, row) => {
    const [value, entries = []] = [played.values.get(row), played.cells.get(row)];
    const unfinished = entries.find((entry) => entry.score === null);
    if (typeof value !== "number" && entries.length === 0) return html("span.cell.muted", {}, NONE);
    const forfeited = entries.some((entry) => entry.state === "forfeit") && html("small", {}, "forfeit");
    const text = value === undefined && unfinished ? html("small", {}, unfinished.state) : metricValue(metric, value);
    return gridCell("heat", target(played, row), { "--heat": (value ?? 0) / highest }, [forfeited, text]);
  };
  /** @param {Case} played */
  const change = (played) => gridCell(`difference.${toneOf(metric, difference(played))}`, target(played, b), {}, metricChange(metric, difference(played)));
  /** @param {number} row */
  const tag = (row) => a !== b && (row === a || row === b) && html("span.tag", {}, row === a ? "A" : "B");
  const grid = table(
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
  return [grid.querySelector(".score-only") && noteLine("A faint value has no transcript in this file."), grid];
}

/** @param {Experiment} experiment */
function caseTally({ cases, metric, difference }) {
  const tones = cases.map(difference).filter((it) => it !== null).map((it) => toneOf(metric, it));
  const [ahead, behind, level] = ["good", "bad", "muted"].map((tone) => whole(tones.filter((it) => it === tone).length));
  const tally = `${metricName(metric)}: B is ahead of A on ${ahead}, behind on ${behind} and level on ${level}.`;
  return html("p.muted", {}, `${tally} A click on a value puts its transcript beside A's.`);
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
  const experiment = experimentOf(run, route, task);
  const { rows, a, b, metric, cases, pairMenus } = experiment;
  const [shown, pager] = paged(route, cases);
  const taskMenu = menu(route, "task", "Task", tasks.map(({ id }) => [id, id]), { chosen: task.id, resets: ["a", "b", "sort", "metric"] });
  const metricMenu = menu(route, "metric", "Metric", task.compared.map((name) => [name, metricName(metricOf(task, name))]), { chosen: metric.name });
  // Cases pair only where every row meets the same opponent.
  const isPaired = a !== b && !task.rungs?.length;
  return {
    state: JSON.stringify([run.episodes, shown.map((played) => [...played.cells])]),
    draw: () => [
      html("div.filters", {}, taskMenu, rows.length > 1 && pairMenus, task.compared.length > 1 && metricMenu),
      isPaired && html("section.card", {}, pairVerdicts(run, task, [a, b])),
      html("section.card", {}, isPaired && caseTally(experiment), cases.length ? caseGrid(run, route, experiment, shown) : emptyState("No case is finished."), pager),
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
  const experiment = task && experimentOf(run, route, task);
  const played = experiment?.cases.find((it) => it.name === route.query.case);
  if (!task || !experiment || !played) return { state: "", draw: () => [emptyState("The run has no such case.")] };
  const { a, b, pairMenus } = experiment;
  const [pair, name] = [[a, b], played.name];
  const paired = pairedRounds(run, played, pair);
  const { round, entries = [] } = paired.find((it) => String(it.round) === route.query.round) ?? paired[0] ?? {};
  /** @type {[number, string][]} */
  const rounds = paired.toSorted((x, y) => x.round - y.round).map((it) => {
    const other = it.entries[1]?.round ?? it.round;
    return [it.round, other === it.round ? `Round ${it.round}` : `Rounds ${it.round} and ${other}`];
  });
  const panels = await Promise.all(entries.map((entry, side) => entry && episodePanel(run, entry, ["step_a", "step_b"][side])));
  /** @type {(row: number, side: number) => HTMLElement} */
  const half = (row, side) => {
    const heading = html("h3", {}, html("span.tag", {}, "AB"[side]), who(run.rows[row], entries[side] && episodeLink(run, entries[side])));
    return html("section.half", {}, heading, panels[side]?.draw() ?? emptyState("This row has not played this round to its end."));
  };
  /** @param {Case[]} others The nearest first. */
  const caseLink = (others) => {
    const other = others.find((it) => !run.held || pairedRounds(run, it, pair)[0]?.isWhole);
    return other && varied(route, { case: other.name, round: null });
  };
  const place = experiment.cases.indexOf(played);
  const [before, after] = [experiment.cases.slice(0, place).reverse(), experiment.cases.slice(place + 1)];
  const actions = [iconLink("previous", "Previous case", caseLink(before)), iconLink("next", "Next case", caseLink(after))];
  const roundMenu = rounds.length > 1 && menu(route, "round", "Round", rounds, { chosen: round });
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
