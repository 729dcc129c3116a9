// Draws the frames of replay.rs: stones with their numbers, the winning line and the judge's marks.

import { fill, html, svg } from "../../report/page/assets/dom.js";
import { registerGame } from "../../report/page/assets/registry.js";
import { linkedSwitches } from "../../report/page/assets/widgets.js";

/** @import { Replay } from "../../report/page/assets/data.js" */

/** @typedef {number[]} Place The column from the left and the row from the top, from 0. */
/** @typedef {{color: string, stone: ?Place, marks: Record<string, Place[]>, better: ?Place, suggested: ?Place, turning_point: boolean}} Frame */
/** @typedef {{columns: string[], rows: number[]}} Edges */

/** Chromium rounds `dominant-baseline` away at a font size below one unit. */
const CENTRED = "0.35em";

const SYMBOLS = {
  threat: { path: "M0 -.2 .2 0 0 .2 -.2 0z", meaning: "Threatened point" },
  danger: { path: "M-.2 -.2 .2 .2M.2 -.2 -.2 .2", meaning: "Where it is lost" },
  better: { path: "M-.38 -.38h.76v.76h-.76z", meaning: "Right move" },
  suggested: { path: "M0 -.36 .36 .3H-.36z", meaning: "Master's move (an estimate)" },
};

/** @type {Record<string, keyof typeof SYMBOLS | undefined>} */
const SYMBOL_OF_MARK = {
  four: "threat",
  three: "threat",
  missed_five: "better",
  missed_win: "threat",
  missed_block: "danger",
  allowed_win: "danger",
  lost: "danger",
};

/**
 * @param {keyof typeof SYMBOLS} name
 * @param {Place} place
 */
function symbol(name, [x, y]) {
  return svg(`path.symbol.${name}`, { d: SYMBOLS[name].path, transform: `translate(${x} ${y})` });
}

/** @param {Edges} edges */
function emptyBoard({ columns, rows }) {
  const last = rows.length - 1;
  const stars = last >= 12 && last % 2 === 0 ? [3, last / 2, last - 3] : [];
  return [
    [svg("path.lines", { d: rows.map((_, place) => `M0 ${place}H${last}M${place} 0V${last}`).join("") })],
    stars.flatMap((cx) => stars.map((cy) => svg("circle.star", { cx, cy, r: 0.09 }))),
    columns.map((name, x) => svg("text.edge", { x, y: -0.85, dy: CENTRED }, name)),
    rows.map((name, y) => svg("text.edge", { x: -0.9, y, dy: CENTRED }, name)),
  ];
}

/**
 * @param {Frame} frame
 * @param {number} place
 */
function stone({ color, stone: at }, place) {
  if (!at) return null;
  const parts = [svg("circle", { r: 0.46 }), svg("text", { dy: CENTRED }, place + 1)];
  return svg(`g.stone.${color}`, { transform: `translate(${at.join(" ")})` }, parts);
}

/** @param {Frame} frame */
function marksOf({ stone: at, marks, better, suggested }) {
  const symbols = Object.entries(marks).flatMap(([mark, places]) => {
    const name = SYMBOL_OF_MARK[mark];
    const free = places.filter((place) => String(place) !== String(better));
    return name ? free.map((place) => symbol(name, place)) : [];
  });
  const advice = better ? symbol("better", better) : suggested && symbol("suggested", suggested);
  return [at && svg("circle.latest", { cx: at[0], cy: at[1], r: 0.55 }), ...symbols, advice];
}

/** @param {Frame[]} frames */
function turningPoint(frames) {
  const move = frames.findIndex((frame) => frame.turning_point) + 1;
  if (move === 0) return null;
  return [html("h2", {}, "The turning point"), html("p", {}, `Move ${move}. This is an estimate by master's search, not a proof.`)];
}

/**
 * @param {Replay} replay
 * @param {Edges} edges
 */
function stage({ start, steps }, edges) {
  /** @type {Frame[]} */
  const frames = steps.map((step) => step.frame);
  const [winning, stones, marks] = [svg("g"), svg("g"), svg("g")];
  const side = edges.rows.length + 1.2;
  const board = svg("svg.board.gomoku", { viewBox: `-1.45 -1.45 ${side} ${side}`, role: "img" }, emptyBoard(edges), winning, stones, marks);
  const drawn = frames.map(stone);
  const numbers = linkedSwitches("numbers", "Move numbers", [["on", "Move numbers"], ["off", "Plain stones"]], "on", (chosen) => {
    board.classList.toggle("plain", chosen === "off");
  });
  const legend = /** @type {(keyof typeof SYMBOLS)[]} */ (Object.keys(SYMBOLS)).map((name) => {
    return html("span", {}, svg("svg.gomoku", { viewBox: "-.55 -.55 1.1 1.1", "aria-hidden": true }, symbol(name, [0, 0])), SYMBOLS[name].meaning);
  });
  return {
    board,
    tools: html("div.titled", {}, numbers, html("p.legend", {}, legend)),
    notes: html("section.panel", {}, start ? [html("h2", {}, "The puzzle"), html("p", {}, start)] : turningPoint(frames)),
    /** @param {number} step */
    show(step) {
      const frame = frames[step - 1];
      const five = frame?.marks.five?.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]);
      fill(winning, five && svg("polyline.five", { points: five.join(" ") }));
      fill(stones, drawn.slice(0, step));
      fill(marks, frame && marksOf(frame));
      board.setAttribute("aria-label", `The board after move ${step}`);
    },
  };
}

registerGame("gomoku", { stage });
