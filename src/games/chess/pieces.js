// The pieces, as shapes in a square of 100 by 100.

import { svg } from "../../report/page/assets/dom.js";

const BASE = "M25 88h50v-6a5 5 0 0 0-5-5H30a5 5 0 0 0-5 5z";

/**
 * By the letter of a FEN: filled outlines from the back to the front, balls as `[x, y, radius]`,
 * and lines in the contrasting colour.
 * @type {Record<string, {outlines: string[], balls?: number[][], lines?: string}>}
 */
const SHAPES = {
  p: {
    outlines: ["M34 77c7-6 10-13 10-23h12c0 10 3 17 10 23z", "M39 47h22a3.5 3.5 0 0 1 0 7H39a3.5 3.5 0 0 1 0-7z"],
    balls: [[50, 35, 12]],
  },
  r: {
    outlines: ["M32 77l4-37h28l4 37z", "M28 17h10v8h7v-8h10v8h7v-8h10v16l-8 7H36l-8-7z"],
    lines: "M38 40h24",
  },
  n: {
    outlines: ["M31 77c0-12 10-17 17-29-5 2-9 3-13 7-3 3-7 4-10 1l-4-4c-2-2-2-5 0-8l13-17 4-4 1-11 9 8c20 1 28 22 23 57z"],
    lines: "M39 33l-1 1M54 29c8 6 11 20 10 38",
  },
  b: {
    outlines: [
      "M34 77c6-3 8-8 8-13h16c0 5 2 10 8 13z",
      "M50 20c11 8 17 16 17 25 0 6-4 10-8 12H41c-4-2-8-6-8-12 0-9 6-17 17-25z",
      "M38 57h24a3.5 3.5 0 0 1 0 7H38a3.5 3.5 0 0 1 0-7z",
    ],
    balls: [[50, 15, 5]],
    lines: "M56 33l-7 12",
  },
  q: {
    outlines: ["M32 77l-3-13-12-32 18 19-2-28 12 25 5-30 5 30 12-25-2 28 18-19-12 32-3 13z"],
    balls: [[16, 29, 5], [32, 20, 5], [50, 15, 5], [68, 20, 5], [84, 29, 5]],
    lines: "M35 66c10-3 20-3 30 0",
  },
  k: {
    outlines: [
      "M47.5 7h5v6h6v5h-6v10h-5V18h-6v-5h6z",
      "M50 27c12 0 11 13 0 29-11-16-12-29 0-29z",
      "M32 77l-1-11C13 55 16 37 30 37c9 0 16 7 20 16 4-9 11-16 20-16 14 0 17 18-1 29l-1 11z",
    ],
    lines: "M50 54v9M36 67c9-3 19-3 28 0",
  },
};

/**
 * @param {string} letter As in a FEN: a capital is White's.
 * @param {number[]} corner The top left of its square.
 */
export function piece(letter, corner) {
  const { outlines, balls = [], lines = "" } = SHAPES[letter.toLowerCase()];
  return svg(
    `g.piece.${letter in SHAPES ? "black" : "white"}`,
    { transform: `translate(${corner.join(" ")})` },
    [...outlines, BASE].map((d) => svg("path", { d })),
    balls.map(([cx, cy, r]) => svg("circle", { cx, cy, r })),
    svg("path.detail", { d: `${lines}M35 77h30` }),
  );
}
