// One episode: its board and controls, its story, and its transcript.

import { turnView } from "./attempts.js";
import { loadTranscript, taskOf } from "./data.js";
import { fill, html, icon } from "./dom.js";
import { brief, worded } from "./format.js";
import { foldsIn, restoreFolds } from "./memory.js";
import { metricLabel, metricOf, metricValue } from "./metrics.js";
import { ANY_OTHER_GAME, GAMES } from "./registry.js";
import { timeline } from "./timeline.js";
import { badge, emptyState, linkedSwitches, notice, statesOf } from "./widgets.js";

/** @import { EpisodeSummary, Run, Transcript } from "./data.js" */
/** @import { Stage } from "./registry.js" */

const TURN_PAUSE = 650;
const FRAME_PAUSE = 110;

/**
 * @param {Run} run
 * @param {Transcript} transcript
 */
export function stageOf(run, { row, replay, color }) {
  const task = taskOf(run, row);
  return task && replay && (GAMES.get(task.game) ?? GAMES.get(ANY_OTHER_GAME))?.stage(replay, task.backdrop, { color, isMatch: task.match });
}

/**
 * The timeline of a stage that has frames of its own.
 * @param {Stage} stage
 * @param {string} name The parameter of the address that keeps the step.
 */
export function animation({ frames = 0, show }, name = "step") {
  const plays = frames > 0 && !matchMedia("(prefers-reduced-motion: reduce)").matches;
  return timeline({ last: frames, usual: 0, name, plays, unit: "Step", pause: FRAME_PAUSE, show });
}

/**
 * The name of whom a match is played against: an arena's agent, a model or a level.
 * @param {Run} run
 * @param {Transcript} transcript
 * @returns {string | undefined}
 */
function opponentOf(run, { row, seats, color, result }) {
  const task = taskOf(run, row);
  // Where the opponent varies, only a finished game says who it was.
  /** @type {any} */
  const opponent = task?.entrants?.length || task?.rungs?.length ? result?.opponent : task?.settings.opponent;
  return seats?.find(([other]) => other !== color)?.[1].name ?? (typeof opponent === "string" ? opponent : opponent?.model);
}

/**
 * @param {Run} run
 * @param {Transcript} transcript
 * @param {number} place
 */
function moverOf(run, transcript, place) {
  const { by } = transcript.turns[place];
  if (by === "opening") return worded(by);
  const name = by === "player" ? run.rows[transcript.row].player : opponentOf(run, transcript) || worded(by);
  const color = seatColorOf(transcript, place);
  return color ? `${name} (${color})` : name;
}

/**
 * The colour that made a move of an arena game.
 * @param {Transcript} transcript
 * @param {number} place
 */
function seatColorOf({ seats, turns, color }, place) {
  const seat = seats?.find(([own]) => (own === color) === (turns[place].by === "player"));
  return seat && worded(seat[0]);
}

/**
 * How a move's line begins. It has no room for both a name and a colour, and the seats give the names.
 * @param {Run} run
 * @param {Transcript} transcript
 * @param {number} place
 */
function lineStart(run, transcript, place) {
  const mover = seatColorOf(transcript, place) ?? moverOf(run, transcript, place);
  return [html("span.number", {}, place + 1), html("span.mover", {}, mover)];
}

/**
 * The agents of an arena game. Nobody checks what an agent says of its model, and the labels say so.
 * @param {?Transcript} transcript
 */
export function seatsOf(transcript) {
  const tiles = transcript?.seats?.map(([color, seat]) => {
    const known = [["Client", seat.client], ["Model (self-reported)", seat.self_reported_model], ["Effort (self-reported)", seat.self_reported_effort]];
    const lines = known.map(([label, text]) => text && html("span.fact", {}, `${label} `, html("b", {}, html("bdi", {}, text))));
    return html("div.tile", {}, html("dt", {}, worded(color)), html("dd", {}, seat.name, html("p.facts", {}, lines)));
  });
  return tiles && html("dl.tiles.seats", {}, tiles);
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
  const winner = result?.outcome === "win" ? "player" : result?.outcome === "loss" && "opponent";
  const absence = turns[place].by === winner ? "The game ended before this move" : "No playable move";
  const move = html("b", {}, label ?? (result ? absence : "No playable move yet"));
  return html("span.told", {}, mark, move, story && ` ${story}`, rejected > 0 && [" ", badge("forfeit", `${rejected} rejected`)]);
}

/**
 * Why a transcript has no reply.
 * @param {Run} run
 * @param {Transcript} transcript
 */
function silenceOf(run, { row, result }) {
  if (run.rows[row].control) return "No replies are recorded: built-in players send no requests.";
  return result || run.stopped_models?.[row] ? "No replies are recorded." : "Waiting for a reply.";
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
  /** A fold that one move lacks is still open at the next that has it. */
  const folds = {};
  const draw = () => {
    const places = scope === "all" ? spoken : [spoken.findLast((place) => place < step) ?? spoken[0]];
    if (spoken.length === 0 || drawn === String(places)) return;
    drawn = String(places);
    /** @param {number} place */
    const title = (place) => (turns.length > 1 ? `Move ${place + 1} · ` : "") + moverOf(run, transcript, place);
    Object.assign(folds, foldsIn(list));
    fill(list, places.map((place) => turnView(turns[place], title(place))));
    restoreFolds(list, folds);
  };
  const chooser = followsBoard && linkedSwitches("moves", "Transcript", [["one", "This move"], ["all", "All moves"]], scope, (chosen) => {
    scope = chosen;
    draw();
  });
  if (spoken.length === 0) fill(list, html("p.muted", {}, silenceOf(run, transcript)));
  draw();
  return {
    element: html("section.panel", {}, html("header", {}, html("h2", {}, "Transcript"), spoken.length > 1 && chooser), list),
    /** @param {number} reached */
    show(reached) {
      step = reached;
      draw();
    },
  };
}

/**
 * The moves that the arena refused, each a way to its turn.
 * @param {Run} run
 * @param {Transcript} transcript
 * @param {(step: number) => void} go
 */
function refusalsPanel(run, transcript, go) {
  const lines = transcript.turns.flatMap(({ attempts }, place) => {
    return attempts.map(({ reply, rejection }) => {
      const parts = lineStart(run, transcript, place);
      const refusal = rejection && html("span.told", {}, html("b", {}, html("bdi", {}, reply)), ": ", html("span.why", {}, rejection.message));
      return refusal && html("li", {}, html("button", { type: "button", click: () => go(place) }, parts, refusal));
    });
  });
  const list = lines.some(Boolean) ? html("ol.story", {}, lines) : html("p.muted", {}, "There were none.");
  return { element: html("section.panel", {}, html("header", {}, html("h2", {}, "Refused moves")), list), show() {} };
}

/**
 * Every move on a line, with what it did.
 * @param {Run} run
 * @param {Transcript} transcript
 * @param {(step: number) => void} go
 */
function storyPanel(run, transcript, go) {
  const lines = transcript.turns.map(({ by }, place) => {
    const parts = lineStart(run, transcript, place);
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
 * @param {string} stepName The parameter of the address that keeps the step.
 */
export function replayView(run, transcript, stepName = "step") {
  const { turns, problem } = transcript;
  const stage = stageOf(run, transcript);
  /** @param {number} step */
  const go = (step) => controls?.go(step);
  // An arena agent sends moves and no text, so only the refused ones add to the story.
  const replies = transcript.seats ? refusalsPanel(run, transcript, go) : transcriptPanel(run, transcript, Boolean(stage) && stage?.frames === undefined);
  const story = storyPanel(run, transcript, go);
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
  };
  if (stage.frames === undefined) {
    controls = timeline({ last: turns.length, usual: turns.length, name: stepName, unit: "Move", pause: TURN_PAUSE, show });
  } else {
    controls = animation(stage, stepName);
    fill(caption, turns.length > 0 && told(transcript, turns.length - 1));
  }
  const boardSide = html("div.stage", {}, stage.board, controls.element, stage.tools);
  return html("div.replay", {}, boardSide, html("div.side", {}, caption, stage.notes, story.element, replies.element));
}

/**
 * How an episode stands: its outcome, score and metrics.
 * @param {Run} run
 * @param {EpisodeSummary} entry
 * @param {?Transcript} transcript
 */
function standing(run, entry, transcript) {
  const { outcome = entry.state, ending = entry.ending, score = entry.score, metrics = {} } = transcript?.result ?? {};
  const opponent = transcript && !transcript.seats && opponentOf(run, transcript);
  /** @type {(name: string | Node, value: string) => HTMLElement} */
  const fact = (name, value) => html("span.fact", {}, name, " ", html("b", {}, value));
  return html(
    "p.facts",
    {},
    statesOf({ ...entry, state: outcome }).map((state) => badge(state)),
    score !== null && fact("Score", brief(score)),
    ending && ![outcome, ...statesOf(entry)].includes(ending) && fact("Ending", ending.replaceAll("_", " ")),
    transcript?.color && fact("Plays", worded(transcript.color)),
    opponent && fact("Against", opponent),
    transcript?.categories.map((category) => fact("Category", category)),
    Object.entries(metrics).map(([name, value]) => {
      const isUsual = name === "legal_rate" ? value === 1 : value === 0 && /^(forfeit|truncated)_/.test(name);
      const metric = metricOf(taskOf(run, entry.row), name);
      return !isUsual && fact(metricLabel(metric), metric.max === 1 ? metricValue(metric, value) : brief(value));
    }),
  );
}

/**
 * Why the episode lost points.
 * @param {EpisodeSummary} entry
 * @param {?Transcript} transcript
 */
function feedbackLine(entry, transcript) {
  const { kind = entry.mistake, text } = transcript?.result?.feedback ?? {};
  return kind && html("p.feedback", {}, html("b", {}, worded(kind)), text && html("bdi", {}, text));
}

/**
 * @param {Run} run
 * @param {EpisodeSummary} entry
 * @param {string} [stepName] The parameter of the address that keeps the step.
 */
export async function episodePanel(run, entry, stepName) {
  const transcript = await loadTranscript(run, entry);
  const absent = () => {
    if (entry.fault !== undefined) return notice(`A fault left this episode unfinished, so it has no score: ${entry.fault}`);
    return emptyState("This file keeps this episode's score and not its transcript. `evalrun serve` shows them all.");
  };
  return {
    state: JSON.stringify([entry.state, transcript?.result, transcript?.turns.map((turn) => turn.attempts.length)]),
    draw: () => [
      entry.state === "stopped" && notice(`This episode will not be played on: ${run.stopped_models?.[entry.row]}`),
      seatsOf(transcript),
      standing(run, entry, transcript),
      feedbackLine(entry, transcript),
      transcript ? replayView(run, transcript, stepName) : absent(),
    ],
  };
}
