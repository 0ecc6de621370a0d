// Opens a project of tests/clients.rs in Chromium, from another origin than the server's.
//
//   node vite.mjs probe PORT URL                              runs probe.ts under Vite's development server
//   node vite.mjs example PORT URL OTHER_URL PICTURE          builds the example, and plays it

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { build, createServer, preview } from "vite";

const [mode, port, url, otherUrl, picture] = process.argv.slice(2);
const { chromium } = createRequire(import.meta.url)("playwright-core");
const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-quic", "--enable-unsafe-swiftshader"] });
const page = await browser.newPage({ viewport: { width: 900, height: 560 } });
const address = { port: Number(port), strictPort: true };

if (mode === "probe") {
  writeFileSync("probe.html", '<script type="module">import { probe } from "./probe.ts"; globalThis.probe = probe;</script>');
  const vite = await (await createServer({ logLevel: "error", server: address })).listen();
  page.on("console", (message) => console.log(message.text()));
  await page.goto(`http://localhost:${port}/probe.html`);
  await page.waitForFunction(() => globalThis.probe);
  await page.evaluate((url) => globalThis.probe(url, "webtransport"), url);
  await vite.close();
} else {
  await build({ logLevel: "error" });
  const vite = await preview({ logLevel: "error", preview: address });
  const open = async (server, status) => {
    await page.goto(`http://localhost:${port}/?server=${server}`);
    await page.locator("#status").getByText(status).waitFor({ timeout: 60_000 });
  };
  await open(otherUrl, /does its `origins` name/);
  await open(url, /Mass [1-9].*over webtransport/);
  await page.mouse.move(800, 400);
  await page.screenshot({ path: picture });

  // The QUIC port is out of reach, as behind a firewall: the ticket names a socket that answers nothing.
  const silent = (await import("node:dgram")).createSocket("udp4");
  await new Promise((bound) => silent.bind(0, "127.0.0.1", bound));
  let wasTried = false;
  silent.on("message", () => (wasTried = true));
  await page.route("**/api/v1/tickets", async (route) => {
    const response = await route.fetch();
    const json = await response.json();
    json.web_transport.url = `https://127.0.0.1:${silent.address().port}/`;
    await route.fulfill({ response, json });
  });
  await open(url, /Mass [1-9].*over websocket/);
  assert.ok(wasTried);
  silent.close();
  await vite.close();
}
await browser.close();
