// One game as a page of another site, such as the arena: who played it, and its replay.

import { loadTranscript } from "./data.js";
import { html, icon } from "./dom.js";
import { moment, worded } from "./format.js";
import { replayView, seatsOf } from "./replay.js";
import { badge } from "./widgets.js";

/** @import { Run, Transcript } from "./data.js" */
/** @import { View } from "./main.js" */

/** @param {Transcript} transcript */
function verdict({ result, color }) {
  if (!result) return null;
  const hasBlackWon = (result.outcome === "win") === (color === "black");
  const winner = result.outcome === "draw" ? badge("draw") : badge("win", hasBlackWon ? "Black won" : "White won");
  return html("p.facts", {}, winner, html("span.fact", {}, "Ending ", html("b", {}, result.ending.replaceAll("_", " "))));
}

/**
 * @param {Run} run
 * @returns {Promise<View>}
 */
export async function exhibit(run) {
  const transcript = await loadTranscript(run, run.entries[0]);
  if (!transcript) throw new Error("This game is too large to show.");
  const title = worded(transcript.case.replace("-", " "));
  const back = html("a.button", { href: "/" }, icon("previous"), `Back to the ${run.suite}`);
  const heading = html("div", {}, html("h1", {}, title), transcript.started && html("p.muted", {}, moment(transcript.started)));
  return {
    title: `${title} · ${run.suite}`,
    state: "",
    draw: () => [html("header.titled", {}, heading, back), seatsOf(transcript), verdict(transcript), replayView(run, transcript)],
  };
}
