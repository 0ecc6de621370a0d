// The browser's side of freezes.py: three players over each transport, at once, with the page's own engine and connection.

import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";

const [url, seconds = "60"] = process.argv.slice(2);
const { chromium } = createRequire(import.meta.url)("playwright-core");
const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();

/** Gives the milliseconds between one new tick and the next. */
async function play({ transport, seconds }) {
  const [{ default: init, Engine }, { Connection }] = await Promise.all([import("/page/engine.js"), import("/page/connection.js")]);
  await init();
  const post = async (path, body, token) => {
    const headers = { "content-type": "application/json", authorization: `Bearer ${token}` };
    return (await fetch(`/api/v1/${path}`, { method: "POST", headers, body: JSON.stringify(body) })).json();
  };
  const { token } = await post("guests", {});
  const askForTicket = (request) => post("tickets", request, token);
  // A handshake that loses several packets falls back to a WebSocket, and is then made again.
  for (;;) {
    const engine = new Engine();
    const connection = new Connection(engine, { base: location.origin, askForTicket, Socket: WebSocket, triesWebTransport: transport === "webtransport" });
    const arrivals = [];
    let tick = 0;
    connection.onActivity = () => {
      const newest = JSON.parse(engine.scene_json(performance.now()) ?? "null")?.tick;
      if (newest > tick) arrivals.push(performance.now());
      tick = Math.max(tick, newest ?? 0);
    };
    engine.join("balls", false);
    void connection.run();
    const pause = (milliseconds) => new Promise((over) => setTimeout(over, milliseconds));
    while (arrivals.length < 90) await pause(100);
    arrivals.length = 0;
    for (let turn = 0; connection.transport === transport && turn < 10 * seconds; turn++) {
      engine.send(performance.now(), "steer", "", JSON.stringify([20 * Math.cos(turn / 10), 20 * Math.sin(turn / 10)]));
      await pause(100);
    }
    const isRight = connection.transport === transport;
    connection.close();
    if (isRight) return arrivals.slice(1).map((time, place) => time - arrivals[place]);
  }
}

const browser = await chromium.launch({ executablePath, args: ["--ignore-certificate-errors", "--no-proxy-server"] });
const page = await browser.newPage();
await page.goto(`${url}/healthz`);
const measure = async (transport) => {
  const players = await Promise.all([1, 2, 3].map(() => page.evaluate(play, { transport, seconds: Number(seconds) })));
  const waits = players.flat().sort((a, b) => b - a);
  const worst = waits.slice(0, 10).reduce((sum, wait) => sum + wait) / 10;
  const [longest, p99, overLimit] = [waits[0], waits[Math.floor(waits.length / 100)], waits.filter((wait) => wait > 200).length];
  console.log(`${transport}: longest ${longest.toFixed()} ms, mean of the ten longest ${worst.toFixed()}, p99 ${p99.toFixed()}, ${overLimit} over 200 ms`);
  return worst;
};
const [datagrams, stream] = await Promise.all(["webtransport", "websocket"].map(measure));
console.log(`${datagrams <= stream / 2 ? "met" : "MISSED"}: the longest freezes shrink by ${(100 - (100 * datagrams) / stream).toFixed()}%, and the goal is half`);
await browser.close();
process.exit(datagrams <= stream / 2 ? 0 : 1);
