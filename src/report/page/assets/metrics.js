// How metrics are named and written: on the scales of the terminal's tables.

import { html } from "./dom.js";
import { fixed, NONE, signed, worded } from "./format.js";
import { prose } from "./widgets.js";

/** @import { Metric } from "./data.js" */
/** @import { Figure } from "./format.js" */

/**
 * The figures that rank an adaptive task: their decimals, and the least that their scale reaches.
 * @type {Record<string, {decimals: number, top: number} | undefined>}
 */
export const ADAPTIVE_FIGURES = { rating: { decimals: 0, top: 100 }, puzzle_rating: { decimals: 0, top: 100 }, horizon: { decimals: 1, top: 2 } };

/**
 * @param {{metrics: Metric[]} | undefined} task
 * @param {string} name
 * @returns {Metric} A plain one if the task has none of that name.
 */
export function metricOf(task, name) {
  return task?.metrics.find((it) => it.name === name) ?? { name, per_case: false, lower_is_better: false, bounded: false, max: null };
}

/** @param {Metric} metric */
export function metricName({ name, lower_is_better: isLowerBetter }) {
  return (name === "cbi" ? "CBI" : worded(name)) + (isLowerBetter ? " ↓" : "");
}

/**
 * A metric's name, with its meaning for a pointer that rests on it.
 * @param {Metric} metric
 */
export function metricLabel(metric) {
  return html("span", { title: metric.meaning?.replaceAll("`", "") }, metricName(metric));
}

/**
 * @param {Metric} metric
 * @param {Figure} value
 */
export function metricValue({ name, bounded, max, per_case: isPerCase }, value, write = fixed) {
  if (typeof value !== "number") return NONE;
  if (bounded && max === 1) return `${write(100 * value, 1)}%`;
  if (isPerCase) return write(value, max === null ? 2 : 1);
  return write(value, ADAPTIVE_FIGURES[name]?.decimals ?? (Number.isInteger(value) ? 0 : 1));
}

/**
 * @param {Metric} metric
 * @param {Figure} difference
 */
export function metricChange(metric, difference) {
  return metricValue(metric, difference, signed);
}

/**
 * The class that colours a change.
 * @param {Metric} metric
 * @param {Figure} difference
 */
export function toneOf(metric, difference) {
  if (!difference) return "muted";
  return difference < 0 === metric.lower_is_better ? "good" : "bad";
}

/**
 * What the metrics mean, as under the terminal's tables.
 * @param {Metric[]} metrics
 */
export function metricLegend(metrics) {
  const explained = metrics.filter((it) => it.meaning).map((it) => html("span", {}, html("b", {}, metricName(it)), prose(it.meaning)));
  return explained.length > 0 && html("p.legend.meanings", {}, explained);
}
