// One episode: its board and controls, its story, and its transcript.

import { turnView } from "./attempts.js";
import { isMatch, loadTranscript, taskOf } from "./data.js";
import { fill, html, icon } from "./dom.js";
import { brief, worded } from "./format.js";
import { GAMES } from "./registry.js";
import { timeline } from "./timeline.js";
import { badge, emptyState, notice, switches } from "./widgets.js";

/** @import { Entry, Run, Transcript } from "./data.js" */
/** @import { Stage } from "./registry.js" */

const TURN_PAUSE = 650;
const FRAME_PAUSE = 110;

/**
 * @param {Run} run
 * @param {Transcript} transcript
 */
export function stageOf(run, { row, replay, color }) {
  const task = taskOf(run, row);
  return task && replay && GAMES.get(task.game)?.stage(replay, task.backdrop, { color, isMatch: isMatch(task) });
}

/**
 * The timeline of a stage that has frames of its own.
 * @param {Stage} stage
 */
export function animation({ frames = 0, show }) {
  const controls = timeline({ last: frames, first: 0, unit: "Step", pause: FRAME_PAUSE, show });
  if (frames > 0 && !matchMedia("(prefers-reduced-motion: reduce)").matches) controls.play();
  return controls;
}

/**
 * @param {Run} run
 * @param {Transcript} transcript
 * @param {number} place
 */
function moverOf(run, transcript, place) {
  const { by } = transcript.turns[place];
  return by === "player" ? run.rows[transcript.row].player : worded(by);
}

/**
 * A turn in words, with the judge's mark.
 * @param {Transcript} transcript
 * @param {number} place
 */
function told({ turns, replay, result }, place) {
  const { label = turns[place].move, story = "", tone = "plain" } = replay?.steps[place] ?? {};
  const rejected = turns[place].attempts.filter((attempt) => attempt.rejection).length;
  const mark = tone !== "plain" && html(`span.mark.${tone}`, {}, icon(tone === "good" ? "check" : "cross"));
  const move = html("b", {}, label ?? (result ? "No playable move" : "No playable move yet"));
  return html("span.told", {}, mark, move, story && ` ${story}`, rejected > 0 && [" ", badge("forfeit", `${rejected} rejected`)]);
}

/**
 * The attempts of the latest turn that has any, or of all turns.
 * @param {Run} run
 * @param {Transcript} transcript
 * @param {boolean} followsBoard
 */
function transcriptPanel(run, transcript, followsBoard) {
  const { turns } = transcript;
  const spoken = [...turns.keys()].filter((place) => turns[place].attempts.length > 0);
  const list = html("div.turns");
  let [scope, step, drawn] = [followsBoard ? "one" : "all", turns.length, ""];
  const draw = () => {
    const places = scope === "all" ? spoken : [spoken.findLast((place) => place < step) ?? spoken[0]];
    if (spoken.length === 0 || drawn === String(places)) return;
    drawn = String(places);
    /** @param {number} place */
    const title = (place) => (turns.length > 1 ? `Move ${place + 1} · ` : "") + moverOf(run, transcript, place);
    fill(list, places.map((place) => turnView(turns[place], title(place))));
  };
  const chooser = switches("Transcript", [["one", "This move"], ["all", "All moves"]], scope, (chosen) => {
    scope = chosen;
    draw();
  });
  const silence = transcript.result ? "No replies are recorded: built-in players send no requests." : "Waiting for a reply.";
  const isControl = run.rows[transcript.row].control;
  fill(list, html("p.muted", {}, isControl || !transcript.result ? silence : "No replies are recorded."));
  draw();
  return {
    element: html("section.panel", {}, html("header", {}, html("h2", {}, "Transcript"), followsBoard && spoken.length > 1 && chooser), list),
    /** @param {number} reached */
    show(reached) {
      step = reached;
      draw();
    },
  };
}

/**
 * Every move on a line, with what it did.
 * @param {Run} run
 * @param {Transcript} transcript
 * @param {(step: number) => void} go
 */
function storyPanel(run, transcript, go) {
  const lines = transcript.turns.map(({ by }, place) => {
    const parts = [html("span.number", {}, place + 1), html("span.mover", {}, moverOf(run, transcript, place))];
    const attributes = { type: "button", tabindex: -1, click: () => go(place + 1) };
    return html(`button.${by}`, attributes, parts, told(transcript, place));
  });
  const list = html("ol.story", { tabindex: 0, "aria-label": "Moves" }, lines.map((line) => html("li", {}, line)));
  return {
    element: lines.length > 1 && html("section.panel", {}, html("header", {}, html("h2", {}, "The game, move by move")), list),
    /** @param {number} step */
    show(step) {
      lines.forEach((line, place) => line.setAttribute("aria-current", String(place + 1 === step)));
      // Not scrollIntoView, which would move the whole page. The list may not be laid out yet.
      requestAnimationFrame(() => {
        list.scrollTop = (lines[step - 1]?.offsetTop ?? 0) - list.clientHeight / 2 + 16;
      });
    },
  };
}

/**
 * @param {Run} run
 * @param {Transcript} transcript
 * @param {{step?: number, onStep?: (step: ?number) => void}} options
 */
function replayView(run, transcript, { step: asked, onStep }) {
  const { turns, problem } = transcript;
  const stage = stageOf(run, transcript);
  const replies = transcriptPanel(run, transcript, Boolean(stage) && stage?.frames === undefined);
  const story = storyPanel(run, transcript, (step) => controls?.go(step));
  const caption = html("p.caption", { "aria-live": "polite" });
  /** @type {ReturnType<typeof timeline> | undefined} */
  let controls;
  if (!stage) {
    const why = notice(`This episode cannot be replayed: ${problem ?? "its game has no board here"}.`);
    return html("div.side", {}, why, story.element, replies.element);
  }
  /** @param {number} step */
  const show = (step) => {
    [stage, story, replies].forEach((part) => part.show(step));
    const mover = step > 0 && html("small", {}, moverOf(run, transcript, step - 1));
    fill(caption, mover, step > 0 ? told(transcript, step - 1) : "The start");
    onStep?.(step === turns.length ? null : step);
  };
  if (stage.frames === undefined) {
    controls = timeline({ last: turns.length, first: asked ?? turns.length, unit: "Move", pause: TURN_PAUSE, show });
  } else {
    controls = animation(stage);
    fill(caption, turns.length > 0 && told(transcript, turns.length - 1));
  }
  const boardSide = html("div.stage", {}, stage.board, controls.element, stage.tools);
  return html("div.replay", {}, boardSide, html("div.side", {}, caption, stage.notes, story.element, replies.element));
}

/**
 * How an episode stands: its outcome, score and metrics.
 * @param {Entry} entry
 * @param {?Transcript} transcript
 */
function standing(entry, transcript) {
  const { outcome = entry.state, ending = entry.ending, score = entry.score, metrics = {} } = transcript?.result ?? {};
  /** @type {(name: string, value: string) => HTMLElement} */
  const fact = (name, value) => html("span.fact", {}, `${name} `, html("b", {}, value));
  return html(
    "p.facts",
    {},
    badge(outcome),
    score !== null && fact("Score", brief(score)),
    ending && ending !== outcome && fact("Ending", ending.replaceAll("_", " ")),
    transcript?.color && fact("Plays", worded(transcript.color)),
    transcript?.categories.map((category) => fact("Category", category)),
    Object.entries(metrics).map(([name, value]) => {
      const isUsual = name === "legal_rate" ? value === 1 : value === 0 && /^(forfeit|truncated)_/.test(name);
      return !isUsual && fact(worded(name), brief(value));
    }),
  );
}

/**
 * @param {Run} run
 * @param {Entry} entry
 * @param {{step?: number, onStep?: (step: ?number) => void}} [options] `onStep` gets null at the last step.
 */
export async function episodePanel(run, entry, options = {}) {
  const transcript = await loadTranscript(run, entry);
  const absent = () => emptyState("This file keeps this episode's score and not its transcript. ", html("code", {}, "evalrun serve"), " shows them all.");
  return {
    state: JSON.stringify([entry.state, transcript?.result, transcript?.turns.map((turn) => turn.attempts.length)]),
    draw: () => [standing(entry, transcript), transcript ? replayView(run, transcript, options) : absent()],
  };
}
