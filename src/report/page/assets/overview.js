// A run at a glance: its totals, its verdicts, and each task's scores.

import { measureOf, metricsTable, scoreChart } from "./charts.js";
import { episodeLink, fullCost, loadTranscript, REJECTIONS, rowsOf, statusOf } from "./data.js";
import { html } from "./dom.js";
import { evidenceCard } from "./evidence.js";
import { counted, dollars, duration, NONE, settingsLine, tokens, whole, worded } from "./format.js";
import { gateCard } from "./gate.js";
import { levelsFigure } from "./levels.js";
import { mistakesFigure } from "./mistakes.js";
import { opponentsFigure } from "./opponents.js";
import { overallCard } from "./overall.js";
import { summaryVerdicts } from "./pairs.js";
import { stageOf } from "./replay.js";
import { link } from "./route.js";
import { tagPlots } from "./tags.js";
import { stackedTable } from "./verdicts.js";
import { badge, card, folded, noteLine, notice, prose, rowName, tile, who } from "./widgets.js";

/** @import { EpisodeSummary, Row, Run, Task, Transcript } from "./data.js" */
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
  return stackedTable(models, [
    { heading: "Model", cell: (row) => who(row) },
    { heading: "Replies", kind: "figure", cell: ({ usage }) => whole(usage.requests + usage.cached) },
    ...rejections,
    { heading: "Tokens in", kind: "figure", cell: (row) => tokens(row.usage.input_tokens) },
    { heading: "Tokens out", kind: "figure", cell: (row) => tokens(row.usage.output_tokens) },
    { heading: "Cost", kind: "figure", cell: (row) => dollars(fullCost(row.usage)) },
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
    const why = run.stopped_models?.[run.rows.indexOf(row)];
    const isGoing = statusOf(run) === "running" && !why;
    const lack = isGoing ? badge("waiting", `${whole(left)} to go`) : badge(why ? "stopped" : "incomplete", `${why ? "Stopped, " : ""}${whole(left)} unfinished`);
    return [who(row, link("episodes", { run: run.key, row: run.rows.indexOf(row) })), stop || (left > 0 && lack)];
  };
  const cases = html("a.aside", { href: link("experiments", { run: run.key, task: task.id }) }, `${counted(task.cases, "case")} →`);
  const measure = measureOf(rows, task);
  return (
    rows.length > 0 &&
    card(
      [task.id, task.id !== task.game && badge(task.game), cases],
      settingsLine({ ...task.settings, split: task.split }),
      scoreChart(rows, task, name),
      rows.map((row) => row.left_out && notice(`${rowName(row)}: ${row.left_out}.`)),
      opponentsFigure(task, rows),
      levelsFigure(task, rows),
      mistakesFigure(run, task, models.length > 0 ? models : rows),
      tagPlots(measure.rows, measure.name, measure.ticks),
      summaryVerdicts(run, task),
      task.conclusion && html("p", {}, prose(task.conclusion)),
      task.notes.map(noteLine),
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
  const abandoned = run.rows.filter((_, place) => run.stopped_models?.[place]).reduce((sum, row) => sum + row.planned - row.episodes, 0);
  const waiting = run.planned - run.episodes - playing.length - abandoned;
  const boards = () => html("div.thumbnails", {}, shown.map((entry, place) => liveBoard(run, entry, transcripts[place])));
  const legend = "Dots are scores and bars are 95% intervals. Diamonds and dashed lines are the controls, for scale.";
  return {
    state: JSON.stringify([run.episodes, run.growing, shown, transcripts.map((it) => it?.turns.length)]),
    draw: () => [
      totals(run),
      overallCard(run.overall.scores, run.overall, run.models),
      playing.length > 0 && card("Now playing", `${whole(playing.length)} being played, ${whole(Math.max(0, waiting))} waiting`, boards()),
      run.verdicts && gateCard(run, run.verdicts),
      evidenceCard(run),
      ...run.tasks.map((task) => taskCard(run, task)),
      html("p.muted.footnote", {}, legend),
    ],
  };
}
