// Score against a tag of the models, such as the training step.

import { plot, ticksBetween } from "./charts.js";
import { html, svg } from "./dom.js";
import { fixed, range } from "./format.js";

/** @import { Axis } from "./charts.js" */

/** @typedef {{player: string, prompt?: ?string, score: ?number, interval: ?number[], tags?: Record<string, unknown>}} Tagged */

export const SERIES_COLOURS = 6;
/** Values that span this factor get a logarithmic axis. */
const LOG_SPAN = 100;
const MAX_NAMED_TICKS = 8;

/** @param {unknown} value */
function tagText(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/**
 * An axis for a tag's values, and the place of each on it. Words stand in the order given.
 * @param {string} label
 * @param {string[]} values
 * @returns {[Axis, (value: string) => number]}
 */
function tagAxis(label, values) {
  const numbers = values.map((value) => (value.trim() ? Number(value) : NaN));
  if (!numbers.every(Number.isFinite)) {
    const stride = Math.ceil(values.length / MAX_NAMED_TICKS);
    const ticks = [-0.5, ...values.keys(), values.length - 0.5];
    return [{ label, ticks, write: (tick) => (tick % stride === 0 ? values[tick] : "") }, (value) => values.indexOf(value)];
  }
  const [low, high] = [Math.min(...numbers), Math.max(...numbers)];
  if (low <= 0 || high < LOG_SPAN * low) return [{ label, ticks: ticksBetween(low, high) }, Number];
  const [first, last] = [Math.floor(Math.log10(low)), Math.ceil(Math.log10(high))];
  const ticks = Array.from({ length: last - first + 1 }, (_, place) => first + place);
  const write = (/** @type {number} */ power) => (Math.abs(power) > 4 ? `1e${power}` : String(Number(`1e${power}`)));
  return [{ label: `${label} (log scale)`, ticks, write }, (value) => Math.log10(Number(value))];
}

/**
 * Rows that differ only in `tag` form a line, which is named by what sets it apart.
 * @param {Tagged[]} rows
 * @param {string} tag
 */
function seriesOf(rows, tag) {
  /** @type {(name: (row: Tagged) => unknown[]) => Map<string, Tagged[]>} */
  const grouped = (name) => {
    const series = new Map();
    for (const row of rows) {
      const key = name(row).filter(Boolean).join(" · ");
      series.set(key, [...(series.get(key) ?? []), row]);
    }
    return series;
  };
  const hasPrompts = rows.some((row) => row.prompt !== rows[0].prompt);
  /** @param {Tagged} row */
  const others = ({ tags = {}, prompt }) => [...Object.keys(tags).map((it) => it !== tag && `${it} ${tagText(tags[it])}`), hasPrompts && prompt];
  const byTags = grouped(others);
  const isOneFamily = [...byTags.values()].every((line) => new Set(line.map((row) => tagText(row.tags?.[tag]))).size === line.length);
  // Two matrices can have the same tags, and only their players' names tell them apart.
  return isOneFamily ? byTags : grouped((row) => [row.player.replaceAll(tagText(row.tags?.[tag]), "…"), ...others(row)]);
}

/**
 * @param {Tagged[]} rows
 * @param {string} tag
 * @param {string} measure
 * @param {number[]} ticks
 */
function tagPlot(rows, tag, measure, ticks) {
  /** @param {Tagged} row */
  const valueOf = (row) => tagText(row.tags?.[tag]);
  const values = [...new Set(rows.map(valueOf))];
  const series = [...seriesOf(rows, tag)];
  if (values.length < 2) return null;
  const [across, placeOf] = tagAxis(tag, values);
  const figure = plot(`${measure} against ${tag}`, across, { ticks }, (x, y) =>
    series.map(([, line], place) => {
      // Lines stand a little apart, so that one's intervals do not hide another's.
      const shift = (place - (series.length - 1) / 2) * Math.min(6, 24 / series.length);
      const points = line.map((row) => ({ row, cx: x(placeOf(valueOf(row))) + shift, cy: y(row.score ?? 0) })).sort((a, b) => a.cx - b.cx);
      return svg(
        `g.series-${place % SERIES_COLOURS}`,
        {},
        points.map(({ row: { interval }, cx }) => interval && svg("line.whisker", { x1: cx, x2: cx, y1: y(interval[0]), y2: y(interval[1]) })),
        svg("polyline.curve", { points: points.map(({ cx, cy }) => `${cx},${cy}`).join(" ") }),
        points.map(({ row, cx, cy }) => svg("circle.point", { cx, cy, r: 4.5 }, svg("title", {}, `${row.player}: ${fixed(row.score)} (${range(row.interval)})`))),
      );
    }),
  );
  const names = series.map(([name], place) => html(`span.series-${place % SERIES_COLOURS}`, {}, html("i.swatch"), name || "no other tag"));
  if (series.length > 1) figure.append(html("p.legend", {}, names));
  return figure;
}

/**
 * A plot for each tag in which the rows differ.
 * @param {Tagged[]} rows
 * @param {string} measure What their `score` is.
 * @param {number[]} ticks Its scale.
 */
export function tagPlots(rows, measure, ticks) {
  const scored = rows.filter((row) => row.score !== null);
  const tags = new Set(scored.flatMap((row) => Object.keys(row.tags ?? {})));
  const plots = [...tags].map((tag) => tagPlot(scored.filter((row) => Object.hasOwn(row.tags ?? {}, tag)), tag, measure, ticks));
  return plots.some(Boolean) && html("div.figures", {}, plots);
}
