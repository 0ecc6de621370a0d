import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { admin, card, press, sees } from "./people.mjs";
import { PROGRAM, TRICKY_NAME, bodyOf, enter, scratch, start, until, visit } from "./setup.mjs";

test("a page plays on through a save, and an admin sees the error and goes back", async (t) => {
  const data = mkdtempSync(join(scratch, "data-"));
  const folder = join(data, "grove");
  execFileSync(PROGRAM, ["new", folder, "--lang", "luau"]);
  const flags = ["--http", "127.0.0.1:0", "--data", data, "--log", "error", "--until-stdin-closes"];
  const { line } = await start(t, PROGRAM, ["dev", folder, ...flags]);
  const server = { data, url: line.split(" ").at(-1) };
  const player = await visit(t, server.url);
  await enter(player, "kit", "grove");
  const { id } = await bodyOf(player, "kit");

  const source = readFileSync(join(folder, "game.luau"), "utf8");
  const added = `game.room_fields { dew = "int" }\ngame.every(0.1, function(room) room.dew = 1 end)\ngame.command("wish", {}, function(room, player) error("${TRICKY_NAME}") end)\n`;
  writeFileSync(join(folder, "game.luau"), source + added);
  await press(player, /wish/i);
  await player.picture("reloaded");
  assert.equal((await bodyOf(player, "kit")).id, id);

  const page = await admin(t, server, "games");
  await sees(card(page, "Errors in grove"), TRICKY_NAME);
  await page.picture("admin-games");
  await press(page, "Go back");
  await press(page.getByRole("dialog"), "Go back");
  await sees(page.getByRole("dialog"), "room.dew");
  await page.picture("admin-go-back");
  await page.getByRole("checkbox").check();
  await press(page.getByRole("dialog"), "Go back");
  await sees(page, "is in play.");
  await until("the button has gone", async () => (await player.getByRole("button", { name: /wish/i }).count()) === 0);
  assert.equal((await bodyOf(player, "kit")).id, id);
  for (const each of [player, page]) await each.finish();
});
