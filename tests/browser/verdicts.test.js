// The verdicts on the page: against a baseline, and between two rows.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { byPosition, ILLEGAL, positionsTask, RIGHT, WRONG } from "./positions.js";
import { launch, offScreen, Project, sees, watched } from "./support.js";

const project = new Project();
let browser, gateText, pairsText;

const open = (run, address, look, options) => watched(browser, project.url(`${run}/report.html`) + address, look, options);

before(async () => {
  browser = await launch();
  const tasks = [positionsTask(project, 60, { repeats: 2, expect: { score: { min: 75.00001 } } }), positionsTask(project, 1, { id: "steady" })];
  project.write("gate.yaml", { controls: [], attempts: 1, concurrency: 1, tasks });
  await project.model("old", () => RIGHT, "ckpt-100");
  await project.model("new", byPosition((index, repeat) => (index >= 30 && repeat === 2 ? WRONG : RIGHT)), "ckpt-400");
  await project.run("gate.yaml", "--model", "old", "--out", "before");
  gateText = await project.exits(1, "gate.yaml", "--model", "new", "--out", "now", "--baseline", "before");

  // All three score 0 on the first ten, but only `sloppy` does so by illegal moves.
  await project.model("careful", byPosition((index) => (index < 10 ? WRONG : RIGHT)));
  await project.model("sloppy", byPosition((index) => (index < 10 ? ILLEGAL : RIGHT)));
  await project.model("weak", byPosition((index) => (index < 10 || index === 11 ? WRONG : RIGHT)));
  const gate = { metrics: ["score", "legal_rate"] };
  project.write("pairs.yaml", { models: ["careful", "sloppy", "weak"], controls: ["random"], attempts: 1, gate, tasks: [positionsTask(project, 12)] });
  pairsText = await project.run("pairs.yaml", "--out", "pairs");
});

after(async () => {
  project.close();
  await browser?.close();
});

test("the gate's card names both models, and writes no figure that misleads", () =>
  open("now", "", async (page) => {
    await sees(page, "tr", /tactics.*Baseline: old \(ckpt-100\).*Now: ckpt-400.*Regressed.*100\.0 → 75\.0/);
    await sees(page, "tr", /steady.*Same.*no case changed/);
    await sees(page, "tr", /Failed.*Score75at least 75\.00001/);
    assert.match(gateText, /score is 75, and `expect` asks for at least\s+75\.00001/);
  }));

test("every changed case is reachable, and opens on the round that changed", () =>
  open("now", "", async (page) => {
    await page.locator(".change a").first().click();
    await sees(page, ".titled", "round 2");
    await sees(page, ".attempt > pre", WRONG);
    await page.goBack();
    await page.getByRole("link", { name: "30 of 60 cases changed" }).click();
    await sees(page, ".pager", "1–50 of 60");
    const rows = await page.locator(".cases tbody tr").allTextContents();
    assert.deepEqual(rows.slice(0, 30), Array.from({ length: 30 }, (_, n) => `p${30 + n}Round 2: 100.0 → 0.0100.050.0−50.0`));
    assert.equal(rows[30], "p0100.0100.00.0");
    await page.getByRole("link", { name: "p59", exact: true }).click();
    await sees(page, ".titled", /p59.*round 2/);
  }));

test("a failed gate heads the page, and Next stays among its regressions", () =>
  open("now", "", async (page) => {
    await sees(page, "h1 .badge.bad", "Gate failed");
    assert.equal(await page.locator("h1 .badge.good").count(), 0);
    await page.locator(".change a").first().click();
    for (const number of [1, 2, 3]) {
      await sees(page, ".titled", new RegExp(`p${29 + number}.*round 2.*${number} of 30`));
      await page.getByRole("link", { name: "Next episode" }).click();
    }
    await page.getByRole("link", { name: "4 of 30" }).click();
    await sees(page, "h2", "case by case");
  }));

test("a phone has the figures of verdicts, bounds and cases on its screen", async () => {
  for (const [run, address] of [["now", ""], ["now", "#baseline"], ["pairs", ""], ["pairs", "#experiments"]]) {
    const look = async (page) => {
      await page.locator(".stacked .figure strong").first().waitFor();
      assert.deepEqual(await offScreen(page, ".stacked tbody tr > *, .stacked .change, .cases td"), [], `${run}${address}`);
    };
    await open(run, address, look, { viewport: { width: 360, height: 700 } });
  }
});

test("the overview has the terminal's paired verdicts, and leads to their cases", () =>
  open("pairs", "", async (page) => {
    await sees(page, "figcaption", "Against careful");
    const [, difference, low, high] = pairsText.replaceAll("-", "−").match(/legal_rate +(\S+) +(\S+) to (\S+) +regressed/);
    const row = page.locator(".pairs tr", { hasText: /sloppy.*Regressed.*Legal rate/ });
    assert.equal(await row.locator(".figure").nth(1).textContent(), `${difference}${low} to ${high}`);
    await row.getByRole("link", { name: "10 of 12 cases differ" }).click();
    await sees(page, "p", "Legal rate: B is ahead of A on 0, behind on 10 and level on 2.");
    await sees(page, ".pairs tr", /Regressed.*Legal rate/);
    await page.getByLabel("Metric").selectOption("score");
    await sees(page, "p", "Score: B is ahead of A on 0, behind on 0 and level on 12.");
  }));

test("any two models have the verdict of evalrun compare", async () => {
  const { rows } = JSON.parse(await project.run("compare", "pairs", "--json"));
  const told = rows.find((it) => it.base_player === "sloppy" && it.player === "weak" && it.metric === "legal_rate");
  await open("pairs", "#experiments", async (page) => {
    await page.getByLabel("A", { exact: true }).selectOption({ label: "weak · chess/plain" });
    await sees(page, "th", /^Aweak/);
    await page.getByLabel("B", { exact: true }).selectOption({ label: "sloppy · chess/plain" });
    await sees(page, "figcaption", /Against sloppy.*all pairs/);
    await sees(page, ".pairs tr", new RegExp(`weak.*${told.verdict}.*Legal rate.*${told.p_adjusted.toFixed(3)}`, "i"));
  });
});

test("side by side steps through the cases in the grid's order", () =>
  open("pairs", "#experiments?metric=legal_rate&sort=difference&order=descending", async (page) => {
    await page.locator(".grid .difference").first().click();
    for (const name of ["p10", "p11", "p0"]) {
      await sees(page, ".titled h2", new RegExp(`^${name}$`));
      await page.getByRole("link", { name: "Next case" }).click();
    }
  }));
