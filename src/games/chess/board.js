// Draws the frames of replay.rs: the board, the arrows, and the engine's lines.

import { fill, html, svg } from "../../report/page/assets/dom.js";
import { registerGame } from "../../report/page/assets/registry.js";
import { badge, linkedSwitches, table } from "../../report/page/assets/widgets.js";

/** @import { Replay } from "../../report/page/assets/data.js" */

/** @typedef {{move: string, score: string, moves: string[]}} Line */
/**
 * The position after a turn. `best`, `lines` and `loss` are about the position before it.
 * Only the first frame of one of the `mates` has `mate`, which is its solution.
 * @typedef {{fen: string, check: ?string, move?: ?string, best?: {move: string, san: string}[], lines?: Line[], loss?: string, mate?: string}} Frame
 */
/** @typedef {Record<string, {outlines: string[], lines: string}>} Shapes The pieces of picture.rs, by their small letters. */
/** @typedef {(square: string) => number[]} Corner */

const FILES = "abcdefgh";
const MAX_LINE_MOVES = 10;

/** @type {[string, string][]} */
const MODES = [
  ["played", "Move played"],
  ["best", "Engine's move"],
  ["both", "Compare both"],
  ["after", "After"],
];

/**
 * @param {Corner} corner
 * @param {string} square
 * @param {string} kind
 */
function patch(corner, square, kind) {
  const [x, y] = corner(square);
  return svg(`rect.${kind}`, { x, y, width: 100, height: 100 });
}

/** @param {Corner} corner */
function squares(corner) {
  return [...FILES].flatMap((file, column) =>
    [1, 2, 3, 4, 5, 6, 7, 8].flatMap((rank) => {
      const [x, y] = corner(file + rank);
      const shade = (column + rank) % 2 ? "dark" : "light";
      return [
        patch(corner, file + rank, shade),
        x === 0 && svg("text", { x: 4, y: y + 19 }, rank),
        y === 700 && svg("text", { x: x + 85, y: 794 }, file),
      ];
    }),
  );
}

/**
 * @param {Shapes} shapes
 * @param {Corner} corner
 * @param {string} fen
 */
function pieces(shapes, corner, fen) {
  /** @type {(letter: string, at: number[]) => Element} */
  const piece = (letter, at) => {
    const { outlines, lines } = shapes[letter.toLowerCase()];
    const parts = [...outlines.map((d) => svg("path", { d })), svg("path.detail", { d: lines })];
    return svg(`g.piece.${letter in shapes ? "black" : "white"}`, { transform: `translate(${at.join(" ")})` }, parts);
  };
  const ranks = fen.split(" ")[0].replace(/\d/g, (count) => ".".repeat(Number(count))).split("/");
  return ranks.flatMap((rank, row) => [...rank].map((letter, column) => letter !== "." && piece(letter, corner(FILES[column] + (8 - row)))));
}

/**
 * @param {Corner} corner
 * @param {string} move In UCI.
 * @param {string} kind
 * @param {number} girth Half the width of its shaft.
 */
function arrow(corner, move, kind, girth) {
  const [[x, y], [toX, toY]] = [corner(move.slice(0, 2)), corner(move.slice(2, 4))];
  const tip = Math.hypot(toX - x, toY - y) - 16 + girth;
  const [neck, barb] = [tip - 22 - girth * 1.4, girth + 14];
  const angle = (Math.atan2(toY - y, toX - x) * 180) / Math.PI;
  const d = `M24 ${-girth}H${neck}V${-barb}L${tip} 0 ${neck} ${barb}V${girth}H24z`;
  return svg(`path.arrow.${kind}`, { d, transform: `translate(${x + 50} ${y + 50}) rotate(${angle})` });
}

/** @param {Frame} frame */
function findings({ lines, best = [], move, loss }) {
  /** @param {Line} line */
  const first = (line) => [
    html("b", {}, line.moves[0]),
    " ",
    line.move === best[0]?.move && badge("passed", "Best"),
    line.move === move && badge("played"),
  ];
  if (!lines) return [];
  return [
    html("header", {}, html("h2", {}, "The engine's lines"), loss && html("span.fact.muted", {}, "Loss ", html("b", {}, loss))),
    table(lines, [
      { heading: "Move", kind: "first-move", cell: first },
      { heading: "For the mover", kind: "figure", cell: (line) => line.score },
      { heading: "Then", kind: "muted", cell: (line) => line.moves.slice(1, MAX_LINE_MOVES).join(" ") },
    ]),
  ];
}

/** @param {Frame} frame */
function solution({ mate }) {
  return mate ? [html("header", {}, html("h2", {}, "One solution")), html("p", {}, mate)] : [];
}

/**
 * @param {string} kind
 * @param {string} meaning
 */
function arrowKey(kind, meaning) {
  const sample = svg(`path.arrow.${kind}`, { d: "M4 36h44V14l48 36-48 36V64H4z" });
  return html("span", {}, svg("svg.chess", { viewBox: "0 0 100 100", "aria-hidden": true }, sample), meaning);
}

/**
 * @param {Replay} replay
 * @param {Shapes} shapes
 * @param {{color: ?string, isMatch: boolean}} seat
 */
function stage({ start, steps }, shapes, { color, isMatch }) {
  /** @type {Frame[]} */
  const frames = [start, ...steps.map((step) => step.frame)];
  /** @type {Corner} */
  const corner = (square) => {
    const place = [FILES.indexOf(square[0]), 8 - Number(square[1])];
    return place.map((index) => 100 * (color === "black" ? 7 - index : index));
  };
  const [layer, notes] = [svg("g"), html("section.panel")];
  const board = svg("svg.board.chess", { viewBox: "0 0 800 800", role: "img" }, squares(corner), layer);
  let [mode, current] = [isMatch ? "after" : "both", 0];

  /** @param {number} step */
  function show(step) {
    current = step;
    const { move, best = [] } = frames[step];
    const hasArrows = mode !== "after" && best.length > 0;
    const { fen, check, move: last } = frames[hasArrows ? step - 1 : step];
    fill(
      layer,
      last && [patch(corner, last.slice(0, 2), "moved"), patch(corner, last.slice(2, 4), "moved")],
      check && patch(corner, check, "checked"),
      pieces(shapes, corner, fen),
      hasArrows && mode !== "played" && best.map((it) => arrow(corner, it.move, "best", 13)),
      hasArrows && mode !== "best" && move && arrow(corner, move, "played", mode === "both" ? 6 : 11),
    );
    board.setAttribute("aria-label", fen);
    fill(notes, solution(frames[0]), findings(frames[step]));
  }
  const modes = linkedSwitches("arrows", "Arrows", MODES, mode, (chosen) => {
    mode = chosen;
    show(current);
  });
  const legend = html("p.legend", {}, arrowKey("played", "Played"), arrowKey("best", "Engine or answer key"));
  const isJudged = frames.some((frame) => frame.best);
  return { board, notes, show, tools: isJudged ? html("div.titled", {}, modes, legend) : undefined };
}

registerGame("chess", { stage });
