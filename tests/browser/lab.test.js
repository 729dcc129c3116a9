// The Life lab: drawing, settings, and a model's paid board.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, afterEach, before, beforeEach, test } from "node:test";

import { launch, Project, sees, until, watched } from "./support.js";

let browser, project;

before(async () => (browser = await launch()));
after(() => browser?.close());
beforeEach(() => (project = new Project()));
afterEach(() => project.close());

const lab = (...paths) => project.start("life", "serve", ...paths, "--port", "0");
const press = (page, name) => page.getByRole("button", { name }).click();
const drawing = (page) => page.locator(".editor .alive").getAttribute("d");

/** Three cells in the top row of a board of 8 by 8, by pointer and by key. */
async function drawBlinker(page) {
  const board = page.locator(".editor");
  const { width } = await board.boundingBox();
  for (const col of [2, 3]) await board.click({ position: { x: ((col + 0.5) * width) / 8, y: width / 16 } });
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("Space");
}

async function ask(page, model) {
  await page.getByLabel("Model").selectOption(model);
  await press(page, "Ask for a board");
}

function savedRun() {
  const [id, ...others] = fs.readdirSync(project.path("results/life-lab"));
  assert.deepEqual(others, []);
  return { folder: `results/life-lab/${id}`, ...JSON.parse(fs.readFileSync(project.path(`results/life-lab/${id}/run.json`))) };
}

test("the lab scores a drawn board, and saves a model's as a run", async () => {
  await project.model("scripted");
  await watched(browser, await lab().address(), async (page) => {
    await drawBlinker(page);
    await press(page, "Score it");
    await sees(page, ".caption", "scores 2: step 2 repeats step 0, with period 2");
    assert.equal(await page.getByLabel("Model").inputValue(), "");
    assert.ok(await page.getByRole("button", { name: "Ask for a board" }).isDisabled());
    assert.equal(project.requests, 0);

    await ask(page, "scripted");
    await sees(page, ".caption", "scores 32");
    await page.getByRole("link", { name: "The saved run" }).click();
    await sees(page, ".attempt", "Answer: 01000000");
    await page.goBack();
    await sees(page, ".lab .caption", /From scripted.*scores 32/);
    await page.getByRole("link", { name: "Leaderboard" }).click();
    await sees(page, ".scores tr", /scripted.*32.0/);
  });
  assert.equal(project.requests, 1);
  await project.run("verify", savedRun().folder);
});

test("the drawing and its score outlast a reload, Back and another tab", async () => {
  await watched(browser, await lab().address(), async (page) => {
    await drawBlinker(page);
    await press(page, "Score it");
    await sees(page, ".caption", "scores 2");
    const drawn = await drawing(page);
    const leave = async () => {
      await page.getByRole("link", { name: "Runs" }).click();
      await sees(page, "h1", "Runs");
    };
    const ways = [() => page.reload(), () => leave().then(() => page.goBack()), () => leave().then(() => page.getByRole("link", { name: "Life lab" }).click())];
    for (const comeBack of ways) {
      await comeBack();
      await sees(page, ".caption", "scores 2");
      assert.equal(await drawing(page), drawn);
    }
  });
});

test("the settings change the score and the model's task, and a bad one is explained", async () => {
  await project.model("scripted", () => `Answer: ${"1100000000/".repeat(2)}${"0000000000/".repeat(5)}0000000000`);
  await watched(browser, await lab().address(), async (page) => {
    await drawBlinker(page);
    await page.getByLabel("Rule").fill("nonsense");
    await press(page, "Apply");
    await sees(page, ".notice", "rule");
    await page.getByLabel("Rule").fill("B3/S23");
    await page.getByLabel("Columns").fill("10");
    await page.getByLabel("Edges").selectOption("bounded");
    await press(page, "Apply");
    await sees(page, ".card", "3 of at most 40 live cells");
    await press(page, "Score it");
    // At a dead edge the blinker loses a cell, and then dies.
    await sees(page, ".caption", "scores 3: nothing changes after step 2");
    await ask(page, "scripted");
    await sees(page, ".caption", /From scripted.*scores 1/);
  }, { expected: /422/ });
  const { cols, topology } = savedRun().suite.tasks[0].settings;
  assert.deepEqual([cols, topology], [10, "bounded"]);
});

test("a score goes when the drawing or the form changes, and the form's settings count without Apply", async () => {
  await project.model("scripted", () => "Answer: 1100/1100/0000/0000");
  await watched(browser, await lab().address(), async (page) => {
    await drawBlinker(page);
    for (const change of [() => page.locator(".editor").click(), () => page.getByLabel("Edges").selectOption("bounded")]) {
      await press(page, "Score it");
      await sees(page, ".caption", "scores");
      await change();
      await sees(page, ".empty", "Draw a board and score it");
      assert.doesNotMatch(page.url(), /scored/);
    }
    await press(page, "Score it");
    await sees(page, ".caption", "scores 3: nothing changes after step 2");

    for (const label of ["Rows", "Columns"]) await page.getByLabel(label).fill("4");
    await ask(page, "scripted");
    await sees(page, ".caption", /From scripted.*rows 4.*scores 1/);
    await sees(page, ".card", "of at most 8 live cells");
  });
  const { rows, cols, topology } = savedRun().suite.tasks[0].settings;
  assert.deepEqual([rows, cols, topology], [4, 4, "bounded"]);
});

test("a model's board waits for a reader who has left, spares the drawing, and keeps its own size", async () => {
  const allow = await project.heldModel("held");
  await watched(browser, await lab().address(), async (page) => {
    await ask(page, "held");
    await drawBlinker(page);
    const drawn = await drawing(page);
    const comeBack = () => page.getByRole("link", { name: "Life lab" }).click();
    await page.getByRole("link", { name: "Runs" }).click();
    await sees(page, "td", "Running");
    await comeBack();
    await sees(page, ".empty", "Waiting for held");
    await page.getByRole("link", { name: "Runs" }).click();
    allow(1);
    await sees(page, "td", "Complete");
    await comeBack();
    await sees(page, ".caption", /From held.*scores 32/);
    assert.equal(await drawing(page), drawn);

    await page.goto(`${page.url()}&rows=5&cols=12`);
    await sees(page, ".card", "of at most 30 live cells");
    assert.equal(await page.locator(".stage .board").getAttribute("viewBox"), "0 0 8 8");
    await page.getByRole("link", { name: "Edit this board" }).click();
    await sees(page, ".card", "5 of at most 32 live cells");
    await page.goBack();
    await sees(page, ".card", "3 of at most 30 live cells");
  });
});

test("a request that fails is reported with all its tries", async () => {
  await project.model("down", () => 503);
  fs.appendFileSync(project.path("models/down.toml"), "retries = 1\n");
  await watched(browser, await lab().address(), async (page) => {
    await ask(page, "down");
    await sees(page, ".notice", "It was tried 4 times");
    assert.ok(await page.getByRole("button", { name: "Ask for a board" }).isEnabled());
  });
  assert.equal(project.requests, 4);
});

test("Ctrl-C waits for the reply that is paid for", async () => {
  const allow = await project.heldModel("held");
  const server = lab();
  await watched(browser, await server.address(), async (page) => {
    await ask(page, "held");
    await until(() => project.requests === 1);
  });
  server.signal("SIGINT");
  await until(() => server.output().includes("Waiting for the lab's reply"));
  allow(1);
  const { code, output } = await server.ended;
  const { folder, status, rows } = savedRun();
  assert.deepEqual([code, status, rows[0].score], [0, "complete", 32]);
  assert.ok(output.includes(folder), output);
});

test("a server of named paths lists no run of the lab, and still shows the one that it makes", async () => {
  await project.model("scripted");
  project.write("suite.yaml", { controls: ["random"], tasks: [{ game: "life", rounds: 1 }] });
  await project.run("suite.yaml", "--out", "named");
  await project.run("suite.yaml", "--out", "results/life-lab/earlier");
  await watched(browser, await lab("named").address(), async (page) => {
    await ask(page, "scripted");
    await page.getByRole("link", { name: "The saved run" }).click();
    await sees(page, ".attempt", "Answer: 01000000");
    await page.getByRole("link", { name: "Runs" }).click();
    await sees(page, ".masthead", "1 saved run,");
  });
});
