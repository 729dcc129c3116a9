// A run at a glance: its totals, its verdicts, and each task's scores.

import { metricsTable, scoreChart } from "./charts.js";
import { episodeLink, loadTranscript, REJECTIONS, rowsOf } from "./data.js";
import { html } from "./dom.js";
import { evidenceCard } from "./evidence.js";
import { brief, counted, dollars, duration, fixed, NONE, range, settingsLine, signed, tokens, whole, worded } from "./format.js";
import { stageOf } from "./replay.js";
import { link } from "./route.js";
import { badge, card, folded, notice, rowName, table, tile, who } from "./widgets.js";

/** @import { Check, EpisodeSummary, Expectation, Gate, Row, Run, Task, Transcript, Verdict } from "./data.js" */
/** @import { View } from "./main.js" */

const MAX_LIVE_BOARDS = 8;

/** @param {Run} run */
function totals({ usage, episodes, planned, rows, seconds, status }) {
  const rejected = rows.flatMap((row) => Object.values(row.rejections)).reduce((sum, count) => sum + count, 0);
  const { input_tokens: input, output_tokens: output, usd } = usage;
  const isCounted = input !== null && output !== null;
  const progress = html("progress", { max: planned, value: episodes, "aria-label": "Finished episodes" });
  return html(
    "dl.tiles",
    {},
    tile("Episodes", whole(episodes), episodes < planned ? [`of ${whole(planned)}`, progress] : "all finished"),
    tile("Replies", whole(usage.requests + usage.cached), `${whole(rejected)} rejected${usage.cached ? `, ${whole(usage.cached)} cached` : ""}`),
    tile("Tokens", isCounted ? tokens(input + output) : NONE, isCounted ? `${tokens(input)} in, ${tokens(output)} out` : "not reported"),
    tile("Cost", dollars(usd), usd === null && "not reported"),
    tile("Time", seconds > 0 && status !== "running" ? duration(seconds) : NONE),
  );
}

/**
 * @param {Check} check
 * @param {Row} row
 */
function concerns(check, row) {
  return check.task === row.task && check.player === row.player && check.prompt === row.prompt;
}

/** @param {Gate} gate */
function whatChanged({ what_changed: changes }) {
  /** @param {string} line */
  const diffLine = (line) => html(`span.${{ "+": "added", "-": "removed" }[line.charAt(0)] ?? ""}`, {}, `${line}\n`);
  const items = changes.map(({ summary, diff }) => html("li", {}, summary, diff && html("pre.diff", {}, diff.split("\n").map(diffLine))));
  return items.length > 0 && folded("What changed since the baseline", html("ul.changes", {}, items), true);
}

/**
 * @param {Run} run
 * @param {Gate} gate
 */
function gateCard(run, gate) {
  /** @param {Verdict} verdict */
  const reasons = (verdict) => run.reasons[gate.rows.indexOf(verdict)];
  /** @param {Verdict} verdict */
  const evidence = (verdict) => {
    const row = run.rows.findIndex((it) => concerns(verdict, it));
    const changes = verdict.changes.slice(0, 3).map((change) => {
      const entry = run.entries.find((it) => it.row === row && it.case === change.case);
      return html("span.change", {}, html("a", { href: entry && episodeLink(run, entry) }, change.case), ` ${brief(change.base)} → ${brief(change.new)}`);
    });
    return [changes.length > 0 && html("small", {}, changes), ...reasons(verdict).map((reason) => html("small.reason", {}, reason))];
  };
  /** @param {Check} check */
  const name = (check) => html("span.who", {}, check.player, html("small", {}, `${check.task} · ${check.prompt ?? "control"}`));
  /** @param {Expectation} expectation */
  const bounds = ({ bound }) => [bound.min !== undefined && `at least ${bound.min}`, bound.max !== undefined && `at most ${bound.max}`];
  // A control that repeats itself is no news.
  const news = gate.rows.filter((it) => it.prompt !== null || it.verdict !== "same" || reasons(it).length > 0);
  news.sort((a, b) => Number(a.passed) - Number(b.passed));
  const isEmpty = gate.rows.length + gate.expect.length === 0;
  const state = gate.incomplete ? "incomplete" : !gate.passed ? "failed" : isEmpty ? "no verdict" : "passed";
  return card(
    [gate.rows.length > 0 ? "Against the baseline" : "Checks", badge(state)],
    gate.incomplete ? `Provisional: ${gate.incomplete}.` : gate.rows.length > 0 && `Paired, case by case${gate.strict ? ", under --strict" : ""}.`,
    gate.warnings.map((warning) => notice(warning)),
    news.length > 0 &&
      table(news, [
        { heading: "Row", cell: name },
        { heading: "Verdict", cell: (it) => badge(it.verdict) },
        { heading: "Metric", cell: (it) => worded(it.metric) },
        { heading: "Before → now", kind: "figure", cell: (it) => `${brief(it.base)} → ${brief(it.new)}` },
        {
          heading: "Difference",
          kind: "figure",
          cell: (it) => {
            const decimals = Math.max(it.base ?? 0, it.new ?? 0) <= 1 ? 2 : 1;
            const interval = it.interval && range(it.interval, (end) => signed(end, decimals));
            return [html("strong", {}, signed(it.difference, decimals)), html("small", {}, interval)];
          },
        },
        { heading: "Adjusted p", kind: "figure", cell: ({ p_adjusted: p }) => (p !== null && p < 0.001 ? "< 0.001" : fixed(p, 3)) },
        { heading: "Changed most", cell: evidence },
      ]),
    gate.expect.length > 0 &&
      table(gate.expect, [
        { heading: "Row", cell: name },
        { heading: "Bound", cell: (it) => badge(it.passed ? "passed" : "failed") },
        { heading: "Metric", cell: (it) => worded(it.metric) },
        { heading: "Value", kind: "figure", cell: (it) => brief(it.value) },
        gate.expect.some((it) => it.faults > 0) && {
          heading: "At worst",
          kind: "figure",
          cell: (it) => it.faults > 0 && [brief(it.worst_case), html("small", {}, `${counted(it.faults, "episode")} left out`)],
        },
        { heading: "Expected", cell: (it) => bounds(it).filter(Boolean).join(", ") },
      ]),
    whatChanged(gate),
  );
}

/**
 * @param {Run} run
 * @param {Row[]} models
 */
function repliesTable(run, models) {
  const rejections = REJECTIONS.map((kind) => ({
    heading: worded(kind),
    kind: "figure",
    cell: (/** @type {Row} */ row) => {
      const href = link("episodes", { run: run.key, row: run.rows.indexOf(row), rejection: kind });
      return row.rejections[kind] ? html("a", { href }, whole(row.rejections[kind])) : html("span.muted", {}, "0");
    },
  }));
  return table(models, [
    { heading: "Model", cell: (row) => who(row) },
    { heading: "Replies", kind: "figure", cell: ({ usage }) => whole(usage.requests + usage.cached) },
    ...rejections,
    { heading: "Tokens in", kind: "figure", cell: (row) => tokens(row.usage.input_tokens) },
    { heading: "Tokens out", kind: "figure", cell: (row) => tokens(row.usage.output_tokens) },
    { heading: "Cost", kind: "figure", cell: (row) => dollars(row.usage.usd) },
    { heading: "Reply time", kind: "figure", cell: (row) => (row.ms ? duration(row.ms / 1000) : NONE) },
  ]);
}

/**
 * @param {Run} run
 * @param {Task} task
 */
function taskCard(run, task) {
  const rows = rowsOf(run, task).map((place) => run.rows[place]);
  const models = rows.filter((row) => !row.control);
  /** @param {Row} row */
  const name = (row) => {
    const left = row.planned - row.episodes;
    const stop = row.stopped && badge(row.stopped, `${worded(row.stopped)} after ${whole(row.episodes)} of ${whole(row.planned)}`);
    const lack = run.status === "running" ? badge("waiting", `${whole(left)} to go`) : badge("incomplete", `${whole(left)} unfinished`);
    return [who(row, link("episodes", { run: run.key, row: run.rows.indexOf(row) })), stop || (left > 0 && lack)];
  };
  const cases = html("a.aside", { href: link("experiments", { run: run.key, task: task.id }) }, `${counted(task.cases, "case")} →`);
  return (
    rows.length > 0 &&
    card(
      [task.id, task.id !== task.game && badge(task.game), cases],
      settingsLine(task.settings),
      scoreChart(rows, task, name),
      rows.map((row) => row.left_out && notice(`${rowName(row)}: ${row.left_out}.`)),
      task.conclusion && html("p", {}, task.conclusion),
      task.notes.map((note) => html("p.muted", {}, note)),
      models.length > 0 && folded("Rejections, tokens, cost and time", repliesTable(run, models), models.length <= 4),
      folded("All metrics", metricsTable(rows, task.metrics)),
    )
  );
}

/**
 * @param {Run} run
 * @param {EpisodeSummary} entry
 * @param {?Transcript} transcript
 */
function liveBoard(run, entry, transcript) {
  const stage = transcript && stageOf(run, transcript);
  const moves = transcript?.turns.filter((turn) => turn.move !== null).length ?? 0;
  stage?.show(stage.frames ?? moves);
  const label = html("span.who", {}, entry.case, html("small", {}, rowName(run.rows[entry.row])), html("small", {}, counted(moves, "move")));
  return html("a.thumbnail", { href: episodeLink(run, entry) }, stage?.board, label);
}

/**
 * @param {Run} run
 * @returns {Promise<View>}
 */
export async function overview(run) {
  const playing = run.entries.filter((entry) => entry.state === "playing");
  const shown = playing.toSorted((a, b) => a.place - b.place).slice(0, MAX_LIVE_BOARDS);
  const transcripts = await Promise.all(shown.map((entry) => loadTranscript(run, entry)));
  const waiting = run.planned - run.episodes - playing.length;
  const boards = () => html("div.thumbnails", {}, shown.map((entry, place) => liveBoard(run, entry, transcripts[place])));
  const legend = "Dots are scores and bars are 95% intervals. Diamonds and dashed lines are the controls, for scale.";
  return {
    state: JSON.stringify([run.episodes, run.growing, shown, transcripts.map((it) => it?.turns.length)]),
    draw: () => [
      totals(run),
      playing.length > 0 && card("Now playing", `${whole(playing.length)} being played, ${whole(Math.max(0, waiting))} waiting`, boards()),
      run.verdicts && gateCard(run, run.verdicts),
      evidenceCard(run),
      ...run.tasks.map((task) => taskCard(run, task)),
      html("p.muted.footnote", {}, legend),
    ],
  };
}
