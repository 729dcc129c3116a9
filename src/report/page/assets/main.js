// Shows the view that the address names, and keeps a running run up to date.

import { features, loadRun, loadSite, RunReplaced, START, statusOf } from "./data.js";
import { fill, html, icon } from "./dom.js";
import { episodeList, episodePage } from "./episodes.js";
import { exhibit } from "./exhibit.js";
import { experiments, sideBySide } from "./experiments.js";
import { moment } from "./format.js";
import { baselineCases } from "./gate.js";
import { selectionNotice } from "./kept.js";
import { leaderboard, runList } from "./leaderboard.js";
import { historyEntry, placeIn, restoreTheme, returnTo, savedPlace, savePlace, switchTheme } from "./memory.js";
import { overview } from "./overview.js";
import { GAMES } from "./registry.js";
import { currentRoute, link } from "./route.js";
import { stepByKey } from "./timeline.js";
import { badge, emptyState, notice, statusBadges } from "./widgets.js";

/** @import { Run } from "./data.js" */
/** @import { Piece } from "./dom.js" */
/** @import { Route } from "./route.js" */

/**
 * @typedef {object} View
 * @property {() => Piece[]} draw
 * @property {string} state A live view is drawn again only when this changes.
 * @property {string} [title]
 * @property {"running" | "resting"} [follows] Set while what it shows can change. A resting view is asked for less often.
 */

const POLL_PAUSES = { running: 400, resting: 2000 };
const IS_EXHIBIT = START.home === "exhibit";

/**
 * Each view of a run, with the tab that it stands under.
 * @type {Record<string, [string, (run: Run, route: Route) => View | Promise<View>]>}
 */
const RUN_VIEWS = {
  run: ["run", overview],
  baseline: ["run", baselineCases],
  experiments: ["experiments", experiments],
  compare: ["experiments", sideBySide],
  episodes: ["episodes", episodeList],
  episode: ["episodes", episodePage],
};

const siteTabs = html("nav.tabs", { "aria-label": "Site" });
const trouble = html("div.trouble", { role: "status" });
const main = html("main", { tabindex: -1 });
let [newestVisit, pollTimer] = [0, 0];
/** What `main` holds: a view's state and name, the page that it is, and its entry in the history. */
let drawn = { state: "", view: "", page: "", entry: "" };
/** The lab's tab leads back to the drawing that was left there. */
let labAddress = link("lab");

/**
 * @param {string[][]} tabs Each view with its text.
 * @param {string} current
 * @param {string} [run]
 */
function tabLinks(tabs, current, run) {
  return tabs.map(([view, text]) => html("a", { id: `tab-${view}`, href: view === "lab" ? labAddress : link(view, { run }), "aria-current": view === current && "page" }, text));
}

/**
 * @param {Run} run
 * @param {string} tab
 */
function runHeader(run, tab) {
  const source = run.imported_from ? `played by ${run.imported_from}` : `seed ${run.seed} · evalrun ${run.version}`;
  const tabs = [["run", "Overview"], ["experiments", "Experiments"], ["episodes", "Episodes"]];
  return html(
    "header.masthead",
    {},
    html("h1", {}, run.suite, statusBadges(run)),
    html("p.muted", { title: run.id }, `${moment(run.started)} · ${source}`),
    html("nav.tabs", { "aria-label": "Run" }, tabLinks(tabs, tab, run.key)),
  );
}

/**
 * A run that has stopped is followed too, since it may be resumed.
 * @param {Run} run
 * @returns {Promise<View["follows"]>}
 */
async function followingOf(run) {
  if (statusOf(run) === "running" || run.is_going || (await features).repeats) return "running";
  return START.mode === "server" && !run.is_final ? "resting" : undefined;
}

/**
 * @param {Route} route
 * @returns {Promise<View>}
 */
async function viewOf(route) {
  const exhibited = IS_EXHIBIT && (await loadRun(undefined));
  if (exhibited) return exhibit(exhibited);
  if (route.view === "leaderboard") return leaderboard(await loadSite());
  if (route.view === "runs") return runList(await loadSite(), route);
  const lab = [...GAMES.values()].find((game) => game.lab)?.lab;
  if (route.view === "lab" && lab && (await features).lab) {
    const element = await lab(route);
    return { title: "Lab", state: "", draw: () => [element] };
  }
  if (!Object.hasOwn(RUN_VIEWS, route.view)) throw new Error("There is no such page.");
  const run = await loadRun(route.query.run);
  if (!run) return { state: "", follows: "running", draw: () => [emptyState("Waiting for the run to begin.")] };
  const [tab, build] = RUN_VIEWS[route.view];
  const view = await build(run, route);
  const notices = route.view === "run" ? run.notices.map((text) => notice(text)) : [];
  return {
    title: [view.title, run.suite].filter(Boolean).join(" · "),
    state: JSON.stringify([run.id, statusOf(run), run.is_going, route.view === "run" && [run.usage, run.notices], view.state]),
    follows: await followingOf(run),
    draw: () => [runHeader(run, tab), ...notices, [tab, "baseline"].includes(route.view) && selectionNotice(run), ...view.draw()],
  };
}

/**
 * Replaces the content. The reader keeps the place on a page that is drawn again or returned to.
 * @param {View} view
 * @param {Route} route
 */
function present(view, route) {
  const [page, entry] = [[route.view, route.query.run, route.query.case, route.query.page].join(), historyEntry()];
  const left = placeIn(main);
  const isNewEntry = entry !== drawn.entry;
  if (isNewEntry && drawn.entry) savePlace(drawn.entry, left);
  fill(main, view.draw());
  // Folds stay as they are from one episode or case to the next.
  const top = { top: 0, folds: route.view === drawn.view ? left.folds : {}, scrolls: [], focus: drawn.page && (left.focus || "main") };
  returnTo(main, (isNewEntry && savedPlace(entry)) || (page === drawn.page ? left : top));
  document.title = `${view.title ?? "Viewer"} · evalrun`;
  drawn = { state: view.state, view: route.view, page, entry };
}

/** Drawing again would close a menu that the reader has open. */
function isChoosing() {
  return CSS.supports("selector(:open)") && main.querySelector("select:open") !== null;
}

/** Keeps what was last shown, but for the claim that anything is running. */
function showLostServer() {
  fill(trouble, notice("The server has stopped. This page goes on when it is back, and evalrun serve shows the run's folder."));
  main.querySelectorAll(".badge.busy").forEach((it) => it.replaceWith(badge("no_contact")));
}

/** @returns {Promise<void>} */
async function visit(isPoll = false) {
  clearTimeout(pollTimer);
  const [ticket, route, began] = [++newestVisit, currentRoute(START.home), performance.now()];
  /** @type {View["follows"]} */
  let follows;
  try {
    const [view, { site, lab }] = await Promise.all([viewOf(route), features]);
    if (ticket !== newestVisit) return;
    const isNewEntry = historyEntry() !== drawn.entry;
    if (!isPoll || isNewEntry) {
      const tabs = [site && ["leaderboard", "Leaderboard"], site && ["runs", "Runs"], lab && ["lab", "Life lab"]];
      fill(siteTabs, tabLinks(tabs.filter((tab) => tab !== false), route.query.run ? "runs" : route.view));
    }
    if (!isPoll || isNewEntry || (view.state !== drawn.state && !isChoosing())) present(view, route);
    fill(trouble);
    follows = view.follows;
  } catch (error) {
    if (ticket !== newestVisit) return;
    if (error instanceof RunReplaced) return visit(isPoll);
    const message = error instanceof Error ? error.message : String(error);
    const isLost = error instanceof TypeError && /fetch|load failed/i.test(message);
    if (isLost) showLostServer();
    else present({ state: "", draw: () => [emptyState(message, " ", html("a", { href: `#${START.home}` }, "Back to the start"))] }, route);
    drawn.state = "failed";
    // A resumed run brings its server back, and under --watch a request can fall between two runs.
    follows = isLost ? "resting" : isPoll ? "running" : undefined;
  }
  // A large run is asked for less often, so that watching it does not slow it down.
  if (follows) pollAfter(Math.max(POLL_PAUSES[follows], 4 * (performance.now() - began)), follows);
}

/**
 * A resting view in a hidden tab asks for nothing until it is seen again.
 * @param {number} pause
 * @param {View["follows"]} follows
 */
function pollAfter(pause, follows) {
  pollTimer = setTimeout(() => (follows === "resting" && document.hidden ? pollAfter(POLL_PAUSES.resting, follows) : visit(true)), pause);
}

restoreTheme();
history.scrollRestoration = "manual";
const themeButton = html("button.button.square", { type: "button", title: "Light or dark", "aria-label": "Light or dark", click: switchTheme }, icon("theme"));
const brand = html("a.brand", { href: IS_EXHIBIT ? "/" : `#${START.home}`, "aria-label": "evalrun" }, html("span.logo"), html("span.name", {}, "evalrun"));
document.body.append(html("header.bar", {}, html("div", {}, brand, siteTabs, themeButton)), trouble, main);
addEventListener("hashchange", ({ oldURL }) => {
  const { hash } = new URL(oldURL);
  // An address with no view is the lab's on a server that opens on it.
  if (/^#(lab)?\?/.test(hash) || hash === "#lab") labAddress = hash;
  visit();
});
addEventListener("pagehide", () => savePlace(drawn.entry, placeIn(main)));
addEventListener("keydown", stepByKey);
visit();
