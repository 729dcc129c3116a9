// The page on a server: a live run, and the predecessors' files.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, afterEach, before, beforeEach, test } from "node:test";

import { launch, offScreen, Project, sees, watched } from "./support.js";

const PREDECESSORS = path.join(import.meta.dirname, "../../../shared/data/predecessors");
let browser, project;

before(async () => (browser = await launch()));
after(() => browser?.close());
beforeEach(() => (project = new Project()));
afterEach(() => project.close());

test("a live run is up before the first reply, and fills in", async () => {
  const allow = await project.heldModel("held");
  const tasks = [{ game: "gomoku", rounds: 2, openings: "empty" }];
  project.write("suite.yaml", { models: ["held"], controls: [], concurrency: 1, tasks });
  const running = project.start("suite.yaml", "--show-web", "--web-port", "0");
  await watched(browser, await running.address(), async (page) => {
    await sees(page, ".card", "1 being played, 1 waiting");
    await page.getByRole("link", { name: "Episodes", exact: true }).click();
    await sees(page, "tr", /round 2.*Waiting/);
    await page.locator("tr", { hasText: "Playing" }).locator("a").click();
    await sees(page, ".panel", "Waiting for a reply");
    allow(1);
    await sees(page, "output", "Move 2 of 2");
    allow(1);
    await sees(page, "output", "Move 4 of 4");
    await sees(page, ".attempt > pre", "Move: ");
    await page.getByRole("link", { name: "Overview" }).click();
    await page.locator(".thumbnail .stone").nth(3).waitFor();
    allow(Infinity);
    await sees(page, "h1", "Complete");
    await sees(page, ".tile", "2all finished");
    assert.equal((await running.ended).code, 0);
    // The server is gone, so a further request would be a console error.
    await page.getByRole("link", { name: "Episodes", exact: true }).click();
    await sees(page, "th", "2 episodes");
    await page.waitForTimeout(1000);
  });
});

test("under --watch the page follows each new run", async () => {
  const suite = (rounds) => project.write("suite.yaml", { controls: ["random"], tasks: [{ game: "life", rounds }] });
  suite(2);
  await watched(browser, await project.start("suite.yaml", "--watch", "--show-web", "--web-port", "0").address(), async (page) => {
    await sees(page, ".tile", "2all finished");
    suite(13);
    await sees(page, ".tile", "13all finished");
  });
});

test("every predecessor's file has its replays", async () => {
  await watched(browser, `${await project.start("serve", PREDECESSORS, "--port", "0").address()}#runs`, async (page) => {
    for (const name of ["gomokubench", "llmcheesbench", "game-of-life-bench"]) {
      await page.getByRole("link", { name: "Runs" }).click();
      await page.getByRole("link", { name }).first().click();
      await page.getByRole("link", { name: "Episodes", exact: true }).click();
      await sees(page, "th", /\d+ episodes/);
      await page.locator("tbody a").first().click();
      await page.locator(".board :is(.stone, .piece, .alive)").first().waitFor();
    }
  });
});

test("each predecessor's table has the figure that ranks it, also on a phone", async () => {
  const look = async (page) => {
    await sees(page, "p code", "cbi");
    const headings = await page.locator("thead .ranking").allTextContents();
    assert.deepEqual([...new Set(headings)].sort(), ["Best", "CBI", "Gomokubench score"]);
    for (const table of await page.locator("table:has(.ranking)").all()) {
      const figures = (await table.locator("td.ranking").allTextContents()).map((text) => Number(text.replace("−", "-")));
      assert.deepEqual(figures, figures.toSorted((a, b) => b - a));
    }
    assert.deepEqual(await offScreen(page, "td.ranking, td.score"), []);
    assert.doesNotMatch(await page.locator("main").textContent(), /`/);
  };
  await watched(browser, await project.start("serve", PREDECESSORS, "--port", "0").address(), look, { viewport: { width: 360, height: 700 } });
});

test("chess show-web writes a page beside the result, and serves it", async () => {
  fs.copyFileSync(path.join(PREDECESSORS, "llmcheesbench-scripted-random.json"), project.path("result.json"));
  const address = await project.start("chess", "show-web", "result.json", "--port", "0").address();
  for (const place of [address, project.url("result.html")]) {
    await watched(browser, place, (page) => sees(page, ".masthead", "played by LLMCheesBench"));
  }
});
