// What a file keeps of a large run, and links that lead only to what it keeps.

import { episodeLink, hasTranscript } from "./data.js";
import { html } from "./dom.js";
import { counted, whole } from "./format.js";
import { notice } from "./widgets.js";

/** @import { EpisodeSummary, Run } from "./data.js" */
/** @import { Content } from "./dom.js" */

export const SCORE_ONLY = "This file keeps the score and not the transcript";

/** @param {Run} run */
export function selectionNotice({ held, entries }) {
  if (!held) return null;
  /** @type {("reasoning" | "reply" | "prompt")[]} */
  const kinds = ["reasoning", "reply", "prompt"];
  const trimmed = [...held.values()].map((it) => it.trimmed ?? []).filter((it) => it.length > 0);
  const parts = kinds.filter((kind) => trimmed.flat().some((it) => it[kind] > 0)).map((kind) => ({ reasoning: "reasoning", reply: "replies", prompt: "prompts" })[kind]);
  const scores = entries.filter((entry) => entry.score !== null).length;
  const sentences = [
    held.size < scores &&
      `This file keeps all ${whole(scores)} scores and ${whole(held.size)} of the transcripts: first those that a verdict cites, ` +
        "then the cases on which the models differ most, and then those with the lowest and highest scores.",
    trimmed.length > 0 && `In ${counted(trimmed.length, "transcript")}, the middle of long ${new Intl.ListFormat("en").format(parts)} is trimmed. Every move is kept.`,
  ].filter(Boolean);
  return sentences.length > 0 && notice(sentences.join(" "), " ", html("code", {}, "evalrun serve"), " shows everything.");
}

/**
 * A link to an episode, or plain text if there is no transcript to open.
 * @param {Run} run
 * @param {EpisodeSummary | undefined} entry
 * @param {Content} text
 * @param {string} [list] The parameters of the list that Previous and Next go through.
 */
export function transcriptLink(run, entry, text, list) {
  return entry && hasTranscript(run, entry) ? html("a", { href: episodeLink(run, entry, { list }) }, text) : html("span", { title: SCORE_ONLY }, text);
}
