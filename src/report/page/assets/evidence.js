// The sequential gate's evidence, play by play.

import { plot, ticksTo } from "./charts.js";
import { html, svg } from "./dom.js";
import { brief, counted, worded } from "./format.js";
import { card } from "./widgets.js";

/** @import { Evidence, Run } from "./data.js" */

/** Evidence below a tenth is drawn at the chart's bottom. */
const LOWEST_POWER = -1;

/**
 * @param {{task: string, player: string, prompt: ?string}} row
 * @param {Evidence} evidence
 * @param {string} state
 */
function evidenceChart(row, evidence, state) {
  const { metric, plays, points, regressed_at: regressedAt, held_at: heldAt } = evidence;
  /** @param {number} value */
  const height = (value) => Math.max(0, Math.log10(value) - LOWEST_POWER);
  const highest = Math.max(regressedAt, heldAt, ...points.flatMap((point) => point.slice(1)));
  const up = {
    ticks: Array.from({ length: Math.ceil(height(highest)) + 1 }, (_, power) => power),
    write: (/** @type {number} */ tick) => String(10 ** (tick + LOWEST_POWER)),
  };
  const across = { ticks: ticksTo(Math.max(plays, 10)), label: "Plays" };
  const last = across.ticks[across.ticks.length - 1];
  const kinds = [
    { tone: "of-drop", column: 1, threshold: regressedAt, label: "A drop is proved", shift: -5 },
    { tone: "against-drop", column: 2, threshold: heldAt, label: `A drop of ${brief(evidence.detect)} is ruled out`, shift: 13 },
  ];
  const title = `${row.task} · ${row.player} · ${row.prompt} · ${worded(metric)}: ${state} after ${counted(plays, "play")}`;
  return plot(title, across, up, (x, y) =>
    kinds.map(({ tone, column, threshold, label, shift }) => {
      const level = y(height(threshold));
      return svg(
        `g.${tone}`,
        {},
        svg("line.threshold", { x1: x(0), x2: x(last), y1: level, y2: level }),
        svg("text.starts", { x: x(0) + 4, y: level + shift }, label),
        svg("polyline.curve", { points: points.map((point) => `${x(point[0])},${y(height(point[column]))}`).join(" ") }),
      );
    }),
  );
}

/** @param {Run} run */
export function evidenceCard(run) {
  const decided = (run.verdicts?.rows ?? []).flatMap((it) => (it.evidence ? [evidenceChart(it, it.evidence, it.verdict)] : []));
  const growing = (run.growing ?? []).flatMap((it) => it.evidence.map((each) => evidenceChart(run.rows[it.row], each, it.stopped ?? "undecided")));
  const charts = [...decided, ...growing];
  const legend = "Each play adds to or takes from two kinds of evidence. A row stops when either reaches the dashed line of its colour.";
  return charts.length > 0 && card("The evidence, play by play", legend, html("div.figures", {}, charts));
}
