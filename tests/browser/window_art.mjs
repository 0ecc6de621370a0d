// The window with a game that it has no code for: its art, aiming, its panel, and its replay.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { PROGRAM, SNOWFIGHT, bodyOf, replayIn, scene, scratch, serve, start, until, visit } from "./setup.mjs";

/** The share of the screen that is as light as snow. Xvfb keeps its pixels at the end of a file, four bytes each. */
function snowIn(file) {
  const pixels = readFileSync(file).subarray(-1280 * 800 * 4);
  return pixels.filter((red, index) => index % 4 === 2 && red > 0xb0).length / (1280 * 800);
}

test("the window draws Snowfight's art, throws by a click, buys in its shop, and opens its replay", async (t) => {
  const { url, data, child } = await serve(t, "[rooms.snowfight]\ngame = 'snowfight'", undefined, undefined, SNOWFIGHT);
  const folder = mkdtempSync(join(scratch, "screen-"));
  const screen = join(folder, "Xvfb_screen0");
  const { line } = await start(t, "Xvfb", ["-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset", "-fbdir", folder]);
  const env = { ...process.env, DISPLAY: `:${line}` };
  const xdotool = (...args) => execFileSync("xdotool", args, { env, timeout: 40_000 });
  const picture = (name) => process.env.SCREENSHOTS && copyFileSync(screen, join(process.env.SCREENSHOTS, `${name}.xwd`));
  const open = async (...flags) => {
    const window = spawn(`${PROGRAM}-play`, flags, { env, stdio: "inherit" });
    t.after(() => window.kill());
    await until("the snow", () => snowIn(screen) > 0.2);
    xdotool("search", "--sync", "--onlyvisible", "--name", "Vivarium", "windowfocus", "--sync");
    return window;
  };

  const window = await open(url, "--room", "snowfight", "--name", "native");
  const page = await visit(t, `${url}/?room=snowfight&watch`, { viewport: { width: 400, height: 300 } });
  const bodiesOf = async (...kinds) => (await scene(page)).bodies.filter((body) => kinds.includes(body.kind));
  const { at } = await bodyOf(page, "native");
  await until("a throw downwards", async () => {
    xdotool("mousemove", "550", "600", "click", "1");
    return (await bodiesOf("snowball", "splash")).some((body) => body.at[1] > at[1]);
  });
  assert.deepEqual((await bodyOf(page, "native")).at, at);

  xdotool("mousedown", "1");
  await until("a step towards the held pointer", async () => (await bodyOf(page, "native")).at[1] > at[1]);
  xdotool("mouseup", "1");

  const [shop] = (await bodiesOf("shopkeeper")).toSorted((one, other) => Math.abs(one.at[0] - at[0]) - Math.abs(other.at[0] - at[0]));
  await until("reaching the shop", async () => {
    const here = (await bodyOf(page, "native")).at;
    const [x, y] = [shop.at[0] - here[0], shop.at[1] - here[1]];
    const keys = [[x > 1, "Right"], [x < -1, "Left"], [y > 1, "Down"], [y < -1, "Up"]].filter(([isWanted]) => isWanted).map(([, key]) => key);
    if (Math.hypot(x, y) < 4) return true;
    xdotool("keydown", ...keys, "sleep", "0.08", "keyup", ...keys);
  });
  const replay = replayIn(join(data, "replays", "snowfight"));
  const ticks = join(folder, "ticks.jsonl");
  const sends = (command, ...gesture) =>
    until(command, () => {
      xdotool(...gesture);
      return spawnSync(SNOWFIGHT, ["replay", "export", replay, "--out", ticks]).status === 0 && readFileSync(ticks, "utf8").includes(command);
    });
  await sends("buy cocoa", "key", "2");
  await sends("buy snowballs", "mousemove", "335", "323", "click", "1");
  picture("window-shop");
  await page.finish();
  window.kill();
  child.kill();
  await once(child, "exit");
  await until("the window closing", () => snowIn(screen) === 0);

  const refused = spawnSync(`${PROGRAM}-play`, [replay], { env, encoding: "utf8" });
  assert.match(refused.stderr, /there is no game "snowfight".*\n.*--program/);
  await open(replay, "--program", SNOWFIGHT);
  picture("window-replay");
});
