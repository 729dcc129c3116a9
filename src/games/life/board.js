// Draws the frames of replay.rs: the generations, the population, and the place among random boards.

import { plot, ticksTo } from "../../report/page/assets/charts.js";
import { html, svg } from "../../report/page/assets/dom.js";
import { counted, fixed, whole } from "../../report/page/assets/format.js";

/** @import { Replay } from "../../report/page/assets/data.js" */

/** @typedef {{width: number, shares: number[]}} Histogram */
/** @typedef {{rows: number, cols: number, max_live: number, histogram: ?Histogram}} World */
/** @typedef {{pins: string, histogram: ?Histogram}} Pinned `pins` has a 0, 1 or ? for each cell. */
/** @typedef {{generations: string, populations: number[], score: ?number, repeat_from: ?number, percentile: ?number}} Frame */

/** Past this many cells a side, gaps and grid lines would blur the picture. */
const ROOMY = 48;

/**
 * An empty board, and a function that gives the path of some of its cells.
 * @param {World} world
 */
export function cellGrid({ rows, cols }) {
  const isRoomy = Math.max(rows, cols) <= ROOMY;
  const across = Array.from({ length: rows - 1 }, (_, row) => `M0 ${row + 1}H${cols}`);
  const down = Array.from({ length: cols - 1 }, (_, col) => `M${col + 1} 0V${rows}`);
  const lines = isRoomy && svg("path.lines", { d: [...across, ...down].join("") });
  const board = svg(`svg.board.life.${isRoomy ? "roomy" : ""}`, { viewBox: `0 0 ${cols} ${rows}`, role: "img" }, lines);
  const [gap, side] = isRoomy ? [0.2, 0.6] : [0, 1];
  /** @param {(cell: number) => boolean} isChosen */
  const pathOf = (isChosen) => {
    let path = "";
    for (let cell = 0; cell < rows * cols; cell++) {
      if (isChosen(cell)) path += `M${(cell % cols) + gap} ${Math.floor(cell / cols) + gap}h${side}v${side}h-${side}z`;
    }
    return path;
  };
  return { board, pathOf };
}

/**
 * @param {Frame} frame
 * @param {World} world
 * @returns {(step: number, cell: number) => boolean}
 */
export function aliveIn({ generations }, { rows, cols }) {
  const [bytes, length] = [atob(generations), Math.ceil((rows * cols) / 8)];
  return (step, cell) => Boolean(bytes.charCodeAt(step * length + (cell >> 3)) & (1 << (cell & 7)));
}

/** @param {Frame} frame */
function populationPlot({ populations, repeat_from: cycle }) {
  const last = populations.length - 1;
  const [dot, label] = [svg("circle.point", { r: 5 }), svg("text.callout")];
  /** @type {number[][]} */
  let points = [];
  const across = { ticks: ticksTo(Math.max(last, 5)), label: "Step" };
  const up = { ticks: ticksTo(Math.max(...populations, 4), 4) };
  const figure = plot("Live cells", across, up, (x, y) => {
    points = populations.map((count, step) => [x(step), y(count)]);
    const repeats = cycle !== null && cycle <= last && svg("line.yardstick", { x1: x(cycle), x2: x(cycle), y1: y(0), y2: 12 });
    return [
      svg("polygon.band", { points: [[x(0), y(0)], ...points, [x(last), y(0)]].join(" ") }),
      svg("polyline.curve", { points: points.join(" ") }),
      repeats,
      repeats && svg(`text.${x(cycle) > 220 ? "ends" : "starts"}`, { x: x(cycle), y: 8 }, "the cycle begins"),
      dot,
      label,
    ];
  }, 150);
  /** @param {number} step */
  const show = (step) => {
    dot.setAttribute("transform", `translate(${points[step]})`);
    label.setAttribute("transform", `translate(${points[step][0]} ${points[step][1] - 9})`);
    label.textContent = whole(populations[step]);
  };
  return { figure, show };
}

/**
 * @param {Histogram} histogram
 * @param {number} score
 * @param {number} percentile
 */
function distributionPlot({ width, shares }, score, percentile) {
  const across = { ticks: ticksTo(Math.max(score, width * shares.length)), label: "Score" };
  const up = { ticks: ticksTo(100 * Math.max(...shares), 3), write: (/** @type {number} */ share) => `${share}%` };
  return plot(`Among random boards: percentile ${fixed(percentile)}`, across, up, (x, y) => {
    const bars = shares.map((share, place) => {
      const size = { width: Math.max(x(width) - x(0) - 1, 0.5), height: y(0) - y(100 * share) };
      return svg("rect.chance", { x: x(place * width), y: y(100 * share), ...size });
    });
    const marker = svg("line.curve", { x1: x(score), x2: x(score), y1: y(0), y2: 12 });
    return [...bars, marker, svg(`text.callout.${x(score) > 220 ? "ends" : "starts"}`, { x: x(score), y: 8 }, `this board: ${whole(score)}`)];
  }, 150);
}

/**
 * @param {Replay} replay
 * @param {World} world
 */
export function lifeStage({ start, steps }, world) {
  /** @type {?Pinned} */
  const pinned = start;
  const { histogram } = pinned ?? world;
  /** @type {?Frame} */
  const frame = steps.at(-1)?.frame;
  const { board, pathOf } = cellGrid(world);
  board.setAttribute("aria-label", "An empty board");
  const pins = pinned && svg("path.pins", { d: pathOf((cell) => pinned.pins[cell] !== "?") });
  if (pins) board.append(pins);
  if (!frame) return { board, frames: 0, show() {} };
  const { populations, score, percentile } = frame;
  const [isAlive, frames, population] = [aliveIn(frame, world), populations.length - 1, populationPlot(frame)];
  const [died, alive] = [svg("path.died"), svg("path.alive")];
  board.append(died, alive, pins ?? "");
  const notes = html(
    "section.panel",
    {},
    population.figure,
    score !== null && frames < score && html("p.muted", {}, `The replay holds the first ${whole(frames)} of ${counted(score, "step")}.`),
    histogram && score !== null && percentile !== null && distributionPlot(histogram, score, percentile),
    pinned && html("p.muted", {}, "The cells that are outlined at step 0 are pinned. The random boards keep the same pins."),
  );
  /** @param {number} step */
  const show = (step) => {
    alive.setAttribute("d", pathOf((cell) => isAlive(step, cell)));
    died.setAttribute("d", pathOf((cell) => step > 0 && isAlive(step - 1, cell) && !isAlive(step, cell)));
    board.setAttribute("aria-label", `Step ${step}: ${counted(populations[step], "live cell")}`);
    pins?.setAttribute("visibility", step === 0 ? "visible" : "hidden");
    population.show(step);
  };
  return { board, notes, frames, show };
}
