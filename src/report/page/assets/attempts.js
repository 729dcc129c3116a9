// What a model was sent and what it said, attempt by attempt.

import { html } from "./dom.js";
import { counted, dollars, duration, tokens, worded } from "./format.js";
import { badge, folded } from "./widgets.js";

/** @import { Attempt, LeftOut, Message, Piece, ToolCall, Turn } from "./data.js" */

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
    finish_reason && !["stop", "end_turn", "tool_calls", "tool_use"].includes(finish_reason) && `ended by ${finish_reason}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** @param {Piece} piece */
function pieceView({ text, image }) {
  if (text !== undefined) return verbatim(text);
  return image ? html("img", { src: image, alt: "The board, as the model was shown it" }) : html("p.muted", {}, "An image that cannot be drawn.");
}

/** @param {ToolCall} call */
function callView(call) {
  return verbatim(`${call.name}(${call.arguments})`);
}

/** @param {Message} message */
function messageView({ role, pieces, tool_calls = [], is_result }) {
  return [html("h5", {}, is_result ? "Tool result" : worded(role)), ...pieces.map(pieceView), ...tool_calls.map(callView)];
}

/** @param {Attempt} attempt */
function promptView({ messages, earlier_messages, prefill, tool }) {
  const images = messages.flatMap(({ pieces }) => pieces).filter((piece) => "image" in piece).length;
  const summary = [
    `Prompt, ${counted(messages.length, "message")}`,
    images > 0 && ` with ${counted(images, "image")}`,
    tool && " and a tool",
    earlier_messages && `, after the ${counted(earlier_messages, "message")} of earlier attempts`,
  ];
  const start = prefill ? [html("h5", {}, "Prefill"), verbatim(prefill)] : [];
  const offer = tool ? [html("h5", {}, "Tool offered"), verbatim(tool)] : [];
  return messages.length > 0 && folded(summary.filter(Boolean).join(""), [offer, ...messages.map(messageView), start]);
}

/** @param {LeftOut} leftOut */
function trimmedLine(leftOut) {
  const parts = Object.entries(leftOut).filter(([, count]) => count > 0);
  const list = new Intl.ListFormat("en").format(parts.map(([part, count]) => `${counted(count, "character")} of the ${part}`));
  return parts.length > 0 && html("p.muted.trimmed", {}, `This file leaves out ${list}.`);
}

/**
 * @param {Attempt} attempt
 * @param {number} number
 * @param {boolean} wasPlayed
 */
function attemptView(attempt, number, wasPlayed) {
  const { reasoning, reply, refusal, rejection, tool_calls = [], vote, illegal, trimmed } = attempt;
  const ruling = rejection ? badge("failed", `Rejected: ${rejection.kind}`) : wasPlayed && (vote?.decides ?? true) && badge("passed", "Played");
  const title = `Attempt ${number}${vote ? `, vote ${vote.number}` : ""}`;
  return html(
    `article.attempt.${rejection ? "rejected" : ""}`,
    {},
    html("header", {}, html("h4", {}, title), ruling, illegal && badge("forfeit", "Illegal vote"), html("small", {}, spending(attempt))),
    promptView(attempt),
    reasoning && folded(`Reasoning, ${trimmed?.reasoning ? "trimmed" : counted(reasoning.length, "character")}`, verbatim(reasoning)),
    reply ? verbatim(reply) : tool_calls.length === 0 && html("p.muted", {}, "The reply has no text."),
    tool_calls.map(callView),
    trimmed && trimmedLine(trimmed),
    vote && html("p.muted", {}, vote.answer === null ? "No answer could be read." : ["A vote for ", html("bdi", {}, vote.answer)]),
    illegal && html("p.why", {}, illegal),
    refusal && html("p.why", {}, `Declined: ${refusal}`),
    rejection && html("p.why", {}, rejection.message),
  );
}

/**
 * @param {Turn} turn
 * @param {string} title
 */
export function turnView(turn, title) {
  let number = 0;
  const attempts = turn.attempts.map((attempt) => {
    if ((attempt.vote?.number ?? 1) === 1) number += 1;
    return attemptView(attempt, number, turn.move !== null);
  });
  return html("section.turn", {}, html("h3", {}, title), attempts);
}
