// Finding one's way through a report: Previous and Next, Back, links to a step, and the theme.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { launch, Project, sees, watched } from "./support.js";

const project = new Project();
let browser;

const open = (address, look, options) => watched(browser, project.url("run/report.html") + address, look, options);
const click = (page, name) => page.getByRole("link", { name, exact: true }).first().click();

before(async () => {
  browser = await launch();
  await project.model("feeble");
  await project.model("rival");
  const tasks = [
    { game: "life", rounds: 60 },
    { id: "duel", game: "gomoku", rounds: 1, size: 9, opponent: { model: "rival" } },
    { id: "tactics", game: "gomoku", positions: { set: "tactics", sample: 4 } },
    { id: "puzzles", game: "chess", positions: { file: "puzzles.epd" } },
  ];
  project.write("puzzles.epd", '6k1/5ppp/8/8/8/8/8/R3K3 w - - bm Ra8#; id "back-rank";\n');
  project.write("suite.yaml", { models: ["feeble"], controls: ["random"], tasks });
  await project.run("suite.yaml", "--out", "run");
});

after(async () => {
  project.close();
  await browser?.close();
});

test("Next and Previous follow the list's filter and order, across its pages", () =>
  open("#episodes?task=life&sort=highest", async (page) => {
    const listed = () => page.locator("tbody a").evaluateAll((links) => links.map((link) => link.href));
    await sees(page, "th", "120 episodes");
    const first = await listed();
    await click(page, "Next page");
    await sees(page, ".pager", "51–100");
    const expected = [...first.slice(47), ...(await listed()).slice(0, 2)];
    await page.goto(expected[0]);
    for (const [place, address] of expected.entries()) {
      await sees(page, ".actions", `${48 + place} of 120`);
      assert.equal(page.url(), address);
      await click(page, "Next episode");
    }
    await sees(page, ".actions", "53 of 120");
    await click(page, "Previous episode");
    await click(page, "52 of 120");
    await sees(page, ".pager", "51–100");
    assert.equal(await page.getByLabel("Order").inputValue(), "highest");
  }));

test("Back and a reload keep the scroll, the focus and the open folds", () =>
  open("#episodes", async (page) => {
    const link = page.locator("tbody a").nth(40);
    await link.scrollIntoViewIfNeeded();
    const top = await page.evaluate(() => scrollY);
    assert.ok(top > 500);
    await link.click();
    await page.locator("summary", { hasText: "Prompt" }).click();
    await page.goBack();
    await sees(page, "th", "episodes");
    assert.equal(await page.evaluate(() => scrollY), top);
    assert.ok(await link.evaluate((it) => it === document.activeElement));
    await page.reload();
    await sees(page, "th", "episodes");
    assert.equal(await page.evaluate(() => scrollY), top);
    await page.goForward();
    await sees(page, "details[open]", "Prompt");
  }));

test("the address leads to a step of Life, and to each side's step", () =>
  open("#episodes?task=life", async (page) => {
    await page.locator("tbody a").first().click();
    await sees(page, "output", "Step 0 of 32");
    for (let step = 0; step < 3; step++) await page.getByRole("button", { name: "Forward" }).click();
    await watched(browser, page.url(), async (other) => {
      await sees(other, "output", "Step 3 of 32");
      assert.equal(await other.getByRole("button", { name: "Pause" }).count(), 0);
    }, { reducedMotion: "no-preference" });

    await page.goto(`${project.url("run/report.html")}#episodes?task=tactics`);
    await sees(page, "th", "8 episodes");
    await page.locator("tbody a").first().click();
    await click(page, "Side by side");
    await page.locator(".half").nth(0).getByRole("button", { name: "To the start" }).click();
    await page.locator(".half").nth(1).getByRole("button", { name: "Back" }).click();
    const steps = await page.locator("output").allTextContents();
    assert.match(steps[0], /^Move 0 of/);
    await watched(browser, page.url(), async (other) => {
      await sees(other, "output", "Move");
      assert.deepEqual(await other.locator("output").allTextContents(), steps);
    });
  }));

test("a failed puzzle of either game says so, in the list and on its page", async () => {
  for (const task of ["tactics", "puzzles"]) {
    await open(`#episodes?task=${task}`, async (page) => {
      await page.getByLabel("Outcome").selectOption({ label: "Not solved" });
      await page.locator('tbody a[href*="not_solved"]').first().waitFor();
      for (const line of await page.locator("tbody tr").all()) assert.equal(await line.locator("strong").textContent(), "0");
      await page.locator("tbody a").first().click();
      await sees(page, ".facts .badge", "Not solved");
    });
  }
  await open("#episodes?task=life&outcome=not_solved", (page) => sees(page, ".empty", "No episode"));
});

test("a model opponent has its name", () =>
  open("#episodes?task=duel", async (page) => {
    await page.locator("tbody a").first().click();
    await sees(page, ".facts", "Against rival");
    assert.deepEqual([...new Set(await page.locator(".story .opponent .mover").allTextContents())], ["rival"]);
    await page.getByRole("button", { name: "All moves" }).click();
    await sees(page, ".turn h3", "· rival");
  }));

test("the theme is remembered", () =>
  open("", async (page) => {
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.getByRole("button", { name: "Light or dark" }).click();
    const dark = await background();
    assert.notEqual(dark, light);
    await page.reload();
    await sees(page, "h1", "suite");
    assert.equal(await background(), dark);
  }));
