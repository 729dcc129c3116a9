// Shows the frames of rules.rs, which are the game's own views, as text.

import { fill, html } from "../../report/page/assets/dom.js";
import { ANY_OTHER_GAME, registerGame } from "../../report/page/assets/registry.js";

/** @import { Replay } from "../../report/page/assets/data.js" */

/** @param {Replay} replay */
function stage({ start, steps }) {
  /** @type {(?string)[]} A turn without a move has no view. */
  const views = [start, ...steps.map((step) => step.frame)];
  const board = html("pre.board.view");
  return {
    board,
    /** @param {number} step */
    show(step) {
      fill(board, views.slice(0, step + 1).findLast((view) => view !== null));
    },
  };
}

registerGame(ANY_OTHER_GAME, { stage });
