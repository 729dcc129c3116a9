// The puzzles of an adaptive task: the share solved at each level, with the fitted curve.

import { plot, ticksBetween } from "./charts.js";
import { html, svg } from "./dom.js";
import { fixed, NONE } from "./format.js";
import { SERIES_COLOURS } from "./tags.js";
import { folded, rowName, table, who } from "./widgets.js";

/** @import { Axis, Scale } from "./charts.js" */
/** @import { Level, Row, Task } from "./data.js" */

/** @param {Level} level */
function difficultyOf({ depth, rating }) {
  return depth ?? rating ?? 0;
}

/**
 * @param {Level[]} levels
 * @returns {Axis}
 */
function levelAxis(levels) {
  const [easiest, hardest] = [levels[0], levels[levels.length - 1]].map(difficultyOf);
  if (levels[0].depth === undefined) return { ticks: ticksBetween(easiest, hardest, 6), label: "Puzzle rating" };
  const ticks = [easiest - 0.5, ...levels.map(difficultyOf), hardest + 0.5];
  return { ticks, label: "Depth, in the player's moves", write: (tick) => (Number.isInteger(tick) ? String(tick) : "") };
}

/**
 * A row's curve, and a dot for each level that it has met. A dot's area grows with its puzzles.
 * @param {Row} row
 * @param {Level[]} levels
 * @param {Scale} x
 * @param {Scale} y
 */
function rowMarks(row, levels, x, y) {
  const results = row.levels ?? [];
  const total = results.reduce((sum, result) => sum + result.puzzles, 0);
  const dots = levels.map((level) => {
    const result = results.find((it) => it.level === level.name);
    if (!result) return null;
    const title = svg("title", {}, `${rowName(row)}, ${level.name}: ${result.solved} of ${result.puzzles} solved`);
    const r = 2.5 + 6 * Math.sqrt(result.puzzles / total);
    return svg("circle.point", { cx: x(difficultyOf(level)), cy: y((100 * result.solved) / result.puzzles), r }, title);
  });
  const points = (row.curve ?? []).map(([difficulty, share]) => `${x(difficulty)},${y(100 * share)}`);
  return [svg("polyline.curve", { points: points.join(" ") }), ...dots];
}

/**
 * @param {Row[]} rows
 * @param {Level[]} levels
 */
function curvesPlot(rows, levels) {
  const across = levelAxis(levels);
  const up = { ticks: [0, 25, 50, 75, 100], write: (/** @type {number} */ tick) => `${tick}%` };
  const figure = plot("Share solved, with the fitted curve", across, up, (x, y) => [
    svg("line.yardstick", { x1: x(across.ticks[0]), x2: x(across.ticks[across.ticks.length - 1]), y1: y(50), y2: y(50) }),
    ...rows.map((row, place) => svg(`g.series-${place % SERIES_COLOURS}`, {}, rowMarks(row, levels, x, y))),
  ]);
  const names = rows.map((row, place) => html(`span.series-${place % SERIES_COLOURS}`, {}, html("i.swatch"), rowName(row)));
  figure.append(html("p.legend", {}, names, html("span", {}, "A larger dot has more puzzles.")));
  return figure;
}

/**
 * @param {Row} row
 * @param {Level} level
 */
function levelCell(row, level) {
  const result = row.levels?.find((it) => it.level === level.name);
  if (!result) return html("span.cell.muted", {}, NONE);
  const solved = html("b", {}, `${result.solved} of ${result.puzzles}`);
  return html("span.cell.heat", { "--heat": result.solved / result.puzzles }, solved, html("small", {}, `fitted ${fixed(100 * result.fitted, 0)}%`));
}

/**
 * Nothing is drawn for a task that has no levels.
 * @param {Task} task
 * @param {Row[]} rows
 */
export function levelsFigure({ levels = [] }, rows) {
  const played = rows.filter((row) => row.levels?.length);
  if (played.length === 0) return null;
  const models = played.filter((row) => !row.control);
  const met = levels.filter((level) => played.some((row) => row.levels?.some((it) => it.level === level.name)));
  const columns = met.map((level) => ({ heading: level.name, kind: "figure", cell: (/** @type {Row} */ row) => levelCell(row, level) }));
  return [
    html("div.figures", {}, curvesPlot(models.length > 0 ? models : played, levels)),
    folded("Solved at each level", table(played, [{ heading: "Player", cell: (row) => who(row) }, ...columns], "grid.cross")),
  ];
}
