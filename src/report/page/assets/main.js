// Shows the view that the address names, and keeps a running run up to date.

import { features, loadRun, loadSite, START } from "./data.js";
import { fill, html, icon } from "./dom.js";
import { episodeList, episodePage } from "./episodes.js";
import { exhibit } from "./exhibit.js";
import { experiments, sideBySide } from "./experiments.js";
import { moment } from "./format.js";
import { baselineCases } from "./gate.js";
import { selectionNotice } from "./kept.js";
import { leaderboard, runList } from "./leaderboard.js";
import { overview } from "./overview.js";
import { GAMES } from "./registry.js";
import { currentRoute, link } from "./route.js";
import { stepByKey } from "./timeline.js";
import { badge, emptyState, notice } from "./widgets.js";

/** @import { Run } from "./data.js" */
/** @import { Piece } from "./dom.js" */
/** @import { Route } from "./route.js" */

/**
 * @typedef {object} View
 * @property {() => Piece[]} draw
 * @property {string} state A live view is drawn again only when this changes.
 * @property {string} [title]
 * @property {boolean} [isLive]
 */

const POLL_PAUSE = 400;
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
let [newestVisit, pollTimer, drawnState, drawnPlace] = [0, 0, "", ""];

/**
 * @param {string[][]} tabs Each view with its text.
 * @param {string} current
 * @param {string} [run]
 */
function tabLinks(tabs, current, run) {
  return tabs.map(([view, text]) => html("a", { id: `tab-${view}`, href: link(view, { run }), "aria-current": view === current && "page" }, text));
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
    html("h1", {}, run.suite, badge(run.status), run.shard && badge("shard", `Shard ${run.shard}`)),
    html("p.muted", { title: run.id }, `${moment(run.started)} · ${source}`),
    html("nav.tabs", { "aria-label": "Run" }, tabLinks(tabs, tab, run.key)),
  );
}

/**
 * @param {Route} route
 * @returns {Promise<View>}
 */
async function viewOf(route) {
  const exhibited = IS_EXHIBIT && (await loadRun(undefined));
  if (exhibited) return exhibit(exhibited, route);
  if (route.view === "leaderboard") return leaderboard(await loadSite());
  if (route.view === "runs") return runList(await loadSite(), route);
  const lab = [...GAMES.values()].find((game) => game.lab)?.lab;
  if (route.view === "lab" && lab && (await features).lab) {
    const element = await lab();
    return { title: "Lab", state: "", draw: () => [element] };
  }
  if (!Object.hasOwn(RUN_VIEWS, route.view)) throw new Error("There is no such page.");
  const run = await loadRun(route.query.run);
  if (!run) return { state: "", isLive: true, draw: () => [emptyState("Waiting for the run to begin.")] };
  const [tab, build] = RUN_VIEWS[route.view];
  const view = await build(run, route);
  const notices = route.view === "run" ? run.notices.map((text) => notice(text)) : [];
  return {
    title: [view.title, run.suite].filter(Boolean).join(" · "),
    state: run.id + run.status + view.state,
    isLive: START.mode === "server" && (run.status === "running" || (await features).repeats),
    draw: () => [runHeader(run, tab), ...notices, [tab, "baseline"].includes(route.view) && selectionNotice(run), ...view.draw()],
  };
}

/**
 * Replaces the content. Within one view the focus and the open folds stay as they were.
 * @param {View} view
 * @param {Route} route
 */
function present(view, route) {
  const place = [route.view, route.query.run, route.query.case, route.query.page].join();
  const focused = document.activeElement?.id;
  const folds = [...main.querySelectorAll("details")].map((fold) => fold.open);
  fill(main, view.draw());
  const newFolds = main.querySelectorAll("details");
  if (place === drawnPlace && newFolds.length === folds.length) newFolds.forEach((fold, index) => (fold.open = folds[index]));
  if (place !== drawnPlace) scrollTo(0, 0);
  const target = (focused && document.getElementById(focused)) || (drawnPlace && place !== drawnPlace && main);
  if (target) target.focus({ preventScroll: true });
  document.title = `${view.title ?? "Viewer"} · evalrun`;
  [drawnState, drawnPlace] = [view.state, place];
}

/** Drawing again would close a menu that the reader has open. */
function isChoosing() {
  return CSS.supports("selector(:open)") && main.querySelector("select:open") !== null;
}

async function visit(isPoll = false) {
  clearTimeout(pollTimer);
  const [ticket, route, began] = [++newestVisit, currentRoute(START.home), performance.now()];
  try {
    const [view, { site, lab }] = await Promise.all([viewOf(route), features]);
    if (ticket !== newestVisit) return;
    if (!isPoll) {
      const tabs = [site && ["leaderboard", "Leaderboard"], site && ["runs", "Runs"], lab && ["lab", "Life lab"]];
      fill(siteTabs, tabLinks(tabs.filter((tab) => tab !== false), route.query.run ? "runs" : route.view));
    }
    if (!isPoll || (view.state !== drawnState && !isChoosing())) present(view, route);
    fill(trouble);
    // A large run is asked for less often, so that watching it does not slow it down.
    const pause = Math.max(POLL_PAUSE, 4 * (performance.now() - began));
    if (view.isLive) pollTimer = setTimeout(() => visit(true), pause);
  } catch (error) {
    if (ticket !== newestVisit) return;
    const gone = "The server has stopped. The run's folder has its report.html, and evalrun serve shows it again.";
    const message = error instanceof Error ? error.message : String(error);
    if (error instanceof TypeError && /fetch|load failed/i.test(message)) fill(trouble, notice(gone));
    else fill(main, emptyState(message, " ", html("a", { href: `#${START.home}` }, "Back to the start")));
    drawnState = "";
    // Under --watch, a request can fall between two runs.
    if (isPoll && !(error instanceof TypeError)) pollTimer = setTimeout(() => visit(true), POLL_PAUSE);
  }
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

const themeButton = html("button.button.square", { type: "button", title: "Light or dark", "aria-label": "Light or dark", click: switchTheme }, icon("theme"));
const brand = html("a.brand", { href: IS_EXHIBIT ? "/" : `#${START.home}` }, html("span.logo"), "evalrun");
document.body.append(html("header.bar", {}, html("div", {}, brand, siteTabs, themeButton)), trouble, main);
addEventListener("hashchange", () => visit());
addEventListener("keydown", stepByKey);
visit();
