// Vale's first minute, by taps on a phone.

import assert from "node:assert/strict";
import { test } from "node:test";
import { PHONE, bodyOf, enter, pixelOf, scene, serve, until, visit } from "./setup.mjs";

const press = (page, name) => page.getByRole("button", { name }).tap();
const topBar = (page) => page.locator("#values").innerText();

test("a guest takes a quest, walks to the field with their bag, and slays a slime", async (t) => {
  const { url } = await serve(t, "rooms.town.game = 'vale'");
  const page = await visit(t, url, PHONE);
  await enter(page, "ada", "town");
  await page.picture("vale-welcome");
  await press(page, "Knight");
  await until("the kit", async () => /Gold\s*20/.test(await topBar(page)));
  assert.doesNotMatch(await topBar(page), /Bag/);

  const folk = (await scene(page)).bodies.filter((body) => body.kind === "folk");
  const [elder] = folk.toSorted((one, other) => one.at[1] - other.at[1]);
  await page.touchscreen.tap(...(await pixelOf(page, elder.at)));
  await press(page, "Accept");
  await until("the quest", async () => (await topBar(page)).includes("0/10"));

  // A held pointer steers. It leads first along the road, and then to the nearest monster.
  await page.mouse.move(...(await pixelOf(page, elder.at)));
  await page.mouse.down();
  await until("a slain slime", async () => {
    const { at } = await bodyOf(page, "ada");
    const away = (body) => Math.hypot(body.at[0] - at[0], body.at[1] - at[1]);
    const [prey] = (await scene(page)).bodies.filter((body) => body.kind === "monster").toSorted((one, other) => away(one) - away(other));
    const isInTown = at[1] < 90 && !prey;
    const to = isInTown ? [at[0] + 8, 66] : prey && at[0] > 30 ? prey.at : [at[0] + 8, 114];
    const share = Math.min(1, 10 / away({ at: to }));
    await page.mouse.move(...(await pixelOf(page, at.map((from, axis) => from + (to[axis] - from) * share))));
    return /[1-9]\/10/.test(await topBar(page));
  });
  await page.mouse.up();

  await press(page, "Bag");
  await page.getByText("Old Sword, +1 damage").waitFor();
  await page.picture("vale-field");
  await page.finish();
});
