// The system's own Firefox, headless. Playwright needs a build of its own, so this speaks Marionette,
// Firefox's protocol for WebDriver commands: JSON over a socket, each message after its length.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import { setTimeout } from "node:timers/promises";

import { program } from "./support.js";

const PATIENCE = 120_000;
const SWITCHED_OFF = [
  "toolkit.telemetry.enabled",
  "toolkit.telemetry.unified",
  "datareporting.healthreport.uploadEnabled",
  "datareporting.policy.dataSubmissionEnabled",
  "datareporting.usage.uploadEnabled",
  "app.update.auto",
  "app.normandy.enabled",
  "extensions.update.enabled",
  "extensions.systemAddon.update.enabled",
  "media.gmp-manager.updateEnabled",
  "browser.search.update",
  "browser.safebrowsing.malware.enabled",
  "browser.safebrowsing.phishing.enabled",
  "network.captive-portal-service.enabled",
  "network.connectivity-service.enabled",
  "network.proxy.failover_direct",
  "network.proxy.allow_bypass",
];

/** Whatever else it would ask of another host goes to a proxy on loopback, which hangs up. */
async function preferences() {
  const proxy = net.createServer((socket) => socket.destroy()).unref();
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const all = [
    ...SWITCHED_OFF.map((name) => [name, false]),
    ...["http", "ssl"].flatMap((kind) => [[`network.proxy.${kind}`, "127.0.0.1"], [`network.proxy.${kind}_port`, proxy.address().port]]),
    ["network.proxy.type", 1],
    ["network.dns.disabled", true],
    ["network.trr.mode", 5],
    ["marionette.port", 0],
  ];
  return all.map((pair) => `user_pref(${pair.map((it) => JSON.stringify(it)).join(", ")});\n`).join("");
}

async function* messagesOf(socket) {
  let unread = Buffer.alloc(0);
  for await (const chunk of socket) {
    unread = Buffer.concat([unread, chunk]);
    for (let start; (start = unread.indexOf(":") + 1) > 0; ) {
      const end = start + Number(unread.subarray(0, start - 1));
      if (end > unread.length) break;
      yield JSON.parse(unread.subarray(start, end));
      unread = unread.subarray(end);
    }
  }
}

/** Gives `look` a window of Firefox, whose profile is a folder of `project`. */
export async function inFirefox(project, look) {
  project.write("firefox/user.js", await preferences());
  const flags = ["--headless", "--marionette", "--no-remote", "--profile", project.path("firefox")];
  const env = { PATH: process.env.PATH, HOME: project.path("firefox"), MOZ_CRASHREPORTER_DISABLE: "1" };
  const child = spawn(program("FIREFOX", ["firefox-esr", "firefox"]), flags, { env, stdio: "ignore", timeout: 5 * PATIENCE });
  const ended = once(child, "exit");
  try {
    const portFile = project.path("firefox/MarionetteActivePort");
    while (!fs.statSync(portFile, { throwIfNoEntry: false })?.size) {
      assert.equal(child.exitCode ?? child.signalCode, null, "Firefox has ended");
      await setTimeout(100);
    }
    const socket = net.connect(Number(fs.readFileSync(portFile, "utf8")), "127.0.0.1").unref();
    const messages = messagesOf(socket);
    await messages.next();
    let count = 0;
    const send = async (command, parameters) => {
      const text = JSON.stringify([0, ++count, `WebDriver:${command}`, parameters]);
      socket.write(`${Buffer.byteLength(text)}:${text}`);
      const [, , error, result] = (await messages.next()).value;
      assert.equal(error?.message, undefined, command);
      return result?.value;
    };
    await send("NewSession", { timeouts: { implicit: PATIENCE } });
    const find = async (xpath) => Object.values(await send("FindElement", { using: "xpath", value: xpath }))[0];
    await look({
      send,
      /** Waits for an element. */
      find,
      click: async (xpath) => send("ElementClick", { id: await find(xpath) }),
      evaluate: (action) => send("ExecuteScript", { script: `return (${action})()`, args: [] }),
    });
  } finally {
    child.kill();
    await ended;
  }
}
