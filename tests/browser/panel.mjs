// Panels that no example game has. The page's own view is given them directly; snowfight.mjs has one from a server.

import assert from "node:assert/strict";
import { test } from "node:test";
import { PHONE, TRICKY_NAME, serve, visit } from "./setup.mjs";

const button = (label, command = null) => ({ label, command });
const row = (label, command = `buy ${label}`) => ({ icon: null, label, number: "3", buttons: [button("Buy", command)] });
const shop = (rows, text = "Welcome.") => ({ title: "Shop", text, rows, buttons: [button("Leave", "leave")] });
const wares = (count) => Array.from({ length: count }, (_, index) => row(`ware${index}`));

async function openPanel(t, device) {
  const page = await visit(t, (await serve(t)).url, device);
  await page.getByLabel("Your name").waitFor();
  await page.evaluate(async () => {
    const { PanelView } = await import("./page/panel.js");
    document.querySelector("#menu").hidden = true;
    Object.assign(document.querySelector("#game"), { hidden: false, className: "" });
    globalThis.sent = [];
    globalThis.view = new PanelView(() => null, (command) => globalThis.sent.push(command));
  });
  page.show = (panel) => page.evaluate((panel) => globalThis.view.show(panel), panel);
  page.takeSent = () => page.evaluate(() => globalThis.sent.splice(0));
  page.scrolled = () => page.locator("#panel-contents").evaluate((contents) => contents.scrollTop);
  return page;
}

test("long text wraps and scrolls, is never cut, and stays text", async (t) => {
  const page = await openPanel(t, PHONE);
  const text = `${TRICKY_NAME}\n${"W".repeat(300)}\n${"Many words follow. ".repeat(190)}The end.`;
  const longRow = { icon: null, label: TRICKY_NAME.repeat(4), number: "-9223372036854775808", buttons: [button("x".repeat(90), "take")] };
  await page.show({ title: TRICKY_NAME.repeat(2), text, rows: [longRow], buttons: [button(`${TRICKY_NAME} `.repeat(3), "leave")] });
  assert.equal(await page.locator("#panel p").innerText(), text);
  const spills = await page.evaluate(() => {
    const field = document.querySelector("#field").getBoundingClientRect();
    const panel = document.querySelector("#panel").getBoundingClientRect();
    const parts = [...document.querySelectorAll("#panel, #panel *")].filter((part) => part.checkVisibility());
    const isTooWide = (part) => part.getBoundingClientRect().right > panel.right || part.scrollWidth > part.clientWidth + 1;
    return [panel.top < field.top || panel.bottom > field.bottom, parts.filter(isTooWide).map((part) => part.tagName)];
  });
  assert.deepEqual(spills, [false, []]);
  await page.picture("long-panel");
  await page.getByRole("button", { name: "xxx" }).tap();
  assert.ok((await page.scrolled()) > 500);
  await page.getByRole("button", { name: TRICKY_NAME }).tap();
  assert.deepEqual(await page.takeSent(), ["take", "leave"]);

  await page.getByRole("button", { name: "The panel's contents" }).tap();
  assert.ok(await page.locator("#panel p").isHidden());
  await page.show(shop(wares(40)));
  assert.ok(await page.getByText("Welcome.").isVisible());
  assert.equal(await page.scrolled(), 0);
  await page.finish();
});

test("the focus, the scrolling and a half-made click outlast a change of contents", async (t) => {
  const page = await openPanel(t);
  const buy = (label) => page.locator("#panel li", { hasText: label }).getByRole("button");
  await page.show(shop(wares(40)));
  await page.keyboard.press("PageDown");
  assert.ok((await page.scrolled()) > 100);
  await buy("ware20").focus();
  const scrolled = await page.scrolled();
  await page.show(shop(wares(41), "Anything else?"));
  assert.equal(await page.scrolled(), scrolled);
  await page.keyboard.press("Enter");
  await page.show(shop(wares(40).slice(3).reverse()));
  await page.keyboard.press("Enter");
  await page.show(shop(wares(40).with(20, row("ware20", null))));
  await page.keyboard.press("Enter");
  await page.show(shop(wares(40)));
  await page.keyboard.press("Space");
  await page.show(shop(wares(40).with(20, row("the last one", "buy ware20"))));
  await page.keyboard.press("Enter");
  assert.deepEqual(await page.takeSent(), Array(4).fill("buy ware20"));
  // Its row is gone, and no neighbour is bought in its place.
  await page.show(shop(wares(40).toSpliced(20, 1)));
  await page.keyboard.press("Enter");
  assert.deepEqual(await page.takeSent(), []);

  await buy("ware30").hover();
  await page.mouse.down();
  await page.show(shop(wares(40).toSpliced(20, 1), "Hurry."));
  await page.mouse.up();
  assert.deepEqual(await page.takeSent(), ["buy ware30"]);
  await page.finish();
});

test("digits press the first nine buttons, but none that is greyed out, folded away or gone", async (t) => {
  const page = await openPanel(t);
  await page.show(shop([row("apple"), row("pear", null)]));
  for (const key of ["1", "2", "3", "4"]) await page.keyboard.press(key);
  await page.getByRole("button", { name: "Buy", disabled: true }).click({ force: true });
  assert.deepEqual(await page.takeSent(), ["buy apple", "leave"]);
  await page.getByRole("button", { name: "The panel's contents" }).click();
  await page.keyboard.press("1");
  await page.getByRole("button", { name: "The panel's contents" }).click();
  await page.show(null);
  await page.keyboard.press("1");
  assert.deepEqual(await page.takeSent(), []);
  await page.finish();
});
