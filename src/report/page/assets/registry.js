// Where each game's script says how its frames are drawn.

/** @import { Replay } from "./data.js" */
/** @import { Route } from "./route.js" */

/**
 * One replay, drawn.
 * @typedef {object} Stage
 * @property {Element} board
 * @property {(step: number) => void} show Draws the position after so many turns.
 * @property {Element} [tools] Switches that stand under the board.
 * @property {Element} [notes] What the judge found, beside the board.
 * @property {number} [frames] Set by an animation, whose steps from 0 to this are its own and not turns.
 */

/**
 * @typedef {object} Game
 * @property {(replay: Replay, backdrop: any, seat: {color: ?string, isMatch: boolean}) => Stage} stage
 * @property {(route: Route) => Promise<Element>} [lab]
 */

/** @type {Map<string, Game>} */
export const GAMES = new Map();

/** Stands for every game that has no script under its own name. */
export const ANY_OTHER_GAME = "*";

/**
 * @param {string} name
 * @param {Game} game
 */
export function registerGame(name, game) {
  GAMES.set(name, game);
}
