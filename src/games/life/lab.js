// The lab: draw a board or ask a model for one. The server does all the scoring.

import { episodeLink, loadRun, loadTranscript, request } from "../../report/page/assets/data.js";
import { fill, html, svg } from "../../report/page/assets/dom.js";
import { settingsLine, whole } from "../../report/page/assets/format.js";
import { pageHeading } from "../../report/page/assets/leaderboard.js";
import { registerGame } from "../../report/page/assets/registry.js";
import { animation } from "../../report/page/assets/replay.js";
import { card, emptyState, notice } from "../../report/page/assets/widgets.js";
import { aliveIn, cellGrid, lifeStage } from "./board.js";

/** @import { Replay } from "../../report/page/assets/data.js" */
/** @import { Content } from "../../report/page/assets/dom.js" */
/** @import { World } from "./board.js" */

const ARROWS = new Map([
  ["ArrowLeft", [0, -1]],
  ["ArrowRight", [0, 1]],
  ["ArrowUp", [-1, 0]],
  ["ArrowDown", [1, 0]],
]);

/**
 * A board to draw on, with a pointer or with the arrow keys and the space bar.
 * @param {World} world
 */
function editor(world) {
  const { rows, cols, max_live: most } = world;
  const { board, pathOf } = cellGrid(world);
  const [alive, cursor] = [svg("path.alive"), svg("rect.cursor", { width: 1, height: 1 })];
  const status = html("p.muted", { role: "status" });
  let cells = Array.from({ length: rows * cols }, () => false);
  let [row, col, ink] = [0, 0, true];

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
    if (event.buttons !== 1) return;
    const toCells = /** @type {SVGSVGElement} */ (board).getScreenCTM()?.inverse();
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toCells);
    moveTo(Math.floor(y), Math.floor(x));
    if (event.type === "pointerdown") ink = !cells[row * cols + col];
    cells[row * cols + col] = ink;
    draw();
  }
  /** @param {KeyboardEvent} event */
  function keydown(event) {
    const arrow = ARROWS.get(event.key);
    if (arrow) moveTo(row + arrow[0], col + arrow[1]);
    else if (event.key === " " || event.key === "Enter") cells[row * cols + col] = !cells[row * cols + col];
    else return;
    event.preventDefault();
    draw();
  }
  board.append(alive, cursor);
  draw();
  const label = "The board to draw on. Arrow keys move, and the space bar switches a cell.";
  const attributes = { tabindex: 0, role: "application", "aria-label": label, pointerdown: paint, pointermove: paint, keydown };
  return {
    elements: [html("div.editor", attributes, board), status],
    text: () => Array.from({ length: rows }, (_, top) => cells.slice(top * cols, (top + 1) * cols).map(Number).join("")).join("/"),
    /** @param {(cell: number) => boolean} isAlive */
    set(isAlive) {
      cells = cells.map((_, cell) => isAlive(cell));
      draw();
    },
  };
}

/** @param {World} world */
function randomCells({ rows, cols, max_live: most }) {
  const chosen = new Set(Array.from({ length: most }, () => Math.floor(Math.random() * rows * cols)));
  return (/** @type {number} */ cell) => chosen.has(cell);
}

/**
 * @param {Replay} replay
 * @param {World} world
 * @param {Content} [source]
 */
function scoredView(replay, world, source) {
  const stage = lifeStage(replay, world);
  const { label, story } = replay.steps[0];
  const caption = html("p.caption", {}, source && html("small", {}, source), label ? html("b", {}, `${label} ${story}`) : "The model gave no playable board.");
  return [caption, label && html("div.replay", {}, html("div.stage", {}, stage.board, animation(stage).element), stage.notes)];
}

async function lab() {
  /** @type {{settings: Record<string, unknown>, backdrop: World, models: ?string[]}} */
  const { settings, backdrop: world, models } = await request("lab");
  const drawing = editor(world);
  const result = html("div.side", {}, emptyState("Draw a board and score it. It scores the steps until a state repeats."));
  const choice = /** @type {HTMLSelectElement} */ (html("select", { id: "lab-model" }, models?.map((value) => html("option", { value }, value))));

  /** @type {(text: string, work: () => Promise<Content>) => HTMLElement} */
  const action = (text, work) => {
    let isBusy = false;
    const click = async () => {
      if (isBusy) return;
      isBusy = true;
      button.setAttribute("aria-disabled", "true");
      fill(result, await work().catch((error) => notice(error.message)));
      button.removeAttribute("aria-disabled");
      isBusy = false;
    };
    const button = html("button.button.primary", { type: "button", click }, text);
    return button;
  };
  const score = async () => scoredView(await request("lab/score", { board: drawing.text() }), world);
  const ask = async () => {
    const model = choice.value;
    fill(result, emptyState(`Waiting for ${model}. Its reply is saved even if you leave this page.`));
    const run = await loadRun((await request("lab/ask", { model })).run);
    const entry = run?.entries[0];
    const replay = run && entry && (await loadTranscript(run, entry))?.replay;
    if (!replay) throw new Error(run?.notices.join("\n") || "The model did not answer.");
    const { frame } = replay.steps[0];
    if (frame) drawing.set(aliveIn(frame, world).bind(null, 0));
    return scoredView(replay, world, [`From ${model} · `, html("a", { href: episodeLink(run, entry) }, "The saved run and its transcript")]);
  };
  /** @type {(text: string, cells: () => (cell: number) => boolean) => HTMLElement} */
  const preset = (text, cells) => html("button.button", { type: "button", click: () => drawing.set(cells()) }, text);
  const buttons = html("div.actions", {}, action("Score it", score), preset("Random", () => randomCells(world)), preset("Clear", () => () => false));
  const asking = models
    ? html("div.asking", {}, html("div.field", {}, html("label", { for: "lab-model" }, "Model"), choice), action("Ask for a board", ask))
    : notice("Others can reach this server, so it calls no model. Start it with --allow-model-calls to allow that.");
  const tools = [card("Draw a board", null, drawing.elements, buttons), card("Or ask a model", models && "It is a paid request, and is saved as a run.", asking)];
  return html("div.side", {}, pageHeading("Life lab", settingsLine(settings)), html("div.lab", {}, html("div.side", {}, tools), result));
}

registerGame("life", { stage: lifeStage, lab });
