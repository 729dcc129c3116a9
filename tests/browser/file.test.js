// report.html, opened from disk.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, test } from "node:test";

import { feeble, launch, Project, sees, watched } from "./support.js";

const HOSTILE = "</script><img src=x onerror=alert(1)><!--";
const project = new Project();
let browser;

const open = (address, look, options) => watched(browser, project.url("run/report.html") + address, look, options);
const episode = (task) => {
  const episodes = project.episodes("run");
  const found = episodes.find((it) => it.task === task && it.player === "feeble" && it.case_index === 0 && it.round === 1);
  const { rows } = JSON.parse(fs.readFileSync(project.path("run/run.json")));
  const row = rows.findIndex((it) => it.task === task && it.player === "feeble");
  return { ...found, address: `#episode?row=${row}&case=${found.case}&round=1` };
};

before(async () => {
  browser = await launch();
  await project.model("feeble");
  await project.model("hesitant", (messages) => {
    const isRetry = messages.some((message) => message.role === "assistant");
    return isRetry ? feeble(messages) : { content: "Hard to say.", reasoning: "So many choices." };
  });
  const tasks = [
    { game: "gomoku", rounds: 2, size: 15 },
    { game: "chess", positions: "classic" },
    { game: "life", rounds: 2 },
    { id: "match", game: "chess", opponent: "random", rounds: 1, max_moves: 6 },
  ];
  project.write("suite.yaml", { models: ["feeble", "hesitant"], controls: ["random"], tasks });
  await project.run("suite.yaml", "--out", "run");
});

after(async () => {
  project.close();
  await browser?.close();
});

test("the overview has every row's score", () =>
  open("", async (page) => {
    await sees(page, "h1", "Complete");
    const { rows } = JSON.parse(fs.readFileSync(project.path("run/run.json")));
    const shown = await page.locator(".scores .score strong").allTextContents();
    assert.deepEqual(shown.sort(), rows.map((row) => row.score.toFixed(1)).sort());
  }));

test("gomoku steps by button and key, and tells its story", () => {
  const { address, turns } = episode("gomoku");
  return open(address, async (page) => {
    await sees(page, ".caption", "makes five in a row");
    assert.equal(await page.locator(".board .stone").count(), turns.length);
    assert.equal(await page.locator(".board .five").count(), 1);
    await sees(page, ".story", "makes a four");
    await page.keyboard.press("ArrowLeft");
    assert.equal(await page.locator(".board .five").count(), 0);
    await page.getByRole("button", { name: "To the start" }).click();
    for (const [place, turn] of turns.entries()) {
      assert.equal(await page.locator(".board .stone").count(), place);
      await page.keyboard.press("ArrowRight");
      const [x, y] = turn.move.split(",");
      assert.equal(await page.locator(".board .stone").last().getAttribute("transform"), `translate(${x - 1} ${y - 1})`);
    }
    await page.keyboard.press("ArrowLeft");
    await page.reload();
    await sees(page, "output", `Move ${turns.length - 1} of ${turns.length}`);
  });
});

test("a chess position shows either move or both, and the engine's lines", () => {
  const { address, start, turns } = episode("chess");
  return open(address, async (page) => {
    await sees(page, ".panel", turns[0].judgement.best.san);
    assert.equal(await page.locator(".board").getAttribute("aria-label"), start);
    assert.equal(await page.locator(".board .piece").count(), 32);
    for (const [name, arrows] of [["Move played", [1, 0]], ["Engine's move", [0, 1]], ["Compare both", [1, 1]], ["After", [0, 0]]]) {
      await page.getByRole("button", { name }).click();
      assert.deepEqual(await Promise.all([".played", ".best"].map((kind) => page.locator(`.board ${kind}`).count())), arrows);
    }
  });
});

test("a chess game plays from its start to its end", () => {
  const { address, start, final, turns } = episode("match");
  return open(`${address}&step=0`, async (page) => {
    assert.equal(await page.locator(".board").getAttribute("aria-label"), start);
    for (let step = 0; step < turns.length; step++) await page.getByRole("button", { name: "Forward" }).click();
    assert.equal(await page.locator(".board").getAttribute("aria-label"), final);
  });
});

test("a glider crosses the torus and is back at step 32", () =>
  open(episode("life").address, async (page) => {
    await sees(page, ".caption", "step 32 repeats step 0");
    await sees(page, "figcaption", "Among random boards");
    const cells = () => page.locator(".board .alive").getAttribute("d");
    const first = await cells();
    await page.keyboard.press("ArrowRight");
    assert.notEqual(await cells(), first);
    await page.getByRole("button", { name: "Play", exact: true }).click();
    await sees(page, "output", "Step 32 of 32");
    assert.equal(await cells(), first);
  }));

test("the list filters by rejection, and an episode shows each attempt", () =>
  open("#episodes?task=life", async (page) => {
    await sees(page, "th", "6 episodes");
    await page.getByLabel("Rejection").selectOption("illegal");
    await sees(page, ".empty", "No episode");
    await page.getByLabel("Rejection").selectOption("unreadable");
    await sees(page, "th", "2 episodes");
    await page.locator("tbody a").first().click();
    await sees(page, ".attempt.rejected", "Rejected: unreadable");
    assert.equal(await page.locator(".attempt").count(), 2);
    assert.equal(await page.getByText("So many choices.").isVisible(), false);
    await page.locator("summary", { hasText: "Reasoning" }).click();
    assert.equal(await page.getByText("So many choices.").isVisible(), true);
  }));

test("the grid sorts by difference, and a click puts two transcripts side by side", () =>
  open("#experiments?task=chess", async (page) => {
    await page.getByLabel("B", { exact: true }).selectOption({ label: "random (control)" });
    await sees(page, "th", /^Brandom/);
    await page.getByRole("link", { name: "B − A" }).click();
    await sees(page, "[aria-sort=ascending]", "B − A");
    const differences = (await page.locator(".difference").allTextContents()).map((text) => Number(text.replace("−", "-")));
    assert.deepEqual(differences, differences.toSorted((a, b) => a - b));
    assert.ok(differences[0] < differences[9]);
    await page.locator(".difference").first().click();
    await sees(page, ".half", "random");
    assert.equal(await page.locator(".half .board").count(), 2);
  }));

test("no view is wider than a phone", async () => {
  const views = ["", "#experiments", "#episodes", "#compare?a=0&case=opening-001"];
  for (const address of [...views, ...["gomoku", "chess", "life"].map((task) => episode(task).address)]) {
    const fits = async (page) => {
      await sees(page, "h1", "suite");
      assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= 360, address);
    };
    await open(address, fits, { viewport: { width: 360, height: 700 }, colorScheme: "dark" });
  }
});

test("a transcript shows images, examples, prefills, calls, votes and a conversation", async () => {
  const kinds = new Project();
  try {
    let calls = 0;
    await kinds.model("caller", () => {
      const call = { id: "c", function: { name: "play", arguments: JSON.stringify({ move: `${1 + Math.floor(calls++ / 2)},1` }) } };
      return { content: "", tool_calls: [call] };
    });
    const blocks = {
      options: "conversation: game\nanswer: tool\nvotes: 2",
      examples: "{{ role('user') }}Ready?{{ role('assistant') }}Quite.",
      prefill: "Well,",
      position: "{{ image() }}",
    };
    const written = Object.entries(blocks).map(([name, text]) => `{% block ${name} %}${text}{% endblock %}`);
    kinds.write("prompts/gomoku/all.j2", `{% extends "gomoku/default" %}${written.join("")}`);
    const task = { game: "gomoku", opponent: "random", openings: "empty", rounds: 1, max_moves: 3, prompts: ["all"] };
    kinds.write("suite.yaml", { models: ["caller"], controls: [], tasks: [task] });
    await kinds.run("suite.yaml", "--out", "run");
    const played = JSON.parse(fs.readFileSync(kinds.path("run/episodes.jsonl"), "utf8"));
    await watched(browser, `${kinds.url("run/report.html")}#episode?row=0&case=${played.case}&round=1`, async (page) => {
      await page.getByRole("button", { name: "All moves" }).click();
      await sees(page, "h4", "Attempt 1, vote 2");
      assert.equal(await page.locator(".attempt .badge", { hasText: "Played" }).count(), 2);
      await sees(page, "pre", 'play({"move":"1,1"})');
      await page.locator("summary", { hasText: "Prompt, 4 messages with 1 image" }).first().click();
      await sees(page, "pre", "Quite.");
      await sees(page, "h5", "Prefill");
      const image = page.locator(".attempt img").first();
      assert.equal(await image.evaluate((it) => it.decode().then(() => it.naturalWidth)), 848);
      await page.locator("summary", { hasText: "after the 4 messages of earlier attempts" }).first().click();
      await sees(page, "h5", "Tool result");
    });
  } finally {
    kinds.close();
  }
});

test("markup in a reply, a prompt or a name stays text", async () => {
  const name = "<img src=x onerror=alert(1)>";
  await project.model(name, () => ({ content: HOSTILE, reasoning: HOSTILE }));
  project.write("hostile.j2", `${HOSTILE} {{ rows }}`);
  project.write("hostile.yaml", { name: HOSTILE, models: [name], controls: [], tasks: [{ game: "life", rounds: 1, prompts: ["hostile.j2"] }] });
  await project.run("hostile.yaml", "--out", "hostile");
  await watched(browser, `${project.url("hostile/report.html")}#episodes`, async (page) => {
    await sees(page, "h1", HOSTILE);
    await sees(page, ".who", name);
    await page.locator("tbody a").click();
    await sees(page, ".attempt", "Attempt 1");
    const texts = await page.locator(".attempt").first().locator("pre").allTextContents();
    assert.deepEqual(texts, [`${HOSTILE} 8`, HOSTILE, HOSTILE]);
    assert.equal(await page.locator("img").count(), 0);
  });
});

test("a regression shows against the baseline", async () => {
  await project.model("fallen", () => "No idea.");
  project.write("gate.yaml", { baseline: "absent.json", controls: [], attempts: 1, tasks: [{ game: "life", rounds: 2, expect: { legal_rate: { min: 0.9 } } }, { game: "chess", positions: "classic" }] });
  await project.model("subject");
  await project.run("gate.yaml", "--model", "subject", "--out", "before", "--no-baseline");
  await watched(browser, project.url("before/report.html"), async (page) => {
    await sees(page, "h2", /Checks.*Passed/);
    assert.equal(await page.locator(".notice", { hasText: "baseline" }).count(), 0);
  });
  fs.copyFileSync(project.path("models/fallen.toml"), project.path("models/subject.toml"));
  await project.exits(1, "gate.yaml", "--model", "subject", "--out", "now", "--baseline", "before");
  await watched(browser, project.url("now/report.html"), async (page) => {
    await sees(page, "h2", /Against the baseline.*Failed/);
    await sees(page, "tr", /chess.*Regressed/);
    await sees(page, "tr", /Failed.*Legal rate.*at least 0.9/);
  });
  await project.run("report", "before", "now", "--out", "both.html");
  await watched(browser, project.url("both.html"), async (page) => {
    await sees(page, "figure", "Score against cost");
    await sees(page, "figure", /History.*32.0 → 0.0/);
    await page.locator(".history a").first().click();
    await sees(page, "h1", "gate");
  });
});

test("a gate names what changed, and a tie is rounded as in the terminal", async () => {
  let replies = 0;
  await project.model("tuned", () => (replies++ < 5 ? "Move: a2a4" : "Move: a2a3"));
  project.write("one.epd", "k7/8/8/8/8/8/P7/7K w - - bm a4;");
  project.write("prompts/chess/terse.j2", "{{ fen }}\n");
  const task = { game: "chess", positions: { file: "one.epd" }, repeats: 16, prompts: ["terse"] };
  project.write("tuned.yaml", { models: ["tuned"], controls: [], tasks: [task] });
  assert.match(await project.run("tuned.yaml", "--out", "untuned"), /tuned +31\.2 /);
  await watched(browser, project.url("untuned/report.html"), (page) => sees(page, "td strong", "31.2"));
  project.write("prompts/chess/terse.j2", `${HOSTILE}\n{{ fen }}\n`);
  await project.run("tuned.yaml", "--out", "tuned", "--baseline", "untuned");
  await watched(browser, project.url("tuned/report.html"), (page) => sees(page, ".diff .added", `+${HOSTILE}`));
});

test("a sequential gate's page draws its evidence, and says where the row stopped", async () => {
  await project.model("steady", () => "Move: a2a4");
  project.write("steady.epd", Array.from({ length: 80 }, (_, n) => `k7/8/8/8/8/8/P7/7K w - - bm a4; id "p${n}";\n`).join(""));
  const task = { game: "chess", positions: { file: "steady.epd" } };
  project.write("steady.yaml", { models: ["steady"], controls: [], gate: { detect: 10 }, tasks: [task] });
  await project.run("steady.yaml", "--out", "steady-before");
  await project.run("steady.yaml", "--out", "steady-now", "--baseline", "steady-before");
  await watched(browser, project.url("steady-now/report.html"), async (page) => {
    await sees(page, "figure", /held after \d+ plays.*A drop of 10 is ruled out/);
    await sees(page, ".badge", /Held after \d+ of 80/);
  });
});

test("an episode that cannot be replayed still shows its transcript", async () => {
  const { address, turns } = episode("chess");
  fs.cpSync(project.path("run"), project.path("edited"), { recursive: true });
  const lines = fs.readFileSync(project.path("run/episodes.jsonl"), "utf8");
  project.write("edited/episodes.jsonl", lines.replaceAll(`"move":"${turns[0].move}"`, '"move":"a1h8"'));
  await project.run("chess", "show-web", "edited", "--no-serve");
  await watched(browser, project.url("edited/report.html") + address, async (page) => {
    await sees(page, ".notice", "a1h8 is not legal");
    await sees(page, "pre", `Move: ${turns[0].move}`);
  });
});

test("an outside game's replay shows its recorded views as text", async () => {
  project.write("games/count.toml", 'command = "sh count.sh"');
  project.write("games/count.sh", `while read -r line; do case $line in
    *describe*) echo '{"protocol":1,"revision":"1","players":1,"rules":"Go."}' ;;
    *'"moves":[]'*) echo '{"view":"<b>first</b>","legal_moves":["go"]}' ;;
    *) echo '{"view":"<i>last</i>","scores":[75]}' ;;
  esac; done`);
  project.write("count.yaml", { tasks: [{ game: "count", rounds: 1 }] });
  await project.run("count.yaml", "--out", "count");
  await watched(browser, project.url("count/report.html"), async (page) => {
    await page.getByRole("link", { name: "Episodes", exact: true }).click();
    await page.locator("tbody a").first().click();
    await sees(page, "pre.view", "<i>last</i>");
    await sees(page, ".caption", "go scores 75");
    await page.keyboard.press("ArrowLeft");
    await sees(page, "pre.view", "<b>first</b>");
  });
});

test("10,000 episodes keep every score, and say which transcripts are there", async (context) => {
  project.write("large.yaml", { controls: ["random"], tasks: [{ game: "life", rounds: 10_000 }] });
  await project.run("large.yaml", "--out", "large");
  await watched(browser, project.url("large/report.html"), async (page) => {
    await sees(page, ".notice", "all 10,000 scores and 500 of the transcripts");
    context.diagnostic(`opened in ${Math.round(await page.evaluate(() => performance.now()))} ms`);
    await page.getByRole("link", { name: "Episodes", exact: true }).click();
    await page.getByRole("link", { name: "Last page" }).click();
    await sees(page, ".pager", "9,951–10,000 of 10,000");
    await page.locator("tr", { hasText: "score only" }).locator("a").first().click();
    await sees(page, ".empty", "not its transcript");
    await page.goto(`${project.url("large/report.html")}#episodes?sort=highest`);
    await page.locator("tbody a").first().click();
    await page.locator(".board .alive").waitFor();
  });
  await watched(browser, `${await project.start("serve", "large", "--port", "0").address()}#episodes?page=200`, async (page) => {
    await page.locator("tbody a").last().click();
    await sees(page, "h2", "10000");
    await page.locator(".board .alive").waitFor();
  });
});
