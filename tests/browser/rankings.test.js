// The overall score, plots against a tag, round robins and ladders.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, afterEach, before, beforeEach, test } from "node:test";

import { byPosition, positionsTask, RIGHT, WRONG } from "./positions.js";
import { launch, offScreen, Project, sees, watched } from "./support.js";

let browser, project;

before(async () => (browser = await launch()));
after(() => browser?.close());
beforeEach(() => (project = new Project()));
afterEach(() => project.close());

/** Plays a suite, and gives `look` its page on a phone, and its run.json. */
async function played(suite, look) {
  project.write("suite.yaml", suite);
  await project.run("suite.yaml", "--out", "run");
  const run = JSON.parse(fs.readFileSync(project.path("run/run.json")));
  await watched(browser, project.url("run/report.html"), (page) => look(page, run), { viewport: { width: 360, height: 700 } });
}

const written = (value, decimals = 1) => value.toFixed(decimals).replace("-", "−");

test("overall leads the page, and is plotted against each tag of a matrix", async () => {
  await project.model("server", byPosition((index, _, { step, effort }) => (index < step / 100 + (effort === "high" ? 3 : 0) ? RIGHT : WRONG)));
  const matrix = { step: [800, 100, 200], effort: ["low", "high"] };
  const model = { id: "ckpt-{{ step }}-{{ effort }}", extends: "server", extra_body: { step: "{{ step }}", effort: "{{ effort }}" }, matrix };
  const tasks = [positionsTask(project, 12), positionsTask(project, 10, { id: "fewer" })];
  await played({ models: [model], controls: ["random", "engine"], tasks }, async (page, { overall }) => {
    await sees(page, ".card:first-of-type h2", "Overall");
    const figures = overall.map(({ player, score, interval }) => `${player}${written(score)}${interval.map((end) => written(end)).join(" to ")}`);
    assert.deepEqual(await page.locator(".overall tbody tr").allTextContents(), figures);
    assert.deepEqual(await offScreen(page, ".overall .score"), []);

    const plot = page.locator("figure", { hasText: "Overall against step" });
    assert.deepEqual((await plot.locator(".legend > span").allTextContents()).sort(), ["effort high", "effort low"]);
    const lines = await plot.locator(".curve").evaluateAll((all) => all.map((line) => [...line.points].map(({ x, y }) => [x, y])));
    assert.equal(lines.length, 2);
    for (const [first, second, third] of lines) {
      assert.ok(Math.abs((third[0] - first[0]) / (second[0] - first[0]) - 7) < 0.01, "steps stand at their distances");
      assert.ok(first[1] > second[1] && second[1] > third[1], "the score rises");
    }
    await sees(page, "figure", /Score against effort.*low.*high/);
  });
});

test("a round robin has a cross table, and each model lists its own side of every game", async () => {
  await Promise.all([project.model("first"), project.model("second"), project.model("mute", () => "No idea.")]);
  const task = { game: "gomoku", opponent: "round-robin", rounds: 2, max_moves: 8 };
  await played({ models: ["first", "second", "mute"], attempts: 1, tasks: [task] }, async (page) => {
    await sees(page, "figcaption", "Cross table");
    const cells = await page.locator(".cross tbody tr").evaluateAll((rows) => rows.map((row) => [...row.querySelectorAll("td")].map((it) => it.textContent)));
    assert.deepEqual(cells, [["–", "50.00–2–0", "100.02–0–0"], ["50.00–2–0", "–", "100.02–0–0"], ["0.00–0–2", "0.00–0–2", "–"]]);
    await page.getByRole("link", { name: "mute", exact: true }).click();
    await sees(page, "tr", /round \d.*mute/);
    assert.equal(await page.locator("tbody tr", { hasText: /mute.*Forfeit/ }).count(), 4);
    await page.locator("tbody a").first().click();
    await sees(page, ".facts", /first|second/);
    await sees(page, ".attempt > pre", "No idea.");

    await page.goto(`${project.url("run/report.html")}#compare?a=0&b=2&case=opening-001`);
    await page.getByLabel("Round").selectOption({ label: "Rounds 2 and 3" });
    await page.locator(".half .facts", { hasText: "Against second" }).nth(1).waitFor();
    assert.deepEqual(await page.getByLabel("Round").locator("option").allTextContents(), ["Round 1", "Rounds 2 and 3", "Round 4", "Rounds 5 and 6"]);
  });
});

test("a ladder shows the rating with its interval, and compares the rows by it", async () => {
  await Promise.all([project.model("one"), project.model("other")]);
  await played({ models: ["one", "other"], controls: [], tasks: [{ game: "gomoku", opponent: "ladder", rounds: 4, max_moves: 20 }] }, async (page, { rows }) => {
    const figures = rows.map(({ metrics: it }) => `${written(it.rating, 0)}${written(it.rating_low, 0)} to ${written(it.rating_high, 0)}`);
    assert.deepEqual(await page.locator(".scores td.score").allTextContents(), figures);
    await sees(page, "figure", /Against each rung.*rated/);
    await sees(page, ".pairs", /by the rows' own intervals.*Rating/);
  });
});

test("an adaptive task shows the horizon, and the share solved at each depth with its curve", async () => {
  const positions = { set: "mates", categories: ["mate-1", "mate-2"], adaptive: true, sample: 8 };
  await played({ controls: ["greedy"], tasks: [{ game: "chess", positions }] }, async (page, { rows: [{ metrics: it, levels }] }) => {
    const figure = `${written(it.horizon, 1)}${written(it.horizon_low, 1)} to ${written(it.horizon_high, 1)}`;
    assert.deepEqual(await page.locator(".scores td.score").allTextContents(), [figure]);
    const solved = levels.map((/** @type {any} */ result) => `greedy (control), ${result.level}: ${result.solved} of ${result.puzzles} solved`);
    assert.deepEqual(await page.locator(".chart circle title").allTextContents(), solved);
    assert.equal(await page.locator(".chart .curve").count(), 1);
    await page.getByText("Solved at each level").click();
    await sees(page, ".cross", /mate-1.*mate-2.*fitted/);
    assert.deepEqual(await offScreen(page, ".figures .chart, .figures .legend span"), []);
  });
});
