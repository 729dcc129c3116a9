// Across runs: the leaderboard, score against cost, each row's history, and the list of runs.

import { measureOf, metricsTable, plot, scoreChart, scoreTicks, ticksTo } from "./charts.js";
import { fullCost, START } from "./data.js";
import { html, svg } from "./dom.js";
import { counted, dollars, fixed, moment, range, settingsLine, whole } from "./format.js";
import { overallCard } from "./overall.js";
import { link } from "./route.js";
import { tagPlots } from "./tags.js";
import { stackedTable } from "./verdicts.js";
import { badge, card, emptyState, folded, noteLine, notice, paged, statusBadges, table, who } from "./widgets.js";

/** @import { Point, Ranking, Ratings, Site, Standing } from "./data.js" */
/** @import { View } from "./main.js" */
/** @import { Route } from "./route.js" */

/** On a server, a run can come, end or go at any time. */
const FOLLOWS_SITE = START.mode === "server" ? "resting" : undefined;

/** @param {Ranking} ranking */
function costPlot(ranking) {
  const { name, rows, ticks, decimals } = measureOf(ranking.rows, ranking);
  const models = rows.filter((row) => !row.control && row.score !== null);
  const priced = models.filter((row) => fullCost(row.usage) !== null);
  if (!priced.some((row) => fullCost(row.usage))) return null;
  const costs = ticksTo(1.05 * Math.max(...priced.map((row) => fullCost(row.usage) ?? 0)), 4);
  const across = { ticks: costs, label: "Cost of all cases; numbers are ranks", write: (/** @type {number} */ usd) => `$${usd}` };
  const figure = plot(`${name} against cost`, across, { ticks }, (x, y) => {
    const end = x(costs[costs.length - 1]);
    const yardsticks = rows.filter((row) => row.control && row.score !== null).flatMap(({ score, player }) => {
      const level = y(score ?? 0);
      return [svg("line.yardstick", { x1: x(0), x2: end, y1: level, y2: level }), svg("text.tick.starts", { x: x(0) + 4, y: level - 4 }, player)];
    });
    const points = priced.map((row) => {
      const [cx, cy] = [x(fullCost(row.usage) ?? 0), y(row.score ?? 0)];
      return svg(
        "g",
        {},
        svg("title", {}, `${row.label}: ${fixed(row.score, decimals)} for ${dollars(fullCost(row.usage))}`),
        row.interval && svg("line.whisker", { x1: cx, x2: cx, y1: y(row.interval[0]), y2: y(row.interval[1]) }),
        svg("circle.point", { cx, cy, r: 9 }),
        svg("text.inside", { x: cx, y: cy + 4 }, row.rank),
      );
    });
    return [yardsticks, points];
  });
  const unpriced = models.filter((row) => !priced.includes(row)).map((row) => row.label);
  if (unpriced.length > 0) figure.append(html("p.muted", {}, `Not plotted, since the cost is unknown: ${unpriced.join(", ")}.`));
  return figure;
}

/**
 * One row's scores, oldest first, each a link to its run.
 * @param {Point[]} points
 * @param {number} highest
 */
function historyLine(points, highest) {
  /** @type {(place: number, score: number) => number[]} */
  const at = (place, score) => [6 + (188 * place) / (points.length - 1), 42 - (38 * Math.max(0, Math.min(highest, score))) / highest];
  /** @param {number} end */
  const edge = (end) => points.map((point, place) => at(place, point.interval?.[end] ?? point.score));
  const dots = points.map((point, place) => {
    const [cx, cy] = at(place, point.score);
    const label = `${moment(point.started)}: ${fixed(point.score)}`;
    return svg("a", { href: link("run", { run: point.run }), "aria-label": label }, svg("title", {}, label), svg("circle.point", { cx, cy, r: 3.5 }));
  });
  return svg(
    "svg.chart.history",
    { viewBox: "0 0 200 46" },
    svg("polygon.band", { points: [...edge(1), ...edge(0).reverse()].join(" ") }),
    svg("polyline.curve", { points: points.map((point, place) => at(place, point.score)).join(" ") }),
    dots,
  );
}

/**
 * @param {Ranking} ranking
 * @param {Point[][]} histories
 */
function historyFigure({ rows, metrics }, histories) {
  const lines = rows.map((row, place) => ({ row, points: histories[place] })).filter((it) => !it.row.control && it.points.length > 1);
  if (lines.length === 0) return null;
  const highest = Math.max(...scoreTicks(metrics, lines.flatMap((line) => line.points)));
  const list = stackedTable(lines, [
    { heading: "Model", cell: ({ row }) => who(row) },
    { heading: "Runs, oldest first", cell: ({ points }) => historyLine(points, highest) },
    { heading: "First → last", kind: "figure", cell: ({ row, points }) => `${fixed(points[0].score)} → ${fixed(row.score)}` },
  ]);
  return html("figure", {}, html("figcaption", {}, "History"), list);
}

/**
 * @param {Ranking} given
 * @param {Point[][]} histories
 * @param {Set<string>} trials The keys of the runs that had a `--limit`.
 */
function rankingCard(given, histories, trials) {
  // Only its label tells a model's row from one of another task, or of an edited model file.
  const ranking = { ...given, rows: given.rows.map((row) => (row.control ? row : { ...row, player: row.label })) };
  const { rows, metrics, tasks, game, imported_from: program } = ranking;
  const measure = measureOf(given.rows, given);
  /** @param {Standing} row */
  const name = (row) => html("span.ranked", {}, html("span.rank", {}, row.rank), who(row, link("run", { run: row.run })));
  const figures = [costPlot(ranking), measure.name === "Score" && historyFigure(ranking, histories)].filter(Boolean);
  // A trial that shares a table with a whole run has played all the cases of that task.
  const isTrial = rows.every((row) => trials.has(row.run));
  return card(
    [program ?? tasks.join(", "), !tasks.includes(game) && badge(game), isTrial && badge("trial"), html("span.aside.muted", {}, counted(ranking.cases, "case"))],
    settingsLine({ ...ranking.settings, split: ranking.split, seed: program ? null : ranking.seed }),
    scoreChart(rows, ranking, name, [{ heading: "Cost", kind: "figure.extra", cell: (row) => !row.control && dollars(fullCost(row.usage)) }]),
    tagPlots(measure.rows, measure.name, measure.ticks),
    figures.length > 0 && html("div.figures", {}, figures),
    folded("All metrics", metricsTable(rows, metrics)),
    ranking.notes.map(noteLine),
  );
}

/** @param {Ratings} ratings */
function ratingsCard({ game, rows }) {
  return card(
    ["Ratings", badge(game)],
    "From matches of model against model, on the Elo scale.",
    table(rows, [
      { heading: "Model", cell: (row) => who(row) },
      { heading: "Rating", kind: "figure", cell: (row) => html("strong", {}, fixed(row.rating, 0)) },
      { heading: "95% interval", kind: "figure", cell: (row) => range(row.interval, (end) => fixed(end, 0)) },
      { heading: "Cases", kind: "figure", cell: (row) => whole(row.cases) },
    ]),
  );
}

function noRuns() {
  return emptyState("There is no complete run yet. ", html("code", {}, "evalrun suites/nightly.yaml"), " makes one, and needs no key.");
}

/**
 * @param {string} title
 * @param {string} subtitle
 */
export function pageHeading(title, subtitle) {
  return html("header.masthead", {}, html("h1", {}, title), html("p.muted", {}, subtitle));
}

/**
 * @param {Site} site
 * @returns {View}
 */
export function leaderboard({ leaderboard: board, runs, history: histories, notices }) {
  const { overall, overall_groups: groups, tables, ratings, warnings } = board;
  const trials = new Set(runs.filter((run) => run.limit !== null).map((run) => run.key));
  const draw = () => [
    pageHeading("Leaderboard", "Only rows that met the same cases under the same settings share a table. Of several runs, the latest counts."),
    ...notices.map((text) => notice(text)),
    ...groups.map((group, place) => overallCard(overall.filter((it) => it.group === place), { ...group, title: group.title.replace(/^overall: /, "") })),
    warnings.length > 0 && folded(`${counted(warnings.length, "result")} left out`, warnings.map((text) => notice(text))),
    ...tables.map((ranking, place) => rankingCard(ranking, histories[place], trials)),
    ...ratings.map(ratingsCard),
    tables.length === 0 && noRuns(),
  ];
  return { title: "Leaderboard", state: JSON.stringify([board, histories, notices]), follows: FOLLOWS_SITE, draw };
}

/**
 * @param {Site} site
 * @param {Route} route
 * @returns {View}
 */
export function runList({ runs, notices }, route) {
  const [shown, pager] = paged(route, runs.toSorted((a, b) => b.started.localeCompare(a.started)));
  const list = stackedTable(shown, [
    { heading: "Suite", cell: (run) => html("span.who", {}, html("a", { href: link("run", { run: run.key }) }, run.suite), html("small", {}, moment(run.started))) },
    { heading: "Status", cell: (run) => statusBadges(run) },
    { heading: "Models", kind: "models", cell: (run) => run.models.join(", ") || html("span.muted", {}, "controls only") },
    { heading: "Episodes", kind: "figure", cell: (run) => whole(run.episodes) },
    { heading: "Cost", kind: "figure", cell: (run) => dollars(run.usage.usd) },
  ]);
  const draw = () => [
    pageHeading("Runs", `${counted(runs.length, "saved run")}, newest first.`),
    ...notices.map((text) => notice(text)),
    runs.length ? html("section.card", {}, list, pager) : noRuns(),
  ];
  return { title: "Runs", state: JSON.stringify([shown, runs.length, notices]), follows: FOLLOWS_SITE, draw };
}
