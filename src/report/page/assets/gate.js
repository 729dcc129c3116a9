// The gate: its card in the overview, and the page of one verdict's cases.

import { hasTranscript } from "./data.js";
import { html } from "./dom.js";
import { counted, NONE, whole } from "./format.js";
import { transcriptLink } from "./kept.js";
import { metricChange, metricLabel, metricName, metricOf, metricValue, toneOf } from "./metrics.js";
import { link } from "./route.js";
import { reasonLines, stackedTable, verdictTable } from "./verdicts.js";
import { badge, card, emptyState, folded, menu, notice, paged, pageOf, prose, rowName, table } from "./widgets.js";

/** @import { Check, ComparedCase, ComparedRow, EpisodeSummary, Expectation, Gate, Run, Verdict } from "./data.js" */
/** @import { View } from "./main.js" */
/** @import { Route } from "./route.js" */

/** @typedef {Verdict & {place: number, compared: ?ComparedRow, reasons: string[]}} PlacedVerdict */

const CASES_IN_CARD = 3;
const ROUNDS_IN_LIST = 4;

/**
 * @param {Run} run
 * @returns {PlacedVerdict[]}
 */
function placedVerdicts(run) {
  return (run.verdicts?.rows ?? []).map((verdict, place) => ({ ...verdict, place, compared: run.compared[place], reasons: run.reasons[place] }));
}

/**
 * @param {Run} run
 * @param {Check} check
 */
function checkedMetric(run, check) {
  return metricOf(run.tasks.find((task) => task.id === check.task), check.metric);
}

/** @param {Check} check */
function checkName(check) {
  return html("span.who", {}, check.player, html("small", {}, `${check.task} · ${check.prompt ?? "control"}`));
}

/**
 * The row, and for a model the one that played the baseline.
 * @param {PlacedVerdict} verdict
 */
function verdictName(verdict) {
  const { base_player: player, base_prompt: prompt, compared } = verdict;
  const id = compared?.base_model;
  const before = [player, id && id !== player && ` (${id})`, prompt !== verdict.prompt && ` · ${prompt}`];
  const now = id && compared?.model !== id && html("small.reason", {}, `Now: ${compared?.model}`);
  return [checkName(verdict), player && prompt && html("small.reason", {}, "Baseline: ", before), now];
}

/**
 * Makes links to a row's cases. Without a round, a link leads to the one that changed most.
 * @param {Run} run
 * @param {number} verdict Its place.
 * @param {ComparedCase[]} cases
 */
function caseLinks(run, verdict, cases) {
  const row = run.compared[verdict]?.row;
  const names = new Set(cases.map((it) => it.case));
  const entries = run.entries.filter((entry) => entry.row === row && names.has(entry.case));
  /** @type {(compared: ComparedCase, text: string, round?: number) => HTMLElement} */
  return (compared, text, round = compared.rounds?.[0].round) => {
    return transcriptLink(run, entries.find((it) => it.case === compared.case && it.round === (round ?? it.round)), text, `verdict=${verdict}`);
  };
}

/**
 * The episodes of a verdict in the order of its page, and the link back to that page. They are the
 * rounds that changed or, if the open episode's case is level, one round of each level case.
 * @param {Run} run
 * @param {number} verdict Its place.
 * @param {EpisodeSummary} open
 */
export function verdictEpisodes(run, verdict, open) {
  const { row, cases = [] } = run.compared[verdict] ?? {};
  const place = cases.findIndex((it) => it.case === open.case);
  if (place < 0 || row !== open.row) return null;
  /** @type {Map<string, EpisodeSummary[]>} */
  const byCase = new Map(cases.map((it) => [it.case, []]));
  for (const entry of run.entries) {
    if (entry.row === row && (entry === open || hasTranscript(run, entry))) byCase.get(entry.case)?.push(entry);
  }
  /** @param {ComparedCase} compared */
  const listed = ({ case: name, rounds }) => {
    const own = byCase.get(name) ?? [];
    return rounds ? rounds.flatMap(({ round }) => own.filter((it) => it.round === round)) : own.slice(0, 1);
  };
  const entries = cases.filter((it) => (it.difference === 0) === (cases[place].difference === 0)).flatMap(listed);
  return entries.includes(open) ? { entries, href: link("baseline", { run: run.key, verdict, page: pageOf(place) }) } : null;
}

/**
 * @param {Run} run
 * @param {PlacedVerdict} verdict
 */
function largestChanges(run, verdict) {
  const { compared, changed, cases, place } = verdict;
  if (!compared || cases === 0 || !checkedMetric(run, verdict).per_case) return [];
  const [largest, metric] = [compared.cases.slice(0, Math.min(changed, CASES_IN_CARD)), checkedMetric(run, verdict)];
  const caseLink = caseLinks(run, place, largest);
  const lines = largest.map((it) => html("small.change", {}, caseLink(it, it.case), `: ${metricValue(metric, it.base)} → ${metricValue(metric, it.new)}`));
  const all = changed > 0 ? `${whole(changed)} of ${counted(cases, "case")} changed` : `${counted(cases, "case")}`;
  return [...lines, html("small.change", {}, html("a.all", { href: link("baseline", { run: run.key, verdict: place }) }, `${all} →`))];
}

/**
 * @param {Run} run
 * @param {Expectation[]} expectations
 */
function boundsTable(run, expectations) {
  /** @type {(expectation: Expectation) => (?string)[]} */
  const values = (expectation) => run.bound_values[expectations.indexOf(expectation)];
  /** @param {Expectation} expectation */
  const limits = ({ bound }) => [bound.min !== undefined && `at least ${bound.min}`, bound.max !== undefined && `at most ${bound.max}`];
  return stackedTable(expectations, [
    { heading: "Row", cell: checkName },
    { heading: "Bound", cell: (it) => badge(it.passed ? "passed" : "failed") },
    { heading: "Metric", kind: "metric", cell: (it) => metricLabel(checkedMetric(run, it)) },
    { heading: "Value", kind: "figure", cell: (it) => html("strong", {}, values(it)[0] ?? NONE) },
    expectations.some((it) => it.faults > 0) && {
      heading: "At worst",
      kind: "figure",
      cell: (it) => [values(it)[1] ?? NONE, it.faults > 0 && html("small", {}, `${counted(it.faults, "episode")} left out`)],
    },
    { heading: "Expected", kind: "figure", cell: (it) => limits(it).filter(Boolean).join(", ") },
  ]);
}

/** @param {Verdict[]} verdicts */
function overallVerdicts(verdicts) {
  const caption = html("figcaption", {}, "Overall ", html("small", {}, "fails no gate, which the tasks' own rows decide"));
  const list = verdictTable(verdicts, {
    name: (it) => html("span.who", {}, it.player),
    metric: (it) => metricOf(undefined, it.metric),
    remarks: (it) => html("small", {}, counted(it.cases, "case")),
  });
  return html("figure", {}, caption, list);
}

/** @param {Gate} gate */
function whatChanged({ what_changed: changes }) {
  /** @param {string} line */
  const diffLine = (line) => html(`span.${{ "+": "added", "-": "removed" }[line.charAt(0)] ?? ""}`, {}, `${line}\n`);
  const items = changes.map(({ summary, diff }) => html("li", {}, prose(summary), diff && html("pre.diff", {}, diff.split("\n").map(diffLine))));
  return items.length > 0 && folded("What changed since the baseline", html("ul.changes", {}, items), true);
}

/**
 * @param {Run} run
 * @param {Gate} gate
 */
export function gateCard(run, gate) {
  // A control that repeats itself is no news.
  const news = placedVerdicts(run).filter((it) => it.prompt !== null || it.verdict !== "same" || it.reasons.length > 0);
  news.sort((a, b) => Number(a.passed) - Number(b.passed));
  const state = gate.incomplete ? "incomplete" : gate.outcome;
  const isPaired = gate.rows.every((it) => checkedMetric(run, it).per_case);
  const method = gate.rows.length > 0 ? `${isPaired ? "Paired, case by case" : "Row by row"}${gate.strict ? ", under --strict" : ""}. ` : "";
  return card(
    [gate.rows.length > 0 ? "Against the baseline" : "Checks", badge(state)],
    gate.incomplete ? `Provisional: ${gate.incomplete}.` : method + run.coverage,
    run.unchecked && notice(run.unchecked),
    gate.warnings.map((warning) => notice(warning)),
    news.length > 0 &&
      verdictTable(news, {
        name: verdictName,
        metric: (it) => checkedMetric(run, it),
        remarks: (it) => [largestChanges(run, it), reasonLines(it.reasons)],
      }),
    gate.overall && overallVerdicts(gate.overall),
    gate.expect.length > 0 && boundsTable(run, gate.expect),
    whatChanged(gate),
  );
}

/**
 * @param {Run} run
 * @param {PlacedVerdict} verdict
 * @param {number} row
 * @param {ComparedCase[]} cases
 */
function comparedCasesTable(run, verdict, row, cases) {
  const [metric, caseLink] = [checkedMetric(run, verdict), caseLinks(run, verdict.place, cases)];
  /** @param {ComparedCase} compared */
  const changedRounds = (compared) => {
    const { rounds = [] } = compared;
    const lines = rounds.slice(0, ROUNDS_IN_LIST).map(({ round, base, new: now }) => {
      const before = base === null ? "now" : `${metricValue(metric, base)} →`;
      return html("small.change", {}, caseLink(compared, `Round ${round}`, round), `: ${before} ${metricValue(metric, now)}`);
    });
    return [...lines, rounds.length > ROUNDS_IN_LIST && html("small", {}, `and ${whole(rounds.length - ROUNDS_IN_LIST)} more`)];
  };
  const hasRounds = run.rows[row].episodes > run.case_values[row].cases.length;
  return table(
    cases,
    [
      { heading: "Case", cell: (it) => [[caseLink(it, it.case)], hasRounds ? changedRounds(it) : []] },
      { heading: "Base", kind: "figure", cell: (it) => metricValue(metric, it.base) },
      { heading: "New", kind: "figure", cell: (it) => metricValue(metric, it.new) },
      { heading: "Difference", kind: "figure", cell: (it) => html(`span.difference.${toneOf(metric, it.difference)}`, {}, metricChange(metric, it.difference)) },
    ],
    "cases",
  );
}

/**
 * Every case of one verdict, before and after.
 * @param {Run} run
 * @param {Route} route
 * @returns {View}
 */
export function baselineCases(run, route) {
  const verdicts = placedVerdicts(run).filter((it) => it.compared?.cases.length);
  const verdict = verdicts.find((it) => String(it.place) === route.query.verdict) ?? verdicts[0];
  if (!verdict?.compared) return { state: "", draw: () => [emptyState("No case of this run is compared with a baseline.")] };
  const [metric, { row, cases, partial }] = [checkedMetric(run, verdict), verdict.compared];
  const [shown, pager] = paged(route, cases);
  /** @type {[number, string][]} */
  const options = verdicts.map((it) => [it.place, `${it.task}: ${rowName(it)} · ${metricName(checkedMetric(run, it))}`]);
  const changed = html("small.change", {}, `${whole(verdict.changed)} of ${whole(verdict.cases)} changed`);
  return {
    title: "Against the baseline",
    state: String(run.episodes),
    draw: () => [
      html("div.filters", {}, menu(route, "verdict", "Verdict", options, { chosen: verdict.place })),
      card("Against the baseline", null, verdictTable([verdict], { name: verdictName, metric: () => metric, remarks: (it) => [changed, ...reasonLines(it.reasons)] })),
      partial && notice("The baseline has changed since this run, or is not here, so only the largest changes are listed."),
      card(`${metricName(metric)}, case by case`, "The largest changes come first. A case's name opens the round that changed most.", comparedCasesTable(run, verdict, row, shown), pager),
    ],
  };
}
