// Contests at other games than the duel, and the editor's other languages.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { card, follow, member, press, sees, submit, write } from "./people.mjs";
import { PROGRAM, scratch, serve, start } from "./setup.mjs";

const BUILD = { timeout: 240_000 };

/** Serves the game that `vivarium new` makes, with a contest of six seconds and a page of rules. */
async function serveCoins(t) {
  const folder = join(scratch, "coins");
  execFileSync(PROGRAM, ["new", folder, "--lang", "luau"]);
  const script = join(folder, "game.luau");
  writeFileSync(script, readFileSync(script, "utf8").replace("seconds = 60", "seconds = 6"));
  const rules = "# Coins\n\nGather **coins**, and see [this](javascript:alert(1)).\n\n<img src=x onerror=alert(1)>\n";
  writeFileSync(join(folder, "rules.md"), rules);
  mkdirSync(join(scratch, "data"));
  const flags = ["--http", "127.0.0.1:0", "--data", join(scratch, "data"), "--game", folder, "--log", "warn", "--until-stdin-closes"];
  return (await start(t, PROGRAM, flags)).line.split(" ").at(-1);
}

async function createBot(page, title) {
  await follow(page, "Bots");
  await submit(card(page, "A new bot"), { Title: title }, "Create");
  await page.getByRole("heading", { name: title }).waitFor();
}

test("a teacher's game has rules, a starter with completion, a ladder and timed matches", async (t) => {
  const url = await serveCoins(t);
  const ada = await member(t, url, "ada");
  await createBot(ada, "Greedy");
  const [code, rules] = [ada.getByLabel("JavaScript code"), card(ada, "Rules")];
  await sees(rules, "<img src=x onerror=alert(1)>");
  await sees(rules, "commandZap(zap)");
  assert.equal(await rules.getByRole("link").count(), 0);
  await sees(card(ada, "House bots"), "wanderer");
  await code.press("Control+End");
  await code.pressSequentially("schema.body");
  await sees(ada.getByRole("listbox"), "bodyMana");
  await ada.picture("any-completion");
  await press(ada, "Back to the starter");
  await press(ada.getByRole("dialog"), "Discard them");
  await press(ada, "Try this code");
  await card(ada, "Trial").getByText("my mana is").waitFor(BUILD);
  await ada.locator("canvas[data-move]").waitFor();
  await ada.picture("any-editor");
  await press(ada, "Save");
  await ada.getByText("Saved as version 1").waitFor(BUILD);

  await follow(ada, "Find it a match");
  await press(ada, "Find an opponent");
  const bob = await member(t, url, "bob");
  await follow(bob, "Match");
  await press(bob, "Find an opponent");
  await sees(bob, /0:0\d left/);
  await bob.picture("any-timed");
  await sees(bob, /Your rating: 1500 → /);
  await bob.picture("any-result");
  await follow(bob, "Next match");
  await follow(bob, "Balls");
  await press(bob, "Find a game");
  await sees(bob, "1 of 4 are here");
  await bob.picture("any-match");

  await ada.goto(`${url}/?ladder=bots`);
  await ada.getByRole("row", { name: "Greedy by ada" }).waitFor();
  await ada.picture("any-ladder");
  await follow(ada, "Duel");
  await sees(ada, "Nobody is ranked here yet");
  await Promise.all([ada.finish(), bob.finish()]);
});

test("Java and Python have starters, and an error's line is marked", async (t) => {
  const page = await member(t, (await serve(t, "ladder.plays = false")).url, "ada");
  await createBot(page, "Polyglot");
  const trial = card(page, "Trial");
  await page.getByLabel("Language", { exact: true }).selectOption("Java");
  const java = page.getByLabel("Java code");
  await sees(java, "public class Bot");
  await write(java, "public class Bot {\n    public Integer nextMove(String input) {\n        return nowhere;\n    }\n}\n");
  await page.reload();
  await press(page, "Try this code");
  await trial.getByText("cannot find symbol").waitFor(BUILD);
  await sees(java.locator(".cm-error"), "return nowhere");
  await page.picture("editor-java");

  await page.getByLabel("Language", { exact: true }).selectOption("Python");
  await press(page.getByRole("dialog"), "Discard them");
  const python = page.getByLabel("Python code");
  await write(python, "from wit_world import exports\nclass DuelPlayer(exports.DuelPlayer):\n    def next_move(self, board):\n        return 1 / 0\n");
  await press(page, "Try this code");
  await trial.getByText("ZeroDivisionError").waitFor(BUILD);
  await sees(python.locator(".cm-error"), "1 / 0");
  await page.picture("editor-python");
  await page.finish();
});
