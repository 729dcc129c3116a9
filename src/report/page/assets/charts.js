// Scores with their intervals, and plots.

import { html, svg } from "./dom.js";
import { brief, fixed, NONE, range, worded } from "./format.js";
import { table, who } from "./widgets.js";

/** @import { Metric, Scored } from "./data.js" */
/** @import { Content } from "./dom.js" */
/** @import { Column } from "./widgets.js" */

/** Metrics of every game, which are shown with the rejections. */
const REPLY_METRICS = ["legal_rate", "forfeit_rate", "truncated_rate"];

/**
 * Round values from 0 to `highest` or just past it.
 * @param {number} highest
 */
export function ticksTo(highest, most = 5) {
  const rough = (highest > 0 ? highest : 1) / most;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const count = Math.max(1, Math.ceil(highest / step - 1e-9));
  return Array.from({ length: count + 1 }, (_, place) => Number((place * step).toPrecision(3)));
}

/**
 * @param {Metric[]} metrics
 * @param {{score: ?number, interval: ?number[]}[]} rows
 */
export function scoreTicks(metrics, rows) {
  const { bounded, max } = metrics[0] ?? {};
  return ticksTo(bounded && max ? max : Math.max(0, ...rows.map((row) => row.interval?.[1] ?? row.score ?? 0)));
}

/**
 * A task's rows on one scale. Lines through all of them mark what the controls score.
 * @template {Scored} T
 * @param {T[]} rows
 * @param {{match: boolean, metrics: Metric[]}} task
 * @param {(row: T) => Content} name
 * @param {(Column<T> | false)[]} [more]
 */
export function scoreChart(rows, { match, metrics }, name, more = []) {
  const ticks = scoreTicks(metrics, rows);
  /** @param {number} score */
  const at = (score) => `${Math.max(0, Math.min(100, (100 * score) / ticks[ticks.length - 1]))}%`;
  /** @param {T} row */
  const track = ({ score, interval, control }) =>
    html(
      `div.track.${control ? "control" : ""}`,
      { "aria-hidden": true },
      ticks.map((tick) => html("i.gridline", { "--at": at(tick) })),
      rows.map((it) => it.control && it.score !== null && html("i.yardstick", { "--at": at(it.score) })),
      interval && html("i.interval", { "--at": at(interval[0]), "--to": at(interval[1]) }),
      score !== null && html("i.dot", { "--at": at(score) }),
    );
  const axis = html("div.axis", { "aria-hidden": true }, ticks.map((it) => html("span", { "--at": at(it) }, it)));
  const own = metrics.filter((it) => it.per_case && it.name !== "score" && !REPLY_METRICS.includes(it.name));
  /** @param {T} row */
  const record = (row) => ["wins", "draws", "losses"].map((it) => row.metrics[it] ?? 0).join("–");
  /** @type {(Column<T> | false)[]} */
  const columns = [
    { heading: "Player", cell: name },
    { heading: axis, cell: track, kind: "plot", attributes: { "aria-label": "Chart" } },
    {
      heading: "Score",
      kind: "figure.score",
      cell: (row) => [html("strong", {}, fixed(row.score)), html("small", {}, row.interval && range(row.interval))],
    },
    match && { heading: "W–D–L", kind: "figure.extra", cell: record },
    ...own.slice(0, match ? 1 : 2).map((metric) => ({
      heading: metricName(metric),
      kind: "figure.extra",
      cell: (/** @type {T} */ row) => metricValue(metric, row.metrics[metric.name]),
    })),
    ...more,
  ];
  return table(rows, columns, "scores");
}

/** @param {Metric} metric */
function metricName(metric) {
  return (metric.name === "cbi" ? "CBI" : worded(metric.name)) + (metric.lower_is_better ? " ↓" : "");
}

/**
 * @param {Metric} metric
 * @param {number | undefined} value
 */
function metricValue(metric, value) {
  if (value === undefined) return NONE;
  return metric.per_case ? fixed(value, (metric.max ?? 1) <= 1 ? 2 : 1) : brief(value);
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
  return table(known, [{ heading: "Metric (↓ lower is better)", cell: metricName }, ...columns]);
}

/** @typedef {{ticks: number[], label?: string, write?: (tick: number) => string}} Axis From 0 to its last tick. */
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
  const x = (value) => left + ((width - left - right) * value) / across.ticks[across.ticks.length - 1];
  /** @type {Scale} */
  const y = (value) => height - bottom - ((height - top - bottom) * value) / up.ticks[up.ticks.length - 1];
  const frame = [
    up.ticks.map((tick) => svg("line.rule", { x1: left, x2: width - right, y1: y(tick), y2: y(tick) })),
    up.ticks.map((tick) => svg("text.tick.ends", { x: left - 7, y: y(tick) + 4 }, (up.write ?? String)(tick))),
    across.ticks.map((tick) => svg("text.tick", { x: x(tick), y: y(0) + 16 }, (across.write ?? String)(tick))),
    [svg("text.tick", { x: (left + width - right) / 2, y: height - 4 }, across.label)],
  ];
  const picture = svg("svg.chart", { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": title }, frame, draw(x, y));
  return html("figure", {}, html("figcaption", {}, title), picture);
}
