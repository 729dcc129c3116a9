// A scratch project with a scripted model on loopback, the binary, and a watched page in a browser.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

export const GLIDER = "01000000/00100000/11100000/00000000/00000000/00000000/00000000/00000000";

/** A legal and feeble answer to any default prompt. */
export function feeble(messages) {
  const prompt = messages.find((message) => message.role === "user").content;
  const [, chessMove] = prompt.match(/^([a-h]\d[a-h]\d\w?) \(/m) ?? [];
  if (chessMove) return `Move: ${chessMove}`;
  const [line, row] = prompt.match(/^ ?(\d+) .*\..*$/m) ?? [];
  return row ? `Move: ${line.trim().split(/ +/).indexOf(".")},${row}` : `Answer: ${GLIDER}`;
}

export class Project {
  folder = fs.mkdtempSync(path.join(os.tmpdir(), "evalrun-browser-"));
  requests = 0;
  #endpoints = [];
  #children = [];

  path(relative) {
    return path.join(this.folder, relative);
  }

  url(relative) {
    return pathToFileURL(this.path(relative)).href;
  }

  write(relative, content) {
    fs.mkdirSync(path.dirname(this.path(relative)), { recursive: true });
    fs.writeFileSync(this.path(relative), typeof content === "string" ? content : JSON.stringify(content));
  }

  episodes(run) {
    return fs.readFileSync(this.path(`${run}/episodes.jsonl`), "utf8").trim().split("\n").map(JSON.parse);
  }

  /** Adds a model whose replies come from `answer`: a text, a whole message, or the status of a refusal. */
  async model(name, answer = feeble, id = "scripted") {
    const endpoint = http.createServer(async (request, response) => {
      const body = await json(request);
      this.requests += 1;
      const said = await answer(body.messages, body);
      if (typeof said === "number") return response.writeHead(said).end(JSON.stringify({ error: { message: "The key is revoked." } }));
      const message = { role: "assistant", ...(typeof said === "string" ? { content: said } : said) };
      const usage = { prompt_tokens: 400, completion_tokens: 100 };
      response.setHeader("content-type", "application/json");
      response.end(JSON.stringify({ choices: [{ message, finish_reason: "stop" }], usage }));
    });
    await once(endpoint.listen(0, "127.0.0.1"), "listening");
    this.#endpoints.push(endpoint);
    const address = `http://127.0.0.1:${endpoint.address().port}/v1`;
    this.write(`models/${name}.toml`, `model = "${id}"\nbase_url = "${address}"\nprice = { input = 1, output = 10 }\n`);
  }

  /** Adds a model that holds each reply. The function that it returns lets so many go. */
  async heldModel(name, answer = feeble) {
    const wakers = [];
    let allowed = 0;
    await this.model(name, async (messages) => {
      while (allowed === 0) await new Promise((resolve) => wakers.push(resolve));
      allowed -= 1;
      return answer(messages);
    });
    return (replies) => {
      allowed += replies;
      wakers.splice(0).forEach((wake) => wake());
    };
  }

  /** Starts the binary with no variable but PATH, so that it can reach nobody's keys. */
  start(...args) {
    const env = { PATH: process.env.PATH, EVALRUN_CACHE_DIR: this.path("cache") };
    const child = spawn(process.env.EVALRUN, args, { cwd: this.folder, env, stdio: ["ignore", "pipe", "pipe"] });
    this.#children.push(child);
    let output = "";
    const ended = once(child, "close").then(([code]) => ({ code, output }));
    const served = new Promise((resolve) => {
      const hear = (text) => {
        output += text;
        const [address] = output.match(/(?<= at )http:\S+\/$/m) ?? [];
        if (address) resolve(address);
      };
      [child.stdout, child.stderr].forEach((stream) => stream.on("data", hear));
    });
    return { ended, signal: (name) => child.kill(name), output: () => output, address: () => Promise.race([served, ended.then(() => assert.fail(output))]) };
  }

  async run(...args) {
    return this.exits(0, ...args);
  }

  async exits(expected, ...args) {
    const { code, output } = await this.start(...args).ended;
    assert.equal(code, expected, output);
    return output;
  }

  close() {
    this.#children.forEach((child) => child.kill("SIGKILL"));
    this.#endpoints.forEach((endpoint) => endpoint.close().closeAllConnections());
    fs.rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** The program that `variable` names, or else the first of `names` on PATH. */
export function program(variable, names) {
  const places = process.env.PATH.split(path.delimiter).flatMap((folder) => names.map((name) => path.join(folder, name)));
  const found = process.env[variable] ?? places.find((place) => fs.existsSync(place));
  assert.ok(found, `these tests need ${names[0]} on PATH, or named by ${variable}`);
  return found;
}

export function launch() {
  const executablePath = program("CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]);
  const quiet = ["gpu", "quic", "background-networking", "component-update", "sync"].map((name) => `--disable-${name}`);
  return chromium.launch({ executablePath, args: [...quiet, "--no-first-run"] });
}

/** Gives `look` a page at `address`, and fails on any console error, dialog or request to another host.
 * `expected` matches the console errors that the test provokes. */
export async function watched(browser, address, look, { expected, ...options } = {}) {
  const page = await browser.newPage({ reducedMotion: "reduce", ...options });
  // A busy machine takes a while over a page of many megabytes.
  page.setDefaultTimeout(120_000);
  const faults = [];
  page.on("console", (message) => message.type() === "error" && !expected?.test(message.text()) && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => dialog.dismiss().then(() => faults.push("a dialog opened")));
  const home = address.startsWith("file:") ? address.split("#")[0] : `${new URL(address).origin}/`;
  page.on("request", (request) => request.url().startsWith(home) || faults.push(`asked for ${request.url()}`));
  try {
    await page.goto(address);
    await look(page);
  } finally {
    await page.close();
    assert.deepEqual(faults, []);
  }
}

/** Waits until an element that fits `selector` holds `text`. */
export function sees(page, selector, text) {
  return page.locator(selector, { hasText: text }).first().waitFor();
}

/** The texts of the elements that fit `selector` and reach past the edge of the screen, or are hidden. */
export function offScreen(page, selector) {
  const isOff = (elements) => elements.filter((it) => !it.checkVisibility() || it.getBoundingClientRect().right > innerWidth).map((it) => it.textContent);
  return page.locator(selector).evaluateAll(isOff);
}

/** Waits for something outside the page. */
export async function until(isSo) {
  for (let tries = 0; !isSo(); tries++) {
    assert.ok(tries < 3000, `never: ${isSo}`);
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
}
