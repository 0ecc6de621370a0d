// Times the way from `vivarium new` to a page in which the player's wizard stands, with all the art there. The browser is
// running already. It needs what tests/browser needs:
//
//   VIVARIUM=target/release/vivarium node tools/bench/new-game.mjs

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { PROGRAM, scratch, start, visit } from "../../tests/browser/setup.mjs";

const GOAL_MS = 2000;
const ROUNDS = 5;

function isPlayable() {
  const hasArt = performance.getEntriesByType("resource").filter(({ name }) => name.includes("/art/")).length >= 7;
  return hasArt && globalThis.vivarium?.scene()?.bodies.some((body) => body.kind === "wizard");
}

async function timeOne(t, name) {
  const folder = join(scratch, name);
  const page = await (await visit(t, "about:blank")).context().newPage();
  const began = performance.now();
  execFileSync(PROGRAM, ["new", folder, "--lang", "luau"]);
  const flags = ["--http", "127.0.0.1:0", "--data", `${folder}-data`, "--log", "warn", "--until-stdin-closes"];
  const { child, line } = await start(t, PROGRAM, ["dev", folder, ...flags]);
  const listening = performance.now() - began;
  await page.goto(`${line.split(" ").at(-1)}/?room=${name}`, { waitUntil: "commit" });
  await page.waitForFunction(isPlayable);
  const playable = performance.now() - began;
  await page.context().close();
  child.kill();
  t.diagnostic(`listening after ${listening.toFixed(0)} ms, and playable after ${playable.toFixed(0)} ms`);
  return playable;
}

test("from `new` to a playable page", async (t) => {
  const times = [];
  for (let round = 0; round < ROUNDS; round += 1) times.push(await timeOne(t, `game-${round}`));
  const median = times.toSorted((a, b) => a - b)[Math.floor(ROUNDS / 2)];
  t.diagnostic(`the median is ${median.toFixed(0)} ms`);
  assert.ok(median < GOAL_MS, `the goal is under ${GOAL_MS} ms`);
});
