// A game with a map, sprites, fields, secrets, commands and a panel, which the page has no code for.

import assert from "node:assert/strict";
import { once } from "node:events";
import { join } from "node:path";
import { test } from "node:test";
import { PHONE, SNOWFIGHT, bodyOf, enter, pixelOf, replayIn, scene, serve, touch, until, view, visit } from "./setup.mjs";

const serveSnowfight = (t) => serve(t, "[rooms.snowfight]\ngame = 'snowfight'", undefined, undefined, SNOWFIGHT);
const bodiesOf = async (page, kind) => (await scene(page)).bodies.filter((body) => body.kind === kind);
const valueIs = (page, name, value) => page.locator("#values div", { hasText: new RegExp(`^${name}${value}$`) }).waitFor();
const distance = (from, to) => Math.hypot(to[0] - from[0], to[1] - from[1]);

/** The share of the canvas that is as light as snow. Without the map's art, the ground is dark. */
const snowShare = (page) =>
  page.locator("#canvas").evaluate((canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.filter((byte, index) => index % 4 === 1 && byte > 200).length / (data.length / 4);
  });
const showsArt = (page) => until("the art", async () => (await snowShare(page)) > 0.25);

async function play(t, url, name, device) {
  const page = await visit(t, url, device);
  await enter(page, name, "snowfight");
  await bodyOf(page, name);
  return page;
}

/** Holds the mouse down by the nearest shopkeeper until the shop opens. */
async function walkToShop(page, name) {
  const { at } = await bodyOf(page, name);
  const [shop] = (await bodiesOf(page, "shopkeeper")).toSorted((one, other) => distance(at, one.at) - distance(at, other.at));
  await page.mouse.move(...(await pixelOf(page, at)));
  await page.mouse.down();
  await until("the shop", async () => {
    await page.mouse.move(...(await pixelOf(page, shop.at)));
    return page.locator("#panel").isVisible();
  });
  await page.mouse.up();
}

test("a click or a tap throws, a drag steers, and a button sends a command", async (t) => {
  const { url } = await serveSnowfight(t);
  for (const [name, device] of [["ada", {}], ["bob", PHONE]]) {
    const page = await play(t, url, name, device);
    await showsArt(page);
    const { at } = await bodyOf(page, name);
    const target = await pixelOf(page, [at[0], at[1] + 12]);
    await until("a throw downwards", async () => {
      await (device.hasTouch ? page.touchscreen.tap(...target) : page.mouse.click(...target));
      const thrown = [...(await bodiesOf(page, "snowball")), ...(await bodiesOf(page, "splash"))];
      return thrown.some((body) => body.at[1] > at[1] && Math.abs(body.at[0] - at[0]) < 2);
    });
    assert.deepEqual((await bodyOf(page, name)).at, at);

    await valueIs(page, "Traps", 1);
    await page.getByRole("button", { name: "Trap" }).click();
    await valueIs(page, "Traps", 0);
    await page.picture(`snowfight-${name}`);
    await until("moving by a drag", async () => {
      const [x, y] = await pixelOf(page, at);
      if (device.hasTouch) await touch(page, Array.from({ length: 20 }, (_, step) => [x, y - 6 * step]));
      else await walkToShop(page, name);
      return distance((await bodyOf(page, name)).at, at) > 0.2 || page.locator("#panel").isVisible();
    });
    await page.finish();
  }
});

test("a shop works by mouse, keys and touch, and leaves the chat and the arrows alone", async (t) => {
  const page = await play(t, (await serveSnowfight(t)).url, "ada", { hasTouch: true });
  const buy = (ware) => page.locator("#panel li", { hasText: ware }).getByRole("button");
  await walkToShop(page, "ada");
  const hasIcon = (canvas) => canvas.getContext("2d").getImageData(0, 0, 16, 16).data.some((byte) => byte > 0);
  await until("an icon", () => page.locator("#panel canvas").first().evaluate(hasIcon));

  await page.locator("#panel p").click();
  await page.keyboard.press("Enter");
  await page.keyboard.type("3 or 2");
  await page.keyboard.press("Enter");
  await page.locator("#chat").getByText("3 or 2").waitFor();
  await page.getByRole("button", { name: "Close the chat" }).click();
  await page.keyboard.press("1");
  await valueIs(page, "Coins", 2);
  await until("the trap being too dear", () => buy("A trap").isDisabled());
  await page.picture("shop");
  await buy("snowballs").tap();
  await valueIs(page, "Coins", 1);
  await buy("snowballs").focus();
  await page.keyboard.press("Enter");
  await valueIs(page, "Coins", 0);
  assert.ok(await page.locator("#chat").isHidden());
  await valueIs(page, "Traps", 1);

  await page.keyboard.down("ArrowDown");
  await page.locator("#panel").waitFor({ state: "hidden" });
  await page.finish();
});

test("the game plays with shapes while its art is missing, and art that failed is fetched again", async (t) => {
  const { url } = await serveSnowfight(t);
  const page = await visit(t, url, { allows: /Failed to load resource/ });
  let status = 404;
  let refusals = 0;
  await page.route("**/api/v1/art/*", (route) => {
    refusals += 1;
    return status === 200 ? route.fallback() : route.fulfill({ status });
  });
  await enter(page, "ada", "snowfight");
  await walkToShop(page, "ada");
  assert.ok(refusals > 0 && refusals < 20, `${refusals} requests`);
  assert.ok((await snowShare(page)) < 0.05);
  await page.picture("no-art");

  status = 503;
  await Promise.all([page.waitForResponse("**/api/v1/art/*"), page.reload()]);
  status = 200;
  await showsArt(page);
  await page.finish();
});

test("the viewer draws the art, shows fields and a panel, and hides what a player could not see", async (t) => {
  const { url, child, data } = await serveSnowfight(t);
  const ada = await play(t, url, "ada");
  await ada.getByRole("button", { name: "Trap" }).click();
  await valueIs(ada, "Traps", 0);
  await walkToShop(ada, "ada");
  const alone = (await scene(ada)).tick;
  await until("a later tick", async () => (await scene(ada)).tick > alone + 2);
  const bob = await play(t, url, "bob");
  const { tick } = await scene(bob);
  await Promise.all([ada.finish(), bob.finish()]);
  child.kill();
  await once(child, "exit");

  const page = await visit(t, `${await view(t, replayIn(join(data, "replays/snowfight")), SNOWFIGHT)}/?tick=${tick}`);
  await scene(page);
  await showsArt(page);
  assert.equal((await bodiesOf(page, "trap")).length, 1);
  assert.ok(await page.locator("#panel").isHidden());
  await page.mouse.click(...(await pixelOf(page, (await bodyOf(page, "bob")).at)));
  await page.locator("#selected div", { hasText: /^warmth3$/ }).waitFor({ state: "attached" });

  await page.getByLabel("Whom to follow").selectOption({ label: "Follow ada" });
  await page.locator("#panel").waitFor();
  assert.equal(await page.locator("#panel li").getByRole("button", { disabled: false }).count(), 0);
  await page.mouse.click(...(await pixelOf(page, (await bodyOf(page, "ada")).at)));
  await page.picture("viewer-shop");
  await page.getByLabel("Only what they saw").check();
  await until("bob being out of sight", async () => (await bodiesOf(page, "blue")).length === 0);
  assert.equal((await bodiesOf(page, "trap")).length, 1);

  await page.getByLabel("Whom to follow").selectOption({ label: "Follow bob" });
  await bodyOf(page, "bob");
  assert.deepEqual(await bodiesOf(page, "trap"), []);
  await page.locator("#panel").waitFor({ state: "hidden" });
  await page.getByRole("slider").fill(String(alone));
  await page.getByText("bob is not in the room at this tick").waitFor();
  assert.deepEqual((await scene(page)).bodies, []);
  await page.finish();
});
