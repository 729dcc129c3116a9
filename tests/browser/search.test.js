// The page of a search for a prompt.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { GLIDER, launch, offScreen, Project, sees, watched } from "./support.js";

const HOSTILE = `Use a glider. <img src=x onerror="alert(1)"></pre><script>alert(2)</script> ${"long".repeat(60)}`;
const project = new Project();
let browser, printed;

const open = (look, options) => watched(browser, project.url("out/report.html"), look, options);

before(async () => {
  browser = await launch();
  const replies = ["No tags.", `<prompt>${HOSTILE}</prompt>`];
  let written = 0;
  await project.model("writer", () => replies[written++] ?? `<prompt>Try idea ${written}.</prompt>`);
  await project.model("player", ([system]) => (system.content.includes("glider") ? `Answer: ${GLIDER}` : "I pass."));
  project.write("suite.yaml", { models: ["player"], controls: [], attempts: 1, concurrency: 1, tasks: [{ game: "life" }] });
  printed = await project.run("optimize", "suite.yaml", "--writer", "writer", "--requests", "330", "--out", "out");
});

after(async () => {
  await browser.close();
  project.close();
});

test("the page gives the terminal's verdict, and a writer's text stays text", () =>
  open(async (page) => {
    await sees(page, "#result h2", "The search found a better prompt than life/default.");
    assert.ok(printed.includes(await page.locator("#result > p").first().innerText()));
    assert.equal(await page.locator(".diff .good").innerText(), `+${HOSTILE}`);
    assert.equal(await page.locator("main img, script").count(), 0);
    await sees(page, "#result pre", "prompts: [out/prompt.j2]");
  }));

test("the tree leads to each candidate's text, and to where it was dropped", () =>
  open(async (page) => {
    assert.deepEqual(await page.locator("svg a.won text").allTextContents(), ["0", "2", "2"]);
    assert.equal(await page.locator("svg path").count(), 16);
    await page.locator("svg a.refused").click();
    await sees(page, "article:target", "Refused: the reply has no text");
    await page.locator('svg a[href="#candidate-14"]').click();
    await sees(page, "article:target", "Written from candidate-2 in generation 2. Dropped in generation 2 after stage 1");
    await sees(page, "article:target pre", "Try idea 14.");
  }));

test("nothing reaches past the edge of a phone", () =>
  open(async (page) => assert.deepEqual(await offScreen(page, "td, pre, svg, article"), []), { viewport: { width: 360, height: 740 } }));
