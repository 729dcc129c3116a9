// Where the points went: each kind of mistake, and the way to its episodes.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, test } from "node:test";

import { byPosition, ILLEGAL, positionsTask, RIGHT, WRONG } from "./positions.js";
import { launch, offScreen, Project, sees, watched } from "./support.js";

const project = new Project();
let browser;

before(async () => {
  browser = await launch();
  await project.model("m", byPosition((index) => (index < 2 ? ILLEGAL : index < 5 ? WRONG : RIGHT)));
  project.write("suite.yaml", { models: ["m"], controls: ["random"], attempts: 1, tasks: [positionsTask(project, 10)] });
  await project.run("suite.yaml", "--out", "out");
});

after(async () => {
  project.close();
  await browser?.close();
});

for (const width of [1280, 390]) {
  test(`a kind leads to its episodes, and each says what was wrong, at ${width} pixels`, () =>
    watched(browser, project.url("out/report.html"), async (page) => {
      await sees(page, ".mistakes tr", /Weaker move.*30\.0 3 episodes/);
      assert.deepEqual(await offScreen(page, ".mistakes a"), []);
      await page.locator(".mistakes a", { hasText: "2 episodes" }).click();
      await sees(page, "tbody tr", /p0.*Illegal.*the pawn on a2 cannot reach a8/);
      assert.equal(await page.locator("tbody tr").count(), 2);
      await page.getByLabel("Mistake").selectOption({ label: "Weaker move (3)" });
      await page.getByRole("link", { name: "p2" }).click();
      await sees(page, ".feedback", "a3 is not the answer. a4 was right.");
      await sees(page, ".actions", "1 of 3");
    }, { viewport: { width, height: 800 } }));
}

test("a run of an earlier release has its mistakes in a report's page", async () => {
  fs.cpSync(new URL("../fixtures/format-1/run", import.meta.url), project.path("old"), { recursive: true });
  await project.run("report", "old", "--out", "old.html");
  await watched(browser, `${project.url("old.html")}#run`, async (page) => {
    await page.locator(".mistakes a").first().click();
    await page.locator("tbody a").first().click();
    await sees(page, ".feedback bdi", /\w/);
  });
});
