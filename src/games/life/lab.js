// The lab: draw a board or ask a model for one. The server does all the scoring.
// The address holds the changed settings, the drawing as `board`, whether it is `scored`, and a model's run as `trial`.

import { episodeLink, loadRun, loadTranscript, request } from "../../report/page/assets/data.js";
import { fill, html } from "../../report/page/assets/dom.js";
import { settingsLine } from "../../report/page/assets/format.js";
import { pageHeading } from "../../report/page/assets/leaderboard.js";
import { historyEntry } from "../../report/page/assets/memory.js";
import { registerGame } from "../../report/page/assets/registry.js";
import { animation } from "../../report/page/assets/replay.js";
import { link, recall, remember } from "../../report/page/assets/route.js";
import { card, emptyState, notice, selectField } from "../../report/page/assets/widgets.js";
import { aliveIn, lifeStage } from "./board.js";
import { editor, packDrawing } from "./editor.js";

/** @import { Replay } from "../../report/page/assets/data.js" */
/** @import { Content } from "../../report/page/assets/dom.js" */
/** @import { Parameters, Route } from "../../report/page/assets/route.js" */
/** @import { World } from "./board.js" */

/** @typedef {Record<string, string | number>} Settings */
/** @typedef {{settings: Settings, backdrop: World, models: ?string[]}} Described */

const SETTING_LABELS = {
  rows: "Rows",
  cols: "Columns",
  rule: "Rule",
  topology: "Edges",
  max_steps: "Step limit",
  max_live_fraction: "Share alive, at most",
};
const TOPOLOGIES = ["toroidal", "bounded"];

/**
 * The request for a model's board, until a page of the lab has shown what came of it. It outlasts
 * the page on which it was made.
 * @type {?{model: string, trial: Promise<string | Error>}}
 */
let asking = null;

/**
 * Those of the chosen settings that are not the server's. The server checks them.
 * @param {Record<string, unknown>} chosen
 * @param {Settings} usual
 * @returns {Settings}
 */
function changedSettings(chosen, usual) {
  /** @type {(text: string, like: unknown) => string | number} */
  const typed = (text, like) => (typeof like === "number" && Number.isFinite(Number(text)) ? Number(text) : text);
  const given = Object.keys(usual).filter((name) => chosen[name] !== undefined);
  const values = given.map((name) => [name, typed(String(chosen[name]), usual[name])]);
  return Object.fromEntries(values.filter(([name, value]) => value !== usual[name]));
}

/**
 * @param {Settings} usual
 * @param {Settings} changes
 */
function settingsForm(usual, changes) {
  const fields = Object.entries(SETTING_LABELS).map(([name, label]) => {
    const [id, value] = [`lab-${name}`, changes[name] ?? usual[name]];
    const control =
      name === "topology"
        ? html("select", { id, name }, TOPOLOGIES.map((it) => html("option", { selected: it === value }, it)))
        : html("input", { id, name, value, type: typeof usual[name] === "number" ? "number" : "text", step: "any", required: true });
    return html("div.field", {}, html("label", { for: id }, label), control);
  });
  const element = /** @type {HTMLFormElement} */ (html("form.settings", {}, fields, html("button.button", { id: "lab-apply" }, "Apply")));
  const chosen = () => changedSettings(Object.fromEntries(new FormData(element)), usual);
  /** @param {Parameters} [more] */
  const apply = (more) => {
    location.hash = link("lab", { ...chosen(), board: recall("board"), ...more });
  };
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    apply();
  });
  return { element, usual, chosen, apply, isApplied: () => JSON.stringify(chosen()) === JSON.stringify(changes) };
}

/** @typedef {ReturnType<typeof settingsForm>} SettingsForm */

/** @param {World} world */
function randomCells({ rows, cols, max_live: most }) {
  const chosen = new Set(Array.from({ length: most }, () => Math.floor(Math.random() * rows * cols)));
  return (/** @type {number} */ cell) => chosen.has(cell);
}

/**
 * @param {Replay} replay
 * @param {World} world
 * @param {string} stepName The parameter of the address that keeps the step.
 * @param {Content} [source]
 */
function scoredView(replay, world, stepName, source) {
  const stage = lifeStage(replay, world);
  const { label, story } = replay.steps[0];
  const caption = html("p.caption", {}, source, label ? html("b", {}, `${label} ${story}`) : "The model gave no playable board.");
  return [caption, label && html("div.replay", {}, html("div.stage", {}, stage.board, animation(stage, stepName).element), stage.notes)];
}

/**
 * The board that a model gave, under the settings of the run in which it was saved.
 * @param {string} key
 * @param {Settings} usual
 */
async function trialView(key, usual) {
  const run = await loadRun(key);
  const entry = run?.entries[0];
  const replay = run && entry && (await loadTranscript(run, entry))?.replay;
  if (!replay) throw new Error(run?.notices.join("\n") || "The model did not answer.");
  const [{ backdrop: world, settings }, { frame }] = [run.tasks[0], replay.steps[0]];
  const board = frame && packDrawing(aliveIn(frame, world).bind(null, 0), world);
  const edit = frame && html("a", { href: link("lab", { ...changedSettings(settings, usual), board }) }, "Edit this board");
  const source = [
    html("small", {}, `From ${run.rows[0].player} · `, html("a", { href: episodeLink(run, entry) }, "The saved run and its transcript"), edit && [" · ", edit]),
    html("small", {}, settingsLine(settings)),
  ];
  return scoredView(replay, world, "trial_step", source);
}

/** @param {Error} error */
function failure(error) {
  return notice(error.message);
}

/**
 * On a narrow screen a result stands below the tools.
 * @param {Element} result
 */
function reveal(result) {
  result.firstElementChild?.scrollIntoView({ block: "nearest" });
}

/**
 * The drawing with its tools, and its score for as long as the drawing and the form stay as they were.
 * @param {World} world
 * @param {SettingsForm} form
 */
async function drawingPart(world, form) {
  const result = html("div.side");
  // Each change makes a score that is still on its way stale.
  let changes = 0;
  const showHint = () => fill(result, html("p.empty.hint", {}, "Draw a board and score it. It scores the steps until a state repeats."));
  const dropScore = () => {
    changes += 1;
    remember({ scored: null, step: null });
    showHint();
  };
  const drawing = editor(world, (board) => {
    remember({ board });
    dropScore();
  });
  const showScore = async () => {
    const before = changes;
    const view = await request("lab/score", { board: drawing.text(), settings: form.chosen() }).then((replay) => scoredView(replay, world, "step"), failure);
    if (changes === before) fill(result, view);
  };
  const score = async () => {
    if (!form.element.reportValidity()) return;
    if (!form.isApplied()) return form.apply({ scored: 1 });
    remember({ scored: 1, step: null });
    await showScore();
    reveal(result);
  };
  form.element.addEventListener("input", dropScore);
  showHint();
  if (recall("scored")) await showScore();

  /** @type {(text: string, cells: () => (cell: number) => boolean) => HTMLElement} */
  const preset = (text, cells) => html("button.button", { type: "button", click: () => drawing.set(cells()) }, text);
  const scoring = html("button.button.primary", { type: "button", click: score }, "Score it");
  const buttons = html("div.actions", {}, scoring, preset("Random", () => randomCells(world)), preset("Clear", () => () => false));
  return { tools: card("Draw a board", null, drawing.elements, buttons), result };
}

/**
 * The form that asks a model, and the model's board. A model is paid for, so none is chosen until the reader chooses.
 * @param {?string[]} models Null if the server calls none.
 * @param {SettingsForm} form
 */
async function modelPart(models, form) {
  const [result, entry] = [html("div.side"), historyEntry()];
  let model = asking?.model ?? "";
  const updateButton = () => button.toggleAttribute("disabled", !model || asking !== null);
  const showWhenItComes = async () => {
    const awaited = asking;
    if (!awaited) return;
    fill(result, emptyState(`Waiting for ${awaited.model}. Its reply is saved even if you leave this page.`));
    const trial = await awaited.trial;
    const view = trial instanceof Error ? failure(trial) : await trialView(trial, form.usual).catch(failure);
    // If the reader has left, the lab's next page shows it.
    if (!result.isConnected || historyEntry() !== entry) return;
    asking = null;
    if (!(trial instanceof Error)) remember({ trial });
    fill(result, view);
    updateButton();
    reveal(result);
  };
  const ask = () => {
    if (!form.element.reportValidity()) return;
    asking = { model, trial: request("lab/ask", { model, settings: form.chosen() }).then(({ run }) => run, (error) => error) };
    remember({ trial: null, trial_step: null });
    updateButton();
    if (form.isApplied()) showWhenItComes();
    else form.apply();
  };
  const button = html("button.button.primary", { type: "button", click: ask }, "Ask for a board");
  updateButton();
  const trial = recall("trial");
  if (trial && !asking) fill(result, await trialView(trial, form.usual).catch(failure));

  /** @type {[string, string][]} */
  const options = (models ?? []).map((name) => [name, name]);
  const choice = selectField("lab-model", "Model", [["", "Choose a model"], ...options], model, (chosen) => {
    model = chosen;
    updateButton();
  });
  const refusal = notice("Others can reach this server, so it calls no model. Start it with --allow-model-calls to allow that.");
  const tools = card("Or ask a model", models && "It is a paid request, and is saved as a run.", models ? html("div.asking", {}, choice, button) : refusal);
  return { tools, result, showWhenItComes };
}

/**
 * @param {Described} described
 * @param {SettingsForm} form
 */
async function workbench({ backdrop: world, models }, form) {
  const [drawn, asked] = await Promise.all([drawingPart(world, form), modelPart(models, form)]);
  // By then the workbench is in the page.
  setTimeout(asked.showWhenItComes);
  return html("div.lab", {}, html("div.side", {}, drawn.tools, asked.tools), html("div.side", {}, drawn.result, asked.result));
}

/** @param {Route} route */
async function lab(route) {
  /** @type {Described} */
  const usual = await request("lab");
  const changes = changedSettings(route.query, usual.settings);
  /** @type {Described | Error} */
  const described = await request(`lab?${new URLSearchParams({ settings: JSON.stringify(changes) })}`).catch((error) => error);
  const form = settingsForm(usual.settings, changes);
  const body = described instanceof Error ? failure(described) : await workbench(described, form);
  return html("div.side", {}, pageHeading("Life lab", "Draw a board, or ask a model for one, and see how long it lasts."), html("section.panel", { "aria-label": "Settings" }, form.element), body);
}

registerGame("life", { stage: lifeStage, lab });
