// The buttons, slider and keys that step through a replay.

import { fill, html, icon } from "./dom.js";
import { whole } from "./format.js";
import { recall, remember } from "./route.js";

/** @import { IconName } from "./dom.js" */

const KEYS = new Map([
  ["ArrowLeft", "previous"],
  ["ArrowRight", "next"],
  ["Home", "first"],
  ["End", "last"],
]);

/**
 * @param {object} options
 * @param {number} options.last Steps run from 0 to this.
 * @param {number} options.usual The step to begin at, unless the address has one.
 * @param {string} options.name The parameter of the address that keeps the step.
 * @param {boolean} [options.plays] Whether it plays at once from the usual step.
 * @param {string} options.unit What a step is called.
 * @param {number} options.pause The milliseconds of one step while it plays.
 * @param {(step: number) => void} options.show
 */
export function timeline({ last, usual, name, plays, unit, pause, show }) {
  let [step, timer] = [usual, 0];
  const slider = /** @type {HTMLInputElement} */ (
    html("input", { type: "range", min: 0, max: last, "aria-label": unit, input: () => rest(slider.valueAsNumber), change: () => go(step) })
  );
  const counter = html("output", { "aria-live": "off" });
  const toggle = html("button.button.square.primary", { type: "button", click: () => (timer ? go(step) : play()) });

  /** @param {number} target */
  function move(target) {
    step = Math.max(0, Math.min(last, target));
    slider.value = String(step);
    fill(counter, `${unit} ${whole(step)} of ${whole(last)}`);
    show(step);
  }
  function stop() {
    clearInterval(timer);
    timer = 0;
    toggle.setAttribute("aria-label", "Play");
    fill(toggle, icon("play"));
  }
  function play() {
    if (step === last) move(0);
    timer = setInterval(() => (step < last && toggle.isConnected ? move(step + 1) : stop()), pause);
    if (toggle.isConnected) remember({ [name]: null });
    toggle.setAttribute("aria-label", "Pause");
    fill(toggle, icon("pause"));
  }
  /** @param {number} target */
  function rest(target) {
    stop();
    move(target);
  }
  /**
   * A replay that is left at its usual last step goes on following a live game.
   * @param {number} target
   */
  function go(target) {
    rest(target);
    remember({ [name]: step === usual && step === last ? null : step });
  }
  /** @type {(shape: IconName, label: string, target: () => number) => HTMLElement} */
  const button = (shape, label, target) => {
    const attributes = { type: "button", title: label, "aria-label": label, "data-step": shape };
    return html("button.button.square", { ...attributes, click: () => go(target()) }, icon(shape));
  };

  const buttons = [
    button("first", "To the start", () => 0),
    button("previous", "Back", () => step - 1),
    toggle,
    button("next", "Forward", () => step + 1),
    button("last", "To the end", () => last),
  ];
  const linked = recall(name);
  rest(linked === undefined ? usual : Math.floor(Number(linked)) || 0);
  if (plays && linked === undefined) play();
  return { element: html("div.timeline", { role: "group", "aria-label": "Replay" }, buttons, slider, counter), go };
}

/**
 * Steps the replay that has the focus, or else all of them.
 * @param {KeyboardEvent} event
 */
export function stepByKey(event) {
  const [name, target] = [KEYS.get(event.key), /** @type {Element} */ (event.target)];
  const isTaken = event.defaultPrevented || target.closest("input, select, textarea, pre, .scrolls");
  if (!name || isTaken || event.altKey || event.ctrlKey || event.metaKey) return;
  for (const button of (target.closest(".replay") ?? document).querySelectorAll(`[data-step=${name}]`)) {
    event.preventDefault();
    /** @type {HTMLElement} */ (button).click();
  }
}
