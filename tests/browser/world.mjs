import assert from "node:assert/strict";
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { admin, call, card, downloaded, entry, follow, member, press, secretOf, sees, submit } from "./people.mjs";
import { PROGRAM, TRICKY_NAME, bodyOf, scratch, start, until, visit } from "./setup.mjs";

/** A server of the game `stall`, where ada's character Aria has stocked up twice, and then left. */
async function stocked(t) {
  const data = mkdtempSync(join(scratch, "data-"));
  writeFileSync(join(data, "config.toml"), "rooms.balls.game = 'balls'");
  const flags = ["--http", "127.0.0.1:0", "--data", data, "--config", join(data, "config.toml"), "--log", "error", "--until-stdin-closes"];
  const { line } = await start(t, PROGRAM, ["serve", "--game", "tests/world_routes/stall", ...flags]);
  const server = { data, url: line.split(" ").at(-1) };
  const page = await member(t, server.url, "ada");
  await follow(page, "ada");
  await submit(page, { "New character": "Aria" }, "Create");
  await entry(page, "Aria").waitFor();
  const listed = async () => (await call(server.url, "GET", "worlds/stall/market?count=50")).listings.length;
  for (const count of [13, 26]) {
    await page.goto(`${server.url}/?room=stall`);
    await bodyOf(page, "Aria");
    await press(page, /stock/i);
    await until("the listings", async () => (await listed()) === count);
    await follow(page, "← Lobby");
  }
  return { server, page };
}

const rowsOf = (page) => page.locator("tbody tr");

test("a stranger searches the market, and a player sees her rank, her belongings and her tokens", async (t) => {
  const { server, page } = await stocked(t);
  const stranger = await visit(t, server.url);
  await follow(stranger, "Market");
  await sees(stranger, "Page 1: 20 listings");
  const isRed = (canvas) => canvas.getContext("2d").getImageData(4, 4, 1, 1).data[0] === 210;
  await until("an apple's icon", () => rowsOf(stranger).first().locator("canvas").first().evaluate(isRed));
  await press(stranger, "Next →");
  await sees(stranger, "Page 2: 6 listings");
  await stranger.picture("market");
  await stranger.getByLabel("Search").fill("swo");
  await until("only the swords", async () => (await rowsOf(stranger).count()) === 2);
  await stranger.getByLabel("Search").fill(TRICKY_NAME);
  await sees(stranger, "Nothing like that is for sale.");

  await follow(page, "Scores");
  await follow(page, "stall");
  await follow(page, "Round me");
  await sees(page.locator("tr.mine"), "200");
  await page.picture("leaderboard");
  await page.getByLabel("Board").selectOption("Times stocked");
  await sees(card(page, "Times stocked"), "Aria");

  const [{ id }] = await call(server.url, "GET", "admin/users?name=ada", secretOf(server));
  await call(server.url, "POST", `admin/users/${id}/tokens`, secretOf(server), { key: TRICKY_NAME, amount: 1200 });
  await follow(page, "ada as Aria");
  await sees(card(page, "Shop tokens"), "+1,200");
  await page.picture("account-tokens");
  await follow(page, "Belongings");
  await sees(card(page, "stall"), "200 Gold");
  await sees(page.getByRole("list", { name: "Mail" }), TRICKY_NAME);
  await page.picture("belongings");
  for (const each of [stranger, page]) await each.finish();
});

test("an admin grants, takes back, credits, follows an item, sums the books and ends a season", async (t) => {
  const { server, page: player } = await stocked(t);
  const page = await admin(t, server, "characters");
  const dialog = page.getByRole("dialog");
  await submit(page, { "The character's name": "aria" }, "Find");
  await sees(card(page, "stall"), "hidden");
  await press(card(page, "stall"), "Grant");
  await dialog.getByLabel("Goods").selectOption("Sword");
  await submit(dialog, { "The item's properties": "{", "What the letter says": "With our compliments" }, "Send");
  await sees(dialog, "must be JSON");
  await page.picture("admin-grant");
  await submit(dialog, { "The item's properties": '{"edge": 3}' }, "Send");
  await sees(card(page, "stall"), "With our compliments");
  await press(card(page, "stall"), "Take back");
  await dialog.getByLabel("Goods").selectOption("gold");
  await submit(dialog, { Amount: "30" }, "Take back");
  await sees(card(page, "stall"), "170 Gold");
  await sees(card(page, "History"), "take back");
  await submit(card(page, "Shop tokens"), { Tokens: "500", "The payment's key": "order-7" }, "Credit");
  await sees(card(page, "Shop tokens"), "+500");
  await page.picture("admin-character");
  await press(card(page, "Shop tokens"), "Refund");
  await press(dialog, "Refund");
  await sees(card(page, "Shop tokens"), "−500");

  await follow(page.getByRole("list", { name: "For sale" }), /^#\d+$/);
  await sees(card(page, /^Item #/), "'s listing");
  await press(page, "Sum the books");
  await sees(page, "The books balance");
  await page.picture("admin-ledger");
  await page.getByRole("button", { name: /^Tick / }).first().click();
  await sees(dialog, "vivarium replay show");
  assert.ok((await downloaded(page, "Download")).length > 100);
  await press(dialog, "Close");

  await follow(page, "Users");
  await press(entry(page, "ada"), "Credit tokens");
  await submit(dialog, { Tokens: "9", "The payment's key": "order-8" }, "Credit");
  await sees(dialog, "The account now has 9.");
  await press(dialog, "Close");

  await follow(page, "Scores");
  await follow(page, "stall");
  await press(page, "End season");
  await press(dialog, "End season");
  await sees(page, "No character here has a score.");
  await page.getByLabel("Season").selectOption({ index: 1 });
  await sees(page, "Aria");
  await page.picture("admin-leaderboard");
  await press(page, "Remove");
  await press(dialog, "Remove");
  await sees(page, "0 scores");
  for (const each of [player, page]) await each.finish();
});
