// Each view of report.html, in Firefox.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { inFirefox } from "./firefox.js";
import { byPosition, positionsTask, RIGHT, WRONG } from "./positions.js";
import { Project } from "./support.js";

const project = new Project();

after(() => project.close());

test("Firefox shows a gate, its cases, the grid and each game's replay", async () => {
  const games = [{ game: "gomoku", opponent: "random", rounds: 1, max_moves: 8 }, { game: "life", rounds: 1 }];
  project.write("games.yaml", { controls: ["random"], tasks: games });
  project.write("gate.yaml", { controls: ["random"], tasks: [positionsTask(project, 12)] });
  await project.model("old", () => RIGHT);
  await project.model("new", byPosition((index) => (index < 2 ? RIGHT : WRONG)));
  await project.run("games.yaml", "--out", "games");
  await project.run("gate.yaml", "--model", "old", "--out", "before");
  await project.exits(1, "gate.yaml", "--model", "new", "--out", "now", "--baseline", "before");

  await inFirefox(project, async ({ send, find, click, evaluate }) => {
    await send("SetWindowRect", { width: 500, height: 800 });
    await send("Navigate", { url: project.url("now/report.html") });
    await find("//h2[contains(., 'Against the baseline') and contains(., 'Failed')]");
    const boxes = await evaluate(() => [...document.querySelectorAll(".stacked td, .score, .dot")].map((it) => it.getBoundingClientRect().toJSON()));
    assert.ok(boxes.length >= 10 && boxes.every((box) => box.width > 0 && box.right <= 500), JSON.stringify(boxes));
    await click("//a[contains(., '10 of 12 cases changed')]");
    await click("//a[. = 'p11']");
    await find(`//article/pre[. = '${WRONG}']`);
    assert.equal(await evaluate(() => document.querySelectorAll(".board .piece").length), 4);
    await click("//a[. = 'Experiments']");
    await click("//a[contains(@class, 'difference')]");
    await find("//section[@class = 'half'][2]//*[contains(@class, 'board')]");

    await send("Navigate", { url: `${project.url("games/report.html")}#episodes` });
    await click("//tbody//a");
    await click("//button[@aria-label = 'To the start']");
    await click("//button[@aria-label = 'Forward']");
    assert.equal(await evaluate(() => document.querySelectorAll(".board .stone").length), 1);
    await click("//a[. = 'Episodes']");
    await click("(//tbody//a)[last()]");
    await find("//figcaption[contains(., 'Among random boards')]");
  });
});
