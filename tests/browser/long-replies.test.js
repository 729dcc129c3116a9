// report.html of runs whose replies are long.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, afterEach, before, beforeEach, test } from "node:test";

import { byPosition, positionsTask, RIGHT, WRONG } from "./positions.js";
import { feeble, launch, Project, sees, watched } from "./support.js";

const LONG = "If <a> or <b> or <c> holds, then.\n".repeat(6000);
const MAX_BYTES = 16.5 * 2 ** 20;
let browser, project;

before(async () => (browser = await launch()));
after(() => browser?.close());
beforeEach(() => (project = new Project()));
afterEach(() => project.close());

test("with 200 KB of reasoning for each move, every game is kept with its replies whole", async () => {
  const remark = "A remark. ".repeat(300);
  await project.model("thinker", (messages) => ({ content: `${remark}\n${feeble(messages)}`, reasoning: `${LONG}So be it.` }));
  project.write("suite.yaml", { models: ["thinker"], controls: ["random"], tasks: [{ game: "gomoku", opponent: "random", rounds: 18, max_moves: 10, openings: "empty" }] });
  await project.run("suite.yaml", "--out", "run");
  assert.ok(fs.statSync(project.path("run/episodes.jsonl")).size > MAX_BYTES);
  assert.ok(fs.statSync(project.path("run/report.html")).size < MAX_BYTES);
  await watched(browser, `${project.url("run/report.html")}#episodes`, async (page) => {
    await sees(page, ".notice", /^In 18 transcripts, the middle of long reasoning is trimmed/);
    assert.equal(await page.locator("tr", { hasText: "score only" }).count(), 0);
    await page.locator("tbody a").first().click();
    await sees(page, ".trimmed", /leaves out [\d,]+ characters of the reasoning\.$/);
    assert.ok((await page.locator(".attempt > pre").first().textContent()).startsWith(`${remark}\nMove: `));
    await page.locator("summary", { hasText: "Reasoning" }).first().click();
    await sees(page, "details pre", /So be it\.$/);
  });
});

test("200 KB replies keep their answers, and the gate's links open on them", async () => {
  project.write("suite.yaml", { controls: [], tasks: [positionsTask(project, 60)] });
  await project.model("old", () => RIGHT);
  await project.model("new", byPosition((index) => `${LONG}${index < 30 ? RIGHT : WRONG}`));
  await project.run("suite.yaml", "--model", "old", "--out", "before");
  await project.exits(1, "suite.yaml", "--model", "new", "--out", "now", "--baseline", "before");
  assert.ok(fs.statSync(project.path("now/report.html")).size < MAX_BYTES);
  await watched(browser, `${project.url("now/report.html")}#baseline`, async (page) => {
    await sees(page, ".notice", /^In 60 transcripts, the middle of long replies is trimmed/);
    await page.getByRole("link", { name: "p59", exact: true }).click();
    await sees(page, ".trimmed", "characters of the reply");
    assert.ok((await page.locator(".attempt > pre").textContent()).endsWith(WRONG));
  });
});

test("long replies that llama.cpp streamed are shown as they were recorded", async () => {
  const url = process.env.EVALRUN_TEST_LLAMA_URL;
  assert.ok(url, "EVALRUN_TEST_LLAMA_URL names no llama.cpp server; .ci/servers starts one");
  const tokens = 400;
  project.write(".env", "LLAMA_KEY=test-key");
  const model = { id: "smol", model: "smol", base_url: url, api_key_env: "LLAMA_KEY", timeout_seconds: 3600 };
  const extra = { stream: true, max_tokens: tokens, ignore_eos: true, temperature: 0, repeat_penalty: 1.2 };
  project.write("essay.j2", "Write a long essay about the Game of Life, with an example in HTML.");
  const task = { game: "life", rounds: 1, prompts: ["essay.j2"] };
  project.write("suite.yaml", { models: [{ ...model, extra_body: extra }], controls: [], attempts: 2, tasks: [task] });
  await project.run("suite.yaml", "--out", "run");
  const { attempts } = project.episodes("run")[0].turns[0];
  assert.deepEqual(attempts.map((it) => [it.usage.output_tokens, it.reply.length > 1000]), [[tokens, true], [tokens, true]]);
  const look = async (page) => {
    await page.locator("tbody a").click();
    await sees(page, ".attempt", new RegExp(`Attempt 2.*Rejected: truncated.*${tokens} out · ended by length`));
    assert.deepEqual(await page.locator(".attempt > pre").allTextContents(), attempts.map((it) => it.reply));
    assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= 360);
  };
  await watched(browser, `${project.url("run/report.html")}#episodes`, look, { viewport: { width: 360, height: 700 } });
});
