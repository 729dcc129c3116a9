// The lab's board, on which a person draws.

import { fill, html, svg } from "../../report/page/assets/dom.js";
import { whole } from "../../report/page/assets/format.js";
import { recall } from "../../report/page/assets/route.js";
import { cellGrid } from "./board.js";

/** @import { World } from "./board.js" */

const ARROWS = new Map([
  ["ArrowLeft", [0, -1]],
  ["ArrowRight", [0, 1]],
  ["ArrowUp", [-1, 0]],
  ["ArrowDown", [1, 0]],
]);

/**
 * A drawing for the address: a hexadecimal digit for every four cells, and a dot between rows.
 * Dead cells at the ends are left out, so it fits a board of any size.
 * @param {(cell: number) => boolean} isAlive
 * @param {World} world
 */
export function packDrawing(isAlive, world) {
  const digits = linesOf(isAlive, world).map((line) => line.replace(/.{1,4}/g, (cells) => parseInt(cells.padEnd(4, "0"), 2).toString(16)));
  return digits.map((line) => line.replace(/0+$/, "")).join(".").replace(/\.+$/, "");
}

/**
 * A 0 or 1 for each cell of each row.
 * @param {(cell: number) => boolean} isAlive
 * @param {World} world
 */
function linesOf(isAlive, { rows, cols }) {
  return Array.from({ length: rows }, (_, row) => Array.from({ length: cols }, (_, col) => Number(isAlive(row * cols + col))).join(""));
}

/**
 * @param {string} packed
 * @param {World} world
 */
function unpackDrawing(packed, { rows, cols }) {
  const lines = packed.split(".");
  return Array.from({ length: rows * cols }, (_, cell) => {
    const [row, col] = [Math.floor(cell / cols), cell % cols];
    return Boolean(parseInt(lines[row]?.[col >> 2] ?? "0", 16) & (8 >> (col & 3)));
  });
}

/**
 * A board to draw on, with a pointer or with the arrow keys and the space bar. It begins as the
 * address's `board`.
 * @param {World} world
 * @param {(board: string) => void} onChange Gets the new `board` after each stroke.
 */
export function editor(world, onChange) {
  const { rows, cols, max_live: most } = world;
  const { board, pathOf } = cellGrid(world);
  const [alive, cursor] = [svg("path.alive"), svg("rect.cursor", { width: 1, height: 1 })];
  const status = html("p.muted", { role: "status" });
  let cells = unpackDrawing(recall("board") ?? "", world);
  let [row, col, ink] = [0, 0, true];
  const changed = () => onChange(packDrawing((cell) => cells[cell], world));

  function draw() {
    alive.setAttribute("d", pathOf((cell) => cells[cell]));
    cursor.setAttribute("transform", `translate(${col} ${row})`);
    const here = `Row ${row + 1}, column ${col + 1} is ${cells[row * cols + col] ? "alive" : "dead"}.`;
    fill(status, `${whole(cells.filter(Boolean).length)} of at most ${whole(most)} live cells. ${here}`);
  }
  /** @type {(toRow: number, toCol: number) => void} */
  const moveTo = (toRow, toCol) => {
    [row, col] = [Math.max(0, Math.min(rows - 1, toRow)), Math.max(0, Math.min(cols - 1, toCol))];
  };
  /** @param {PointerEvent} event */
  function paint(event) {
    if (event.type === "pointerdown" && event.buttons === 1) surface.setPointerCapture(event.pointerId);
    if (!surface.hasPointerCapture(event.pointerId)) return;
    const toCells = /** @type {SVGSVGElement} */ (board).getScreenCTM()?.inverse();
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toCells);
    if (x < 0 || y < 0 || x >= cols || y >= rows) return;
    moveTo(Math.floor(y), Math.floor(x));
    if (event.type === "pointerdown") ink = !cells[row * cols + col];
    cells[row * cols + col] = ink;
    draw();
  }
  /** @param {KeyboardEvent} event */
  function keydown(event) {
    const arrow = ARROWS.get(event.key);
    if (event.altKey || event.metaKey || !(arrow || event.key === " " || event.key === "Enter")) return;
    event.preventDefault();
    if (arrow) moveTo(row + arrow[0], col + arrow[1]);
    else cells[row * cols + col] = !cells[row * cols + col];
    draw();
    if (!arrow) changed();
  }
  board.append(alive, cursor);
  draw();
  const label = "The board to draw on. Arrow keys move, and the space bar switches a cell.";
  const listeners = { pointerdown: paint, pointermove: paint, pointerup: changed, pointercancel: changed, keydown };
  const surface = html("div.editor", { tabindex: 0, role: "application", "aria-label": label, ...listeners }, board);
  return {
    elements: [surface, status],
    text: () => linesOf((cell) => cells[cell], world).join("/"),
    /** @param {(cell: number) => boolean} isAlive */
    set(isAlive) {
      cells = cells.map((_, cell) => isAlive(cell));
      draw();
      changed();
    },
  };
}
