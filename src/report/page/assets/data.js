// What Rust recorded, from inside the file or from the server. No other module knows which.

import { link } from "./route.js";

/** @import { OverallScore } from "./overall.js" */
/** @import { Parameters } from "./route.js" */

/** @typedef {{requests: number, cached: number, input_tokens: ?number, output_tokens: ?number, usd: ?number,
 *   cached_usd?: number}} Usage */
/** @typedef {{name: string, per_case: boolean, lower_is_better: boolean, bounded: boolean, max: ?number, meaning?: string}} Metric */
/**
 * @typedef {{id: string, game: string, settings: Record<string, unknown>, cases: number, split: ?string, match: boolean, metrics: Metric[], notes: string[],
 *   conclusion: ?string, backdrop: any, mistakes: [string, string][], compared: string[], ranked_by: string[], entrants?: string[], rungs?: {name: string, rating: number}[],
 *   levels?: Level[]}} Task
 * @typedef {{name: string, depth?: number, rating?: number}} Level
 */

/**
 * What a run's row and a leaderboard's row have in common.
 * @typedef {{task: string, player: string, name: string, control: boolean, prompt: ?string, score: ?number,
 *   interval: ?number[], metrics: Record<string, number>, episodes: number, faults: number, usage: Usage, tags?: Record<string, unknown>}} Scored
 */
/**
 * @typedef {Scored & {planned: number, stopped: ?string, left_out: ?string, rejections: Record<string, number>, ms: number,
 *   mistakes: ?Record<string, {episodes: number, points: number}>, weakest_categories: {category: string, cases: number, score: number}[],
 *   opponents?: {opponent: string, wins: number, draws: number, losses: number, score: number}[],
 *   levels?: {level: string, puzzles: number, solved: number, fitted: number}[], curve?: ?number[][]}} Row
 */

/**
 * @typedef {{metric: string, detect: number, plays: number, regressed_at: number, held_at: number, points: number[][]}} Evidence
 * @typedef {{task: string, player: string, prompt: ?string, metric: string, passed: boolean}} Check
 * @typedef {{metric: string, verdict: string, base: ?number, new: ?number, difference: ?number, interval: ?number[], p_adjusted: ?number,
 *   cases: number, changed: number, evidence: ?Evidence}} Finding
 * @typedef {Check & Finding & {base_player: ?string, base_prompt: ?string}} Verdict
 * @typedef {Finding & {base_row: number, row: number, in_summary: boolean, reasons: string[]}} Pair
 * @typedef {{case: string, base: number, new: number, difference: number, rounds?: {round: number, base: ?number, new: number}[]}} ComparedCase
 * @typedef {{row: number, base_model: ?string, model: ?string, partial: boolean, cases: ComparedCase[]}} ComparedRow
 * @typedef {{verdicts: ?Gate, coverage: string, unchecked: ?string, reasons: string[][], compared: (?ComparedRow)[], bound_values: (?string)[][], pairs: Pair[],
 *   case_values: {cases: (?number)[], values: Record<string, (?number)[]>}[],
 *   overall: {scores: {player: string, score: number, interval: ?number[]}[], greedy: ?OverallScore, tasks: string[], notes: string[]}}} Findings
 * @typedef {Check & {value: ?number, faults: number, worst_case: ?number, bound: {min?: number, max?: number}}} Expectation
 * @typedef {{outcome: string, strict: boolean, incomplete: ?string, rows: Verdict[], overall?: Verdict[], expect: Expectation[], warnings: string[],
 *   what_changed: {summary: string, diff: ?string}[]}} Gate
 */

/**
 * @typedef {{key: string, id: string, suite: string, status: string, killed: boolean, gate_outcome: ?string, limit: ?number, started: string, seconds: number, version: string,
 *   seed: string, shard: ?string, imported_from: ?string, models: string[], usage: Usage, episodes: number, planned: number}} Heading
 * @typedef {Heading & Findings & {notices: string[], tasks: Task[], rows: Row[], words: string[],
 *   growing?: {row: number, stopped: ?string, evidence: Evidence[]}[], stopped_models?: Record<number, string>, is_going?: boolean, is_final?: boolean}} Summary
 *   Only a server gives the last four: a running gate's evidence, why a row's model has stopped, whether the server's own process
 *   still plays the run, and whether no resume can add to it.
 */

/**
 * An episode in a list. `state` is its outcome, `playing`, `waiting`, `stopped` or `fault`. Only a finished puzzle has `isSolved`.
 * @typedef {{row: number, case: string, place: number, round: number, score: ?number, state: string, ending: string, rejections: number,
 *   isSolved: ?boolean, mistake: ?string, fault?: string}} EpisodeSummary `fault` is the message of one that the run recorded.
 * @typedef {Summary & {entries: EpisodeSummary[], held: ?Map<string, Packed>, texts: string[]}} Run `held` is a file's transcripts.
 */

/**
 * @typedef {{name: string, arguments: string}} ToolCall
 * @typedef {{text?: string, image?: ?string}} Piece An image is a `data:` address, or null if it cannot be drawn.
 * @typedef {{role: string, pieces: Piece[], tool_calls?: ToolCall[], is_result?: boolean}} Message
 * @typedef {[string, number] | Omit<Message, "pieces"> & {pieces: ({text: number} | {image: ?number})[]}} PackedMessage
 * @typedef {{prompt: number, reasoning: number, reply: number}} LeftOut The characters that a file trimmed from an attempt.
 * @typedef {{messages: Message[], trimmed?: LeftOut, tool?: string, illegal?: string, earlier_messages?: number, prefill?: string, reply: string, reasoning: ?string, refusal?: string,
 *   finish_reason?: string, tool_calls?: ToolCall[], vote?: {number: number, answer: ?string, decides: boolean},
 *   rejection: ?{kind: string, message: string}, usage: Usage, ms: number}} Attempt
 * @typedef {{by: string, move: ?string, attempts: Attempt[]}} Turn
 * @typedef {{label: ?string, story: string, tone: string, frame: any}} Step
 * @typedef {{start: any, steps: Step[]}} Replay
 * @typedef {{name: string, client?: ?string, self_reported_model?: ?string, self_reported_effort?: ?string}} Seat
 * @typedef {{row: number, case: string, round: number, color: ?string, categories: string[], turns: Turn[], replay: ?Replay,
 *   seats?: [string, Seat][], started?: string,
 *   problem: ?string, result: ?{opponent?: string, outcome: string, ending: string, score: number, metrics: Record<string, number>,
 *   feedback: ?{kind: string, text: string}}}} Transcript
 * @typedef {Transcript & {sent: PackedMessage[][], trimmed?: LeftOut[], rulings?: {tool?: number, illegal?: string}[]}} Packed
 * @typedef {{texts: string[], transcripts: Packed[]}} Bundle
 */

/**
 * @typedef {Scored & {rank: ?number, label: string, run: string, started: string}} Standing
 * @typedef {{tasks: string[], game: string, seed: number, settings: Record<string, unknown>, cases: number, split: ?string,
 *   imported_from: ?string, match: boolean, metrics: Metric[], ranked_by: string[], rows: Standing[], notes: string[]}} Ranking
 * @typedef {{game: string, rows: {player: string, prompt: string, rating: number, interval: number[], cases: number}[]}} Ratings
 * @typedef {{run: string, started: string, score: number, interval: ?number[]}} Point
 * @typedef {{runs: Heading[], notices: string[], history: Point[][][],
 *   leaderboard: {overall: (OverallScore & {group: number})[], overall_groups: {title: string, greedy?: OverallScore, tasks: string[], notes: string[]}[],
 *   tables: Ranking[], ratings: Ratings[], warnings: string[]}}} Site
 */

/**
 * @typedef {Summary & {entries: [number, number, number, number, number, string, number, number, ?boolean, ?number][],
 *   faulted: {message: string, rounds: [number, string, number, number][]}[], pending?: [number, string, number, number, string][]}} RunView
 * @typedef {{mode: "server", home: string} | {mode: "file", home: string, site: ?Site, runs: {view: RunView, bundle: Bundle}[]}} Start
 */

/** The kinds of rejection, in the order of an entry's bits. */
export const REJECTIONS = ["empty", "truncated", "unreadable", "illegal"];

/** @type {Start} */
export const START = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** The server has another run under the key of one that the page had loaded. */
export class RunReplaced extends Error {}

/** @type {Map<string, Run>} */
const knownRuns = new Map();

/**
 * @param {string} path
 * @param {object} [body] With one, the request is a POST.
 */
export async function request(path, body) {
  const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, body ? post : {});
  if (!response.ok) throw new Error((await response.text()) || response.statusText);
  return response.json();
}

/**
 * With `repeats`, as under --watch, another live run follows the one that has ended.
 * @type {Promise<{site: boolean, lab: boolean, repeats: boolean}>}
 */
export const features =
  START.mode === "server" ? request("features") : Promise.resolve({ site: Boolean(START.site), lab: false, repeats: false });

/** @returns {Promise<Site>} */
export async function loadSite() {
  if (START.mode === "server") return request("site");
  if (!START.site) throw new Error("This file holds one run, and no leaderboard.");
  return START.site;
}

/**
 * @param {string | undefined} key The only run needs none.
 * @returns {Promise<?Run>} Null while the live run has not begun.
 */
export async function loadRun(key) {
  key ??= START.mode === "file" ? START.runs[0]?.view.key : (await loadSite()).runs[0]?.key;
  const known = knownRuns.get(key);
  if (known && (START.mode === "file" || (known.is_final && !(await features).repeats))) return known;
  const found = await findRun(key);
  if (found) knownRuns.set(key, found);
  return found;
}

/** @param {string} key */
async function findRun(key) {
  if (START.mode === "file") {
    const held = START.runs.find(({ view }) => view.key === key);
    if (!held) throw new Error("This file does not hold that run.");
    return unpackRun(held.view, held.bundle);
  }
  try {
    const view = await request(`run?${new URLSearchParams({ run: key })}`);
    return view && unpackRun(view, null);
  } catch (error) {
    // The server ends with its run, and what it last said is still worth showing.
    const last = knownRuns.get(key);
    if (error instanceof TypeError && last && last.status !== "running" && !last.is_going) return last;
    throw error;
  }
}

/**
 * @param {RunView} view
 * @param {?Bundle} bundle
 * @returns {Run}
 */
function unpackRun({ words, entries: finished, faulted, pending = [], ...summary }, bundle) {
  /** @type {EpisodeSummary[]} */
  const entries = finished.map(([row, name, place, round, score, state, ending, rejections, isSolved, kind]) => {
    return { row, case: words[name], place, round, score, state, ending: words[ending], rejections, isSolved, mistake: kind === null ? null : words[kind] };
  });
  const unfinished = { score: null, ending: "", rejections: 0, isSolved: null, mistake: null };
  for (const [row, name, place, round, state] of pending) entries.push({ ...unfinished, row, case: name, place, round, state });
  // A resumed run may have gone on with a round that had met a fault.
  const listed = new Set(faulted.length > 0 ? entries.map(nameOf) : []);
  for (const { message, rounds } of faulted) {
    for (const [row, name, place, round] of rounds) {
      const entry = { ...unfinished, row, case: name, place, round, state: "fault", fault: message };
      if (!listed.has(nameOf(entry))) entries.push(entry);
    }
  }
  entries.sort((a, b) => a.row - b.row || a.place - b.place || a.round - b.round);
  const held = bundle && new Map(bundle.transcripts.map((packed) => [nameOf(packed), packed]));
  return { ...summary, words, entries, held, texts: bundle?.texts ?? [] };
}

/** @param {{row: number, case: string, round: number}} episode */
function nameOf(episode) {
  return `${episode.row}/${episode.round}/${episode.case}`;
}

/**
 * @param {Run} run
 * @param {EpisodeSummary} entry
 */
export function hasTranscript(run, entry) {
  return entry.fault === undefined && (run.held?.has(nameOf(entry)) ?? true);
}

/**
 * The text of an episode's feedback, if the page holds its transcript.
 * @param {Run} run
 * @param {EpisodeSummary} entry
 */
export function heldFeedback(run, entry) {
  return run.held?.get(nameOf(entry))?.result?.feedback?.text;
}

/**
 * @param {Run} run
 * @param {EpisodeSummary} entry
 * @returns {Promise<?Transcript>} Null after a fault, and when a file has only the episode's score.
 */
export async function loadTranscript(run, entry) {
  if (entry.fault !== undefined) return null;
  if (run.held) {
    const packed = run.held.get(nameOf(entry));
    return packed ? unpackTranscript(packed, run.texts) : null;
  }
  /** @type {?Bundle} */
  const bundle = await request(episodeLink(run, entry, { id: run.id }).slice(1));
  if (!bundle) {
    knownRuns.delete(run.key);
    throw new RunReplaced("Another run has taken this one's place.");
  }
  return unpackTranscript(bundle.transcripts[0], bundle.texts);
}

/**
 * @param {Packed} packed
 * @param {string[]} texts
 */
function unpackTranscript(packed, texts) {
  for (const [index, attempt] of packed.turns.flatMap((turn) => turn.attempts).entries()) {
    attempt.messages = packed.sent[index].map((message) => unpackMessage(message, texts));
    attempt.trimmed = packed.trimmed?.[index];
    const { tool, illegal } = packed.rulings?.[index] ?? {};
    attempt.tool = tool === undefined ? undefined : texts[tool];
    attempt.illegal = illegal;
  }
  return packed;
}

/**
 * @param {PackedMessage} message
 * @param {string[]} texts
 * @returns {Message}
 */
function unpackMessage(message, texts) {
  if (Array.isArray(message)) return { role: message[0], pieces: [{ text: texts[message[1]] }] };
  const pieces = message.pieces.map((it) => ("text" in it ? { text: texts[it.text] } : { image: it.image === null ? null : texts[it.image] }));
  return { ...message, pieces };
}

/**
 * @param {Run} run
 * @param {EpisodeSummary} entry
 * @param {Parameters} [more]
 */
export function episodeLink(run, entry, more) {
  return link("episode", { run: run.key, row: entry.row, case: entry.case, round: entry.round, ...more });
}

/**
 * A file never learns how a run went on, so only a server says that one is running.
 * @param {Heading} run
 */
export function statusOf({ status, killed }) {
  if (status !== "running") return status;
  return killed ? "killed" : START.mode === "file" ? "unfinished" : status;
}

/**
 * The places of a task's rows: the models, then the controls.
 * @param {Run} run
 * @param {Task} task
 */
export function rowsOf(run, task) {
  const places = [...run.rows.keys()].filter((place) => run.rows[place].task === task.id);
  return places.sort((a, b) => Number(run.rows[a].control) - Number(run.rows[b].control));
}

/**
 * @param {Run} run
 * @param {number} row
 */
export function taskOf(run, row) {
  return run.tasks.find((task) => task.id === run.rows[row].task);
}

/**
 * What the replies cost, whether this run bought them or an earlier one did.
 * @param {Usage} usage
 */
export function fullCost({ usd, cached, cached_usd }) {
  if (cached === 0) return usd;
  return usd === null || cached_usd === undefined ? null : usd + cached_usd;
}
