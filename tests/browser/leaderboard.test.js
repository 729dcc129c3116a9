// The leaderboard page, of a suite with two like tasks, whose run has been copied.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, test } from "node:test";

import { GLIDER, launch, offScreen, Project, sees, watched } from "./support.js";

const BLOCK = GLIDER.replace(/^.{26}/, "11000000/11000000/00000000");
const project = new Project();
let browser, address, board;

before(async () => {
  browser = await launch();
  await project.model("steady");
  // Two trials that far apart give an interval many times as wide as any score.
  await project.model("erratic", () => `Answer: ${project.requests % 2 ? GLIDER : BLOCK}`, "other");
  const tasks = ["first", "second"].map((id) => ({ id, game: "life", rounds: 2 }));
  for (const model of ["steady", "erratic"]) {
    project.write("suite.yaml", { models: [model], controls: ["random", "engine"], concurrency: 1, tasks });
    await project.run("suite.yaml", "--out", `results/${model}`);
  }
  fs.cpSync(project.path("results/steady"), project.path("results/copy"), { recursive: true });
  await project.run("report", "--out", "board.json");
  board = JSON.parse(fs.readFileSync(project.path("board.json")));
  address = await project.start("serve", "--port", "0").address();
});

after(async () => {
  project.close();
  await browser?.close();
});

test("the overall scores stand at the top with their intervals, also on a phone", () =>
  watched(browser, address, async (page) => {
    const top = page.locator(".card").first();
    await sees(page, ".card h2", "Overall");
    const shown = await top.locator(".score strong").allTextContents();
    assert.equal(shown.length, 2);
    assert.deepEqual(shown, board.overall.map((it) => it.score.toFixed(1).replace("-", "−")));
    for (const interval of await top.locator(".score small").allTextContents()) assert.match(interval, /\d to /);
    assert.deepEqual(await offScreen(page, ".score strong, .bar a, .bar button"), []);
    await page.getByRole("link", { name: "Runs" }).click();
    await sees(page, "td", "Complete");
    assert.deepEqual(await offScreen(page, "tbody td"), []);
  }, { viewport: { width: 360, height: 700 } }));

test("the rows of two tasks are told apart, and a copied run counts once", () =>
  watched(browser, address, async (page) => {
    await sees(page, ".ranked", "steady in second");
    const names = await page.locator(".ranked a").allTextContents();
    assert.deepEqual(names.filter((name) => name.includes(" in ")).sort(), ["erratic in first", "erratic in second", "steady in first", "steady in second"]);
    assert.equal(await page.locator(".history").count(), 0);
    await page.getByRole("link", { name: "Runs" }).click();
    await sees(page, ".masthead", "2 saved runs");
  }));

test("one wide interval does not flatten the plots", () =>
  watched(browser, address, async (page) => {
    await sees(page, ".ranked", "steady in second");
    const { rows } = board.tables[0];
    const [best, widest] = [(row) => row.score, (row) => row.interval?.[1] ?? 0].map((figure) => Math.max(...rows.map(figure)));
    assert.ok(widest > 2 * best, `${widest} against ${best}`);
    const card = page.locator(".card", { hasText: "against cost" });
    for (const ticks of [".axis span", ".chart .rule ~ .tick.ends"]) {
      const values = (await card.locator(ticks).allTextContents()).map(Number).filter(Number.isFinite);
      assert.ok(Math.max(...values) >= best && Math.max(...values) < 2 * best, String(values));
    }
    assert.ok((await card.locator(".interval.cut").count()) > 0);
  }));
