// What a model was sent and what it said, attempt by attempt.

import { html } from "./dom.js";
import { counted, dollars, duration, tokens, worded } from "./format.js";
import { badge, folded } from "./widgets.js";

/** @import { Attempt, Turn } from "./data.js" */

/** Laying out megabytes of text freezes a page, so the middle of a longer one waits for a click. */
const LONG_TEXT = 100_000;

/** @param {string} text */
function verbatim(text) {
  const block = html("pre", { tabindex: 0 });
  if (text.length <= LONG_TEXT) {
    block.append(text);
    return block;
  }
  const click = () => block.replaceChildren(text);
  const rest = html("button.button", { type: "button", click }, `Show ${counted(text.length - LONG_TEXT, "more character")}`);
  block.append(text.slice(0, LONG_TEXT / 2), "\n", rest, "\n", text.slice(-LONG_TEXT / 2));
  return block;
}

/** @param {Attempt} attempt */
function spending({ usage, ms, finish_reason }) {
  return [
    usage.cached > 0 && "from the cache",
    ms > 0 && duration(ms / 1000),
    Boolean(usage.output_tokens) && `${tokens(usage.input_tokens)} in, ${tokens(usage.output_tokens)} out`,
    Boolean(usage.usd) && dollars(usage.usd),
    finish_reason && !["stop", "end_turn"].includes(finish_reason) && `ended by ${finish_reason}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

/**
 * @param {Attempt} attempt
 * @param {number} place
 * @param {boolean} wasPlayed
 */
function attemptView(attempt, place, wasPlayed) {
  const { messages, reasoning, reply, refusal, rejection } = attempt;
  const sent = messages.map(({ role, content }) => [html("h5", {}, worded(role)), verbatim(content)]);
  const ruling = rejection ? badge("failed", `Rejected: ${rejection.kind}`) : wasPlayed && badge("passed", "Played");
  return html(
    `article.attempt.${rejection ? "rejected" : ""}`,
    {},
    html("header", {}, html("h4", {}, `Attempt ${place + 1}`), ruling, html("small", {}, spending(attempt))),
    messages.length > 0 && folded(`Prompt, ${counted(messages.length, "message")}`, sent),
    reasoning && folded(`Reasoning, ${counted(reasoning.length, "character")}`, verbatim(reasoning)),
    reply ? verbatim(reply) : html("p.muted", {}, "The reply has no text."),
    refusal && html("p.why", {}, `Declined: ${refusal}`),
    rejection && html("p.why", {}, rejection.message),
  );
}

/**
 * @param {Turn} turn
 * @param {string} title
 */
export function turnView(turn, title) {
  const attempts = turn.attempts.map((attempt, place) => attemptView(attempt, place, turn.move !== null));
  return html("section.turn", {}, html("h3", {}, title), attempts);
}
