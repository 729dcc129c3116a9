// What a page must not hide: faults, tools, illegal votes, unpriced models, long names and absent transcripts.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, afterEach, before, beforeEach, test } from "node:test";

import { byPosition, ILLEGAL, positionsTask, RIGHT, WRONG } from "./positions.js";
import { feeble, launch, offScreen, Project, sees, watched } from "./support.js";

const PHONE = { viewport: { width: 360, height: 700 } };
let browser, project;

before(async () => (browser = await launch()));
after(() => browser?.close());
beforeEach(() => (project = new Project()));
afterEach(() => project.close());

const open = (address, look, options) => watched(browser, project.url("run/report.html") + address, look, options);

async function play(suite, code = 0) {
  project.write("suite.yaml", { controls: [], ...suite });
  await project.exits(code, "suite.yaml", "--out", "run");
}

test("Episodes finds those that met a fault, and those that lost points", async () => {
  await project.model("shaky", byPosition((index) => [RIGHT, 413, WRONG, ILLEGAL][index]));
  await play({ models: ["shaky"], attempts: 1, tasks: [positionsTask(project, 4)] }, 3);
  const look = async (page) => {
    await page.getByLabel("Mistake").selectOption({ label: "Any kind" });
    await sees(page, "th", "2 episodes");
    await page.getByLabel("Mistake").selectOption("");
    await sees(page, "th", "4 episodes");
    await page.getByLabel("Outcome").selectOption("fault");
    await sees(page, "th", "1 episode");
    await sees(page, "tbody tr", /p1.*Fault.*413/);
    assert.equal(await page.locator(".notice").count(), 0);
    await page.locator("tbody a").click();
    await sees(page, ".notice", /A fault left this episode unfinished.*413/);
  };
  await open("#episodes", look);
  await watched(browser, `${await project.start("serve", "run", "--port", "0").address()}#episodes`, look);
});

test("a transcript has the tool's definition, and marks an illegal vote", async () => {
  const task = positionsTask(project, 1, { prompts: ["voting"] });
  project.write("prompts/chess/voting.j2", "{% block options %}\nanswer: tool\nvotes: 4\n{% endblock %}\n{% block user %}{{ fen }}{% endblock %}");
  let offered;
  await project.model("voter", byPosition((_, vote, { tools }) => {
    offered = tools[0].function;
    return [RIGHT, ILLEGAL, RIGHT, WRONG][vote - 1];
  }));
  await play({ models: ["voter"], tasks: [task] });
  await open("#episode?row=0&case=p0", async (page) => {
    await page.locator("summary", { hasText: "and a tool" }).first().click();
    const { name, description, parameters } = offered;
    assert.deepEqual(JSON.parse(await page.locator("details[open] pre").first().textContent()), { name, description, parameters });
    const marked = await page.locator(".attempt", { hasText: "Illegal vote" }).locator("> pre").allTextContents();
    assert.deepEqual(marked, [ILLEGAL]);
  });
});

test("folds stay open from move to move, and from episode to episode", async () => {
  await project.model("thinker", (messages) => ({ content: feeble(messages), reasoning: "So. ".repeat(project.requests) }));
  await play({ models: ["thinker"], tasks: [{ game: "gomoku", opponent: "random", rounds: 2, max_moves: 6, openings: "empty" }] });
  await open("#episodes", async (page) => {
    await page.locator("tbody a").first().click();
    await page.locator("summary", { hasText: "Reasoning" }).click();
    await page.getByRole("button", { name: "To the start" }).click();
    await sees(page, ".turn", "Move 1 ");
    await sees(page, "details[open]", "Reasoning");
    await page.getByRole("link", { name: "Next episode" }).click();
    await sees(page, ".titled", "round 2");
    assert.match(await page.locator("details[open]").textContent(), /^Reasoning/);
  });
});

test("names stay whole on a phone, and a menu tells long ones apart", async () => {
  const long = ["a", "b"].map((end) => `the-same-long-name-of-a-fine-tuned-model-at-step-1000-${end}`);
  const models = ["master3000", "grandmaster2800", ...long];
  for (const name of models) await project.model(name, () => WRONG, name);
  await play({ models, tasks: [positionsTask(project, 2)] });
  /** The words of names that take more than one line. */
  const brokenWords = (names) => names.flatMap((name) => {
    const text = document.createTreeWalker(name, NodeFilter.SHOW_TEXT).nextNode();
    return [...text.data.matchAll(/\w+/g)].filter(({ index, 0: word }) => {
      const range = new Range();
      range.setStart(text, index);
      range.setEnd(text, index + word.length);
      return range.getClientRects().length > 1;
    }).map(String);
  });
  for (const address of ["", "#episodes", "#experiments"]) {
    await open(address, async (page) => {
      await sees(page, ".who", "master3000");
      assert.deepEqual(await page.locator(".who").evaluateAll(brokenWords), [], address);
      assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= 360, address);
    }, PHONE);
  }
  await open("#experiments?a=2&b=3", async (page) => {
    for (const name of long) await sees(page, ".in-full", name);
    assert.deepEqual(await offScreen(page, "select"), []);
  }, PHONE);
});

test("the cost plot has a free model, and names one that has no price", async () => {
  for (const [name, price] of [["paid", null], ["free", "price = { input = 0, output = 0 }"], ["unpriced", ""]]) {
    await project.model(name, feeble, name);
    const file = `models/${name}.toml`;
    if (price !== null) project.write(file, fs.readFileSync(project.path(file), "utf8").replace(/^price.*/m, price));
  }
  await play({ models: ["paid", "free", "unpriced"], tasks: [{ game: "life", rounds: 1 }] });
  await watched(browser, await project.start("serve", "run", "--port", "0").address(), async (page) => {
    await sees(page, "figure", /against cost.*Not plotted, since the cost is unknown: unpriced\.$/);
    assert.equal(await page.locator("figure .point").count(), 2);
  });
});

test("a file opens every case on which the models differ, and its other cells are no links", async () => {
  const models = ["one", "two", "three", "four"];
  // The last two go wrong on every third case.
  for (const [place, name] of models.entries()) await project.model(name, byPosition((index) => (place > 1 && index % 3 === 0 ? WRONG : RIGHT)), name);
  const tasks = ["a", "b", "c", "d", "e", "f", "g"].map((id) => positionsTask(project, 60, { id }));
  await play({ models, cache: true, tasks });
  await open("#experiments?task=g&a=24&b=27&sort=difference", async (page) => {
    await sees(page, "p", "behind on 20 and level on 40");
    const links = await page.locator(".grid tbody tr").evaluateAll((rows) => rows.map((row) => row.querySelectorAll("a").length));
    assert.deepEqual(links, [...Array(20).fill(5), ...Array(30).fill(0)]);
    await sees(page, "p", "A faint value has no transcript in this file.");
  });
});
