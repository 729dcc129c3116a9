// Scores with their intervals, and plots.

import { html, svg } from "./dom.js";
import { fixed, range, worded } from "./format.js";
import { ADAPTIVE_FIGURES, metricLabel, metricLegend, metricName, metricValue } from "./metrics.js";
import { prose, table, who } from "./widgets.js";

/** @import { Metric, Scored } from "./data.js" */
/** @import { Content } from "./dom.js" */
/** @import { Figure } from "./format.js" */
/** @import { Column } from "./widgets.js" */

/** Metrics of every game, which are shown with the rejections. */
const REPLY_METRICS = ["legal_rate", "forfeit_rate", "truncated_rate", "output_tokens"];

/**
 * Round values from `lowest` or just below it to `highest` or just past it.
 * @param {number} lowest
 * @param {number} highest
 */
export function ticksBetween(lowest, highest, most = 5) {
  const rough = (highest > lowest ? highest - lowest : 1) / most;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.floor(lowest / step + 1e-9);
  const count = Math.max(1, Math.ceil(highest / step - 1e-9) - first);
  return Array.from({ length: count + 1 }, (_, place) => Number(((first + place) * step).toPrecision(12)));
}

/** @param {number} highest */
export function ticksTo(highest, most = 5) {
  return ticksBetween(0, highest, most);
}

/**
 * Where a value lies between the first tick, at 0, and the last, at 1. It stays inside them.
 * @param {number[]} ticks
 * @param {number} value
 */
function shareOf(ticks, value) {
  return Math.max(0, Math.min(1, (value - ticks[0]) / (ticks[ticks.length - 1] - ticks[0])));
}

/**
 * The scores set the scale. An interval that reaches far past the highest of them is cut off.
 * @param {Metric[]} metrics
 * @param {{score: ?number, interval: ?number[]}[]} rows
 */
export function scoreTicks(metrics, rows) {
  const { bounded, max } = metrics[0] ?? {};
  const best = Math.max(0, ...rows.map((row) => row.score ?? 0));
  const ends = rows.map((row) => row.interval?.[1] ?? 0).filter((end) => end <= 1.5 * best);
  return ticksTo(bounded && max ? max : Math.max(1.05 * best, ...ends));
}

/** @typedef {{score: ?number, interval: ?number[], control?: boolean}} Estimate */

/**
 * The columns that draw a score on its scale, and write it.
 * @param {string} heading
 * @param {number[]} ticks
 * @param {number[]} yardsticks Values that get a line through all rows.
 * @returns {Column<Estimate>[]}
 */
export function scoreColumns(heading, ticks, yardsticks, decimals = 1) {
  /** @param {number} score */
  const at = (score) => `${100 * shareOf(ticks, score)}%`;
  /** @param {number[]} interval */
  const bar = ([low, high]) => html(`i.interval.${high > ticks[ticks.length - 1] ? "cut" : ""}.${low < ticks[0] ? "cut-low" : ""}`, { "--at": at(low), "--to": at(high) });
  /** @param {Estimate} row */
  const track = ({ score, interval, control }) =>
    html(
      `div.track.${control ? "control" : ""}`,
      { "aria-hidden": true },
      ticks.map((tick) => html("i.gridline", { "--at": at(tick) })),
      yardsticks.map((value) => html("i.yardstick", { "--at": at(value) })),
      interval && bar(interval),
      score !== null && html("i.dot", { "--at": at(score) }),
    );
  const axis = html("div.axis", { "aria-hidden": true }, ticks.map((it) => html("span", { "--at": at(it) }, tickText(it))));
  const write = (/** @type {Figure} */ value) => fixed(value, decimals);
  return [
    { heading: axis, cell: track, kind: "plot", attributes: { "aria-label": "Chart" } },
    { heading, kind: "figure.score", cell: (row) => [html("strong", {}, write(row.score)), html("small", {}, row.interval && range(row.interval, write))] },
  ];
}

/** @param {number} tick */
function tickText(tick) {
  return String(tick).replace(/^-/, "−");
}

/**
 * What a task's rows are told apart by, and its scale. An adaptive task steers every score to 50,
 * so there a rating or a horizon takes the score's place.
 * @template {Scored} T
 * @param {T[]} rows
 * @param {{metrics: Metric[], ranked_by: string[]}} task
 */
export function measureOf(rows, { metrics, ranked_by: [metric] }) {
  const figure = ADAPTIVE_FIGURES[metric];
  if (!figure) return { metric: "score", name: "Score", rows, ticks: scoreTicks(metrics, rows), decimals: 1 };
  const rated = rows.map((row) => {
    const [value, low, high] = ["", "_low", "_high"].map((ending) => row.metrics[metric + ending]);
    return { ...row, score: value ?? null, interval: low === undefined ? null : [low, high] };
  });
  const ends = rated.flatMap((row) => row.interval ?? [row.score ?? 0]);
  const ticks = ticksBetween(Math.min(0, ...ends), Math.max(figure.top, ...ends));
  return { metric, name: worded(metric), rows: rated, ticks, decimals: figure.decimals };
}

/**
 * A task's rows on one scale. Lines through all of them mark what the controls score.
 * @template {Scored} T
 * @param {T[]} rows
 * @param {{match: boolean, metrics: Metric[], ranked_by: string[]}} task
 * @param {(row: T) => Content} name
 * @param {(Column<T> | false)[]} [more]
 */
export function scoreChart(rows, task, name, more = []) {
  const { match, metrics } = task;
  const measure = measureOf(rows, task);
  const yardsticks = measure.rows.flatMap((row) => (row.control && row.score !== null ? [row.score] : []));
  const own = metrics.filter((it) => it.per_case && it.name !== "score" && !REPLY_METRICS.includes(it.name)).slice(0, match ? 1 : 2);
  // A predecessor ranked its rows by a figure of its own.
  const ranking = metrics.find((it) => it.name === task.ranked_by[0] && it.name !== measure.metric);
  /** @param {T} row */
  const record = (row) => ["wins", "draws", "losses"].map((it) => row.metrics[it] ?? 0).join("–");
  /** @type {(Column<T> | false)[]} */
  const columns = [
    { heading: "Player", cell: (row) => name(rows[measure.rows.indexOf(row)]) },
    ranking !== undefined && {
      heading: metricLabel(ranking),
      kind: "figure.ranking",
      cell: (row) => html("strong", {}, metricValue(ranking, row.metrics[ranking.name])),
    },
    ...scoreColumns(measure.name, measure.ticks, yardsticks, measure.decimals),
    match && { heading: "W–D–L", kind: "figure.extra", cell: record },
    ...own.map((metric) => ({
      heading: metricLabel(metric),
      kind: "figure.extra",
      cell: (/** @type {T} */ row) => metricValue(metric, row.metrics[metric.name]),
    })),
    ...more,
  ];
  return [table(measure.rows, columns, "scores"), metricLegend([...metrics.filter((it) => it === ranking || it.name === measure.metric), ...own])];
}

/**
 * Every metric of every row.
 * @param {Scored[]} rows
 * @param {Metric[]} metrics
 */
export function metricsTable(rows, metrics) {
  const known = metrics.filter((metric) => rows.some((row) => metric.name in row.metrics));
  const columns = rows.map((row) => ({
    heading: who(row),
    kind: "figure",
    cell: (/** @type {Metric} */ metric) => metricValue(metric, row.metrics[metric.name]),
  }));
  /** @param {Metric} metric */
  const name = (metric) => [metricName(metric), html("small.reason", {}, prose(metric.meaning))];
  return table(known, [{ heading: "Metric (↓ lower is better)", cell: name }, ...columns]);
}

/** @typedef {{ticks: number[], label?: string, write?: (tick: number) => string}} Axis From its first tick to its last. */
/** @typedef {(value: number) => number} Scale */

/**
 * Axes around the marks that `draw` makes.
 * @param {string} title
 * @param {Axis} across
 * @param {Axis} up
 * @param {(x: Scale, y: Scale) => Content} draw
 */
export function plot(title, across, up, draw, height = 230) {
  const [width, left, right, top, bottom] = [440, 40, 18, 12, 38];
  /** @type {Scale} */
  const x = (value) => left + (width - left - right) * shareOf(across.ticks, value);
  /** @type {Scale} */
  const y = (value) => height - bottom - (height - top - bottom) * shareOf(up.ticks, value);
  const frame = [
    up.ticks.map((tick) => svg("line.rule", { x1: left, x2: width - right, y1: y(tick), y2: y(tick) })),
    up.ticks.map((tick) => svg("text.tick.ends", { x: left - 7, y: y(tick) + 4 }, (up.write ?? tickText)(tick))),
    across.ticks.map((tick) => svg("text.tick", { x: x(tick), y: height - bottom + 16 }, (across.write ?? tickText)(tick))),
    [svg("text.tick", { x: (left + width - right) / 2, y: height - 4 }, across.label)],
  ];
  const picture = svg("svg.chart", { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": title }, frame, draw(x, y));
  return html("figure", {}, html("figcaption", {}, title), picture);
}
