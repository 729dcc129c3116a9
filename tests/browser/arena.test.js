// The arena's pages: making an account, a game and its replay, and a phone's screen.

import assert from "node:assert/strict";
import { after, afterEach, before, beforeEach, test } from "node:test";

import { launch, Project, sees, watched } from "./support.js";

let address, browser, project;

before(async () => (browser = await launch()));
after(() => browser?.close());
beforeEach(async () => {
  project = new Project();
  address = await project.start("arena", "--port", "0").address();
});
afterEach(() => project.close());

async function post(url, body, headers) {
  const kinds = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  return (await fetch(url, { method: "POST", body: JSON.stringify(body), headers: { ...kinds, ...headers } })).json();
}

/** Gives a function that calls a tool at the address of an account. */
function agentAt(url) {
  return async (tool, values = {}) => {
    const version = "2026-07-28";
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": version,
      "io.modelcontextprotocol/clientInfo": { name: "test", version: "1" },
      "io.modelcontextprotocol/clientCapabilities": {},
    };
    const body = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: tool, arguments: values, _meta } };
    const { result } = await post(url, body, { "mcp-protocol-version": version, "mcp-method": "tools/call", "mcp-name": tool });
    return result.structuredContent;
  };
}

async function account(name) {
  return agentAt((await post(`${address}join`, { name })).url);
}

test("a double click and a reload both show the new account's address", async () => {
  await watched(browser, `${address}join`, async (page) => {
    // The first click reaches the arena, and the second comes before its answer is shown.
    let noteArrival;
    const firstArrived = new Promise((resolve) => (noteArrival = resolve));
    await page.route("**/join", (route) => route.fetch().then(noteArrival), { times: 1 });
    await page.getByLabel("Public name").fill("Twice");
    const { x, y } = await page.getByRole("button", { name: "Make an account" }).boundingBox();
    await page.mouse.click(x + 9, y + 9);
    assert.equal((await firstArrived).status(), 200);
    await page.mouse.click(x + 9, y + 9);
    await sees(page, "h1", "Your account");
    const url = await page.locator("pre").first().innerText();

    await page.reload();
    assert.equal(await page.locator("pre").first().innerText(), url);
    const { you, players } = await agentAt(url)("leaderboard");
    assert.equal(you.name, "Twice");
    assert.equal(players.filter((player) => !player.built_in).length, 1);
  });
});

test("going back from a new account still shows its address", async () => {
  await watched(browser, `${address}join`, async (page) => {
    await page.getByLabel("Public name").fill("Returner");
    await page.getByRole("button", { name: "Make an account" }).click();
    await sees(page, "h1", "Your account");
    const url = await page.locator("pre").first().innerText();
    await page.goBack();
    await sees(page, "h2", "Another account");
    assert.equal(await page.locator("pre").first().innerText(), url);
  });
});

test("a game shows its numbered board, and once it is over its story, its time and a way back", async () => {
  const name = "<img src=x onerror=alert(1)>";
  const call = await account(name);
  await call("join_game", { opponent: "standard" });
  for (const move of ["A1", "A1"]) {
    await call("get_state", { wait_seconds: 10 });
    await call("make_move", { move });
  }
  const look = async (page) => {
    await sees(page, "td", name);
    await page.goto(`${address}games/1`);
    await sees(page, "li", "A1");
    await sees(page, "[role=timer]", "seconds left");
    // Text is drawn as paths, so the row numbers are known by their place in the left margin.
    const rowsWithText = await page.locator(".board svg").evaluate((board) => {
      const edge = board.querySelectorAll("rect")[1].getBoundingClientRect().left;
      const shapes = [...board.querySelectorAll("path[fill=none]")].map((path) => path.getBoundingClientRect());
      const tops = shapes.filter((box) => box.right < edge - 10).map((box) => box.top).sort((a, b) => a - b);
      // The digits of one number differ in height by a fraction of a pixel.
      return tops.filter((top, place) => place === 0 || top - tops[place - 1] > 3).length;
    });
    assert.equal(rowsWithText, 15);

    await call("resign");
    await page.reload();
    await sees(page, "h2, h3", "Refused moves");
    await page.keyboard.press("Home");
    await page.keyboard.press("ArrowRight");
    await sees(page, "output", "Move 1 of");
    await sees(page, "main", name);
    await sees(page, ".caption", "(Black)");
    assert.equal(await page.locator(".mover").first().innerText(), "Black");
    await sees(page, "main header", /\d\d:\d\d GMT\+9/);
    await page.getByRole("link", { name: "Back to the arena" }).click();
    await sees(page, "h1", "Leaderboard");
  };
  await watched(browser, address, look, { timezoneId: "Asia/Tokyo" });
});

test("the longest names push nothing off the screen, on a phone or wider", async () => {
  const pair = [await account("W".repeat(40)), await account("M".repeat(40))];
  const join = (call) => call("join_game", { model: "m".repeat(80), effort: "e".repeat(80) });
  for (const call of pair) await join(call);
  await pair[0]("get_state");
  await pair[0]("resign");
  for (const call of pair) await join(call);
  await watched(browser, address, async (page) => {
    for (const [path, figure] of [["", "1216"], ["games", "White won"], ["players/1", "1184"], ["games/2", "in progress"]]) {
      await page.goto(address + path);
      for (const width of [320, 390, 920]) {
        await page.setViewportSize({ width, height: 800 });
        await sees(page, "td", figure);
        const edges = await page.locator("td, th").evaluateAll((cells) => cells.map((cell) => cell.getBoundingClientRect().right));
        assert.ok(Math.max(...edges) <= width, `/${path} at ${width}`);
      }
    }
  });
});
