// The lab: draw a board or ask a model for one. The server does all the scoring.
// The address holds the changed settings, the drawing as `board`, and its result as `scored` or `trial`.

import { episodeLink, loadRun, loadTranscript, request } from "../../report/page/assets/data.js";
import { fill, html } from "../../report/page/assets/dom.js";
import { pageHeading } from "../../report/page/assets/leaderboard.js";
import { registerGame } from "../../report/page/assets/registry.js";
import { animation } from "../../report/page/assets/replay.js";
import { link, recall, remember } from "../../report/page/assets/route.js";
import { card, emptyState, notice } from "../../report/page/assets/widgets.js";
import { aliveIn, lifeStage } from "./board.js";
import { editor } from "./editor.js";

/** @import { Replay } from "../../report/page/assets/data.js" */
/** @import { Content } from "../../report/page/assets/dom.js" */
/** @import { Route } from "../../report/page/assets/route.js" */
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
 * The settings that the address changes. The server checks them.
 * @param {Route} route
 * @param {Settings} usual
 * @returns {Settings}
 */
function changedSettings({ query }, usual) {
  const given = Object.keys(usual).filter((name) => query[name] !== undefined);
  /** @type {(text: string, like: unknown) => string | number} */
  const typed = (text, like) => (typeof like === "number" && Number.isFinite(Number(text)) ? Number(text) : text);
  return Object.fromEntries(given.map((name) => [name, typed(query[name] ?? "", usual[name])]));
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
  /** @param {SubmitEvent} event */
  const submit = (event) => {
    event.preventDefault();
    const chosen = [...new FormData(/** @type {HTMLFormElement} */ (event.target))].filter(([name, value]) => value !== String(usual[name]));
    location.hash = link("lab", { ...Object.fromEntries(chosen.map(([name, value]) => [name, String(value)])), board: recall("board") });
  };
  return html("form.settings", { submit }, fields, html("button.button", { id: "lab-apply" }, "Apply"));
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

/**
 * The board that a model gave, from the run in which it was saved.
 * @param {string} key
 * @param {World} world
 */
async function savedTrial(key, world) {
  const run = await loadRun(key);
  const entry = run?.entries[0];
  const replay = run && entry && (await loadTranscript(run, entry))?.replay;
  if (!replay) throw new Error(run?.notices.join("\n") || "The model did not answer.");
  const source = [`From ${run.rows[0].player} · `, html("a", { href: episodeLink(run, entry) }, "The saved run and its transcript")];
  return { frame: replay.steps[0].frame, view: () => scoredView(replay, world, source) };
}

/**
 * A model is paid for, so none is chosen until the reader chooses.
 * @param {string[]} models
 * @param {(model: string) => Promise<void>} ask
 */
function askingForm(models, ask) {
  const options = [html("option", { value: "" }, "Choose a model"), ...models.map((value) => html("option", { value }, value))];
  const update = () => button.toggleAttribute("disabled", !choice.value || choice.disabled);
  const choice = /** @type {HTMLSelectElement} */ (html("select", { id: "lab-model", change: update }, options));
  const click = async () => {
    choice.disabled = true;
    update();
    await ask(choice.value);
    choice.disabled = false;
    update();
  };
  const button = html("button.button.primary", { type: "button", disabled: true, click }, "Ask for a board");
  return html("div.asking", {}, html("div.field", {}, html("label", { for: "lab-model" }, "Model"), choice), button);
}

/**
 * The drawing with its tools, and the result beside them.
 * @param {Described} described
 * @param {Settings} settings Those that are changed.
 */
async function workbench({ backdrop: world, models }, settings) {
  const drawing = editor(world, (board) => remember({ board, scored: null, trial: null, step: null }));
  const result = html("div.side", {}, emptyState("Draw a board and score it. It scores the steps until a state repeats."));
  /** @param {Promise<Content>} work */
  const show = async (work) => fill(result, await work.catch((error) => notice(error.message)));
  const scored = async () => scoredView(await request("lab/score", { board: drawing.text(), settings }), world);
  // On a narrow screen the result stands below the tools.
  const reveal = () => result.firstElementChild?.scrollIntoView({ block: "nearest" });
  const score = () => {
    remember({ scored: 1, trial: null, step: null });
    return show(scored()).then(reveal);
  };
  /** @param {string} model */
  const asked = async (model) => {
    fill(result, emptyState(`Waiting for ${model}. Its reply is saved even if you leave this page.`));
    const { run: key } = await request("lab/ask", { model, settings });
    const { frame, view } = await savedTrial(key, world);
    // The address is another page's by now.
    if (!result.isConnected) return null;
    if (frame) drawing.set(aliveIn(frame, world).bind(null, 0));
    remember({ trial: key, scored: null, step: null });
    return view();
  };
  const trial = recall("trial");
  if (trial) await show(savedTrial(trial, world).then(({ view }) => view()));
  else if (recall("scored")) await show(scored());

  /** @type {(text: string, cells: () => (cell: number) => boolean) => HTMLElement} */
  const preset = (text, cells) => html("button.button", { type: "button", click: () => drawing.set(cells()) }, text);
  const scoring = html("button.button.primary", { type: "button", click: score }, "Score it");
  const buttons = html("div.actions", {}, scoring, preset("Random", () => randomCells(world)), preset("Clear", () => () => false));
  const asking = models
    ? askingForm(models, (model) => show(asked(model)).then(reveal))
    : notice("Others can reach this server, so it calls no model. Start it with --allow-model-calls to allow that.");
  const tools = [card("Draw a board", null, drawing.elements, buttons), card("Or ask a model", models && "It is a paid request, and is saved as a run.", asking)];
  return html("div.lab", {}, html("div.side", {}, tools), result);
}

/** @param {Route} route */
async function lab(route) {
  /** @type {Described} */
  const usual = await request("lab");
  const changes = changedSettings(route, usual.settings);
  /** @type {Described | Error} */
  const described = await request(`lab?${new URLSearchParams({ settings: JSON.stringify(changes) })}`).catch((error) => error);
  const form = html("section.panel", { "aria-label": "Settings" }, settingsForm(usual.settings, changes));
  const body = described instanceof Error ? notice(described.message) : await workbench(described, changes);
  return html("div.side", {}, pageHeading("Life lab", "Draw a board, or ask a model for one, and see how long it lasts."), form, body);
}

registerGame("life", { stage: lifeStage, lab });
