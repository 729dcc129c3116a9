// A run that is going, stopped, killed or resumed: on its own page, and as `evalrun serve` sees it.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, afterEach, before, beforeEach, test } from "node:test";

import { launch, Project, sees, until, watched } from "./support.js";

const ONE_GAME = { controls: [], tasks: [{ game: "gomoku", rounds: 1, openings: "empty" }] };
const LOST_SERVER = { expected: /net::ERR_(CONNECTION|EMPTY)/ };
let browser, project;

before(async () => (browser = await launch()));
after(() => browser?.close());
beforeEach(() => (project = new Project()));
afterEach(() => project.close());

const play = (...more) => project.start("suite.yaml", "--out", "results/run", ...more);
const serve = () => project.start("serve", "--port", "0").address();
const cost = (page, usd) => sees(page, ".tile", `Cost${usd}`);

test("the cost counts each reply, and the reader's choices outlast the next move", async () => {
  const allow = await project.heldModel("held");
  project.write("suite.yaml", { models: ["held"], ...ONE_GAME });
  await watched(browser, await play("--show-web", "--web-port", "0").address(), async (page) => {
    await cost(page, "$0.00");
    allow(1);
    await cost(page, "$0.0014");
    allow(1);
    await cost(page, "$0.0028");
    await page.locator(".thumbnail").click();
    await sees(page, "output", "Move 4 of 4");
    for (const name of ["All moves", "Plain stones"]) await page.getByRole("button", { name }).click();
    await page.locator("summary").first().click();
    allow(1);
    await sees(page, "output", "Move 6 of 6");
    assert.equal(await page.locator(".turn").count(), 3);
    assert.equal(await page.locator(".board.plain").count(), 1);
    assert.equal(await page.locator("details[open]").count(), 1);
  });
});

test("a model that a 401 stopped shows as stopped, with why, while another plays on", async () => {
  await project.heldModel("held");
  await project.model("locked", () => 401);
  project.write("suite.yaml", { models: ["held", "locked"], controls: [], concurrency: 1, tasks: [{ game: "life", rounds: 3 }] });
  const showsIt = async (page) => {
    await sees(page, ".notice", /locked: .*401/);
    await sees(page, ".scores tr", /locked.*Stopped, 3 unfinished/);
    await sees(page, ".scores tr", /held.*3 to go/);
  };
  await watched(browser, await play("--show-web", "--web-port", "0").address(), async (page) => {
    await showsIt(page);
    await sees(page, ".card", "1 being played, 2 waiting");
    await page.getByRole("link", { name: "Episodes", exact: true }).click();
    await sees(page, "th", "6 episodes");
    assert.deepEqual(await page.locator("tr", { hasText: "locked" }).locator(".badge").allTextContents(), Array(3).fill("Stopped"));
    await page.locator("tr", { hasText: "locked" }).locator("a").first().click();
    await sees(page, ".notice", "401");
  });
  await watched(browser, `${await serve()}#run`, showsIt);
});

test("in a round robin only the stopped model's row is stopped", async () => {
  for (const name of ["one", "two"]) await project.heldModel(name);
  await project.model("locked", () => 401);
  project.write("suite.yaml", { models: ["locked", "one", "two"], controls: [], tasks: [{ game: "gomoku", rounds: 2, opponent: "round-robin" }] });
  await watched(browser, await play("--show-web", "--web-port", "0").address(), async (page) => {
    await sees(page, ".scores tr", /locked.*Stopped/);
    assert.equal(await page.locator(".scores tr", { hasText: "to go" }).count(), 2);
    assert.equal(await page.locator(".notice", { hasText: "401" }).count(), 1);
  });
});

test("a killed run says so in every view, and an open tab follows it when it is resumed", async () => {
  const allow = await project.heldModel("held");
  project.write("suite.yaml", { models: ["held"], ...ONE_GAME });
  const first = play();
  allow(2);
  await until(() => project.requests === 3);
  await watched(browser, `${await serve()}#runs`, async (page) => {
    await sees(page, "tbody tr", /Running.*\$0\.0028/);
    first.signal("SIGKILL");
    await sees(page, "tbody tr", /Killed.*\$0\.0028/);
    await page.locator("tbody a").click();
    await sees(page, "h1", "Killed");
    await sees(page, ".notice", "--resume");
    await sees(page, ".scores", "1 unfinished");

    project.write("other.yaml", { controls: ["random"], tasks: [{ game: "life", rounds: 1 }] });
    await project.run("other.yaml");
    await project.run("report", "--out", "all.html");
    await watched(browser, project.url("all.html") + "#runs", (file) => sees(file, "tbody tr", /Killed.*\$0\.0028/));

    play("--resume");
    await sees(page, "h1", "Running");
    await cost(page, "$0.0028");
    allow(Infinity);
    await sees(page, "h1", "Complete");
    // The reply that the kill cut off was never received.
    await cost(page, `$${((project.requests - 1) * 0.0014).toFixed(4)}`);
  });
});

test("a live page outlasts its server, and follows the resumed run", async () => {
  const allow = await project.heldModel("held");
  project.write("suite.yaml", { models: ["held"], ...ONE_GAME });
  const first = play("--show-web", "--web-port", "0");
  const address = await first.address();
  await watched(browser, address, async (page) => {
    await sees(page, "h1", "Running");
    first.signal("SIGKILL");
    await first.ended;
    await sees(page, "h1", "No contact");
    await sees(page, ".trouble", "The server has stopped");
    play("--resume", "--show-web", "--web-port", new URL(address).port);
    await sees(page, "h1", "Running");
    assert.equal(await page.locator(".trouble .notice").count(), 0);
    allow(Infinity);
    await sees(page, "h1", "Complete");
  }, LOST_SERVER);
});

test("an open tab follows a run that its budget had stopped", async () => {
  await project.model("feeble");
  const suite = (requests) => project.write("suite.yaml", { models: ["feeble"], controls: [], budget: { requests }, tasks: [{ game: "life", rounds: 3 }] });
  suite(1);
  assert.equal((await play().ended).code, 3);
  await watched(browser, `${await serve()}#run`, async (page) => {
    await sees(page, "h1", "Incomplete");
    suite(10);
    play("--resume");
    await sees(page, ".tile", "3all finished");
  });
});

for (const flags of [[], ["--watch"]]) {
  test(`after Ctrl-C the page has the replies that were still in flight ${flags}`, async () => {
    const allow = await project.heldModel("held");
    project.write("suite.yaml", { models: ["held"], controls: [], concurrency: 1, tasks: [{ game: "life", rounds: 4 }] });
    const running = project.start("suite.yaml", "--show-web", "--web-port", "0", ...flags);
    await watched(browser, await running.address(), async (page) => {
      allow(1);
      await until(() => project.requests === 2);
      running.signal("SIGINT");
      await sees(page, "h1", "Incomplete");
      allow(1);
      await running.ended;
      await sees(page, ".tile", "Episodes2of 4");
      await cost(page, "$0.0028");
    }, LOST_SERVER);
  });
}

test("a tab that is left open shows the next run's transcripts under that run's model", async () => {
  const allow = await project.heldModel("earlier");
  await project.heldModel("later");
  project.write("suite.yaml", { controls: [], tasks: [{ game: "life", rounds: 1 }] });
  const show = (model, port) => project.start("suite.yaml", "--model", model, "--show-web", "--web-port", port);
  const first = show("earlier", "0");
  const address = await first.address();
  await watched(browser, `${address}#episodes?run=live`, async (page) => {
    await sees(page, "tbody tr", "Playing");
    allow(1);
    await sees(page, "h1", "Complete");
    await first.ended;
    await show("later", new URL(address).port).address();
    await page.locator("tbody a").click();
    await sees(page, ".panel", "Waiting for a reply");
    assert.match(await page.locator(".titled").textContent(), /later/);
  });
});

test("an open leaderboard follows the folder, marks a trial, and leads to each row's own run", async () => {
  await project.model("feeble");
  project.write("suite.yaml", { models: ["feeble"], controls: [], tasks: [{ game: "life", rounds: 3 }] });
  const table = (page, cases) => page.locator(".card", { has: page.locator("h2", { hasText: `${cases} case` }) });
  await watched(browser, await serve(), async (page) => {
    await sees(page, ".empty", "no complete run");
    await project.run("suite.yaml", "--out", "results/run", "--limit", "1");
    await table(page, 1).getByText("Trial", { exact: true }).waitFor();
    fs.cpSync(project.path("results/run"), project.path("results/copy"), { recursive: true });
    await project.run("suite.yaml", "--out", "results/run", "--resume");
    await table(page, 3).waitFor();
    assert.equal(await table(page, 3).locator("h2 .badge").count(), 0);

    await table(page, 1).locator(".ranked a").click();
    await sees(page, "h1", "Trial, --limit 1");
    await page.goBack();
    await table(page, 3).locator(".ranked a").click();
    await sees(page, ".tile", "3all finished");
    fs.renameSync(project.path("results/run"), project.path("results/renamed"));
    await page.getByRole("link", { name: "Episodes", exact: true }).click();
    await page.locator("tbody a").last().click();
    await sees(page, ".attempt", "Answer: ");
  });
});
