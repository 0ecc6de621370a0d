// One character, for admins: what it has, what it has had, and its account's shop tokens.

import { holdings, section } from "./belongings.js";
import { address, fill, make } from "./dom.js";
import { action, choice, dialog, field, form, labelled, risky } from "./forms.js";
import { keepFresh, once } from "./fresh.js";
import { Assets } from "./goods.js";
import { card, entry, facts, output, remark, row, stack, tag, unevenColumns } from "./parts.js";
import { creditFields, tokenHistory } from "./tokens.js";
import { itemLink, transferHistory } from "./transfers.js";
import { figure } from "./words.js";

const REFRESH_MS = 3000;

/**
 * @import { Ask, Schemas } from "./routes.js"
 * @typedef {{ask: Ask, character: Schemas["FoundCharacter"], refresh: () => Promise<void>}} Subject
 */

const amountField = () => field("Amount", "amount", { type: "number", min: "1", value: "1" });

/** @param {string} text */
function parseProperties(text) {
  try {
    return text.trim() ? JSON.parse(text) : null;
  } catch {
    throw new Error('the properties must be JSON, such as {"power": 7}');
  }
}

/**
 * @param {Subject} subject
 * @param {Schemas["WorldInfo"]} world
 */
function granting({ ask, character, refresh }, { game, assets }) {
  const goods = choice("asset", assets.map(({ name, label }) => [label, name]));
  const properties = field("The item's properties, as JSON", "properties", { required: false, placeholder: "{}" });
  const isSingle = () => assets[goods.selectedIndex].form === "single";
  goods.onchange = () => (properties.hidden = !isSingle());
  properties.hidden = !isSingle();
  const parts = [labelled("Goods", goods), amountField(), properties, field("What the letter says", "text", { required: false })];
  dialog(`Grant goods to ${character.name}`, parts, ["Send", async ({ asset, amount, text, ...values }) => {
    const request = { game, amounts: { [asset]: Number(amount) }, properties: isSingle() ? parseProperties(values.properties) : null, text };
    await ask("POST", `admin/characters/${character.id}/grants`, request).finally(refresh);
  }]);
}

/**
 * @param {Subject} subject
 * @param {Schemas["SavedBelongings"]} saved
 */
function takingBack({ ask, character, refresh }, { game, bag }) {
  const assets = Assets.of(game);
  const stacks = Object.entries(bag.stacks).map(([asset, amount]) => [`${assets.label(asset)} (has ${figure(amount)})`, asset]);
  const items = bag.items.map(({ id, asset }) => [`${assets.label(asset)} #${id}`, String(id)]);
  const goods = choice("goods", [...stacks, ...items].map(([label, value]) => [label, value]));
  const amount = amountField();
  const isItem = () => goods.selectedIndex >= stacks.length;
  goods.onchange = () => (amount.hidden = isItem());
  amount.hidden = isItem();
  const parts = [labelled("Goods", goods), amount, remark("They end for good. If the bag has less, it gives up what it has.")];
  dialog(`Take goods back from ${character.name}`, parts, ["Take back", async (values) => {
    const what = isItem() ? { items: [Number(values.goods)] } : { amounts: { [values.goods]: Number(values.amount) } };
    await ask("POST", `admin/characters/${character.id}/take-backs`, { game, ...what }).finally(refresh);
  }]);
}

/**
 * @param {Subject} subject
 * @param {Schemas["SavedBelongings"]} saved
 */
function gameCard(subject, saved) {
  const { world } = Assets.of(saved.game);
  const hasAssets = world !== null && world.assets.length > 0;
  const hasGoods = saved.bag.items.length + Object.keys(saved.bag.stacks).length > 0;
  const records = saved.records.map(({ name, is_of_account, version, json }) => {
    return entry([name, tag(`version ${version}`), is_of_account && tag("the account's"), output(json)], []);
  });
  const controls = row(
    hasAssets && action("Grant", () => granting(subject, world)),
    hasGoods && action("Take back", () => takingBack(subject, saved), { className: "danger" }),
  );
  return card(saved.game, controls, ...(hasAssets || hasGoods ? holdings(saved, itemLink) : []), section("Records", "It has no record.", records));
}

/**
 * @param {Subject} subject
 * @param {number} tokens
 */
function tokensCard({ ask, character, refresh }, tokens) {
  const path = /** @type {const} */ (`admin/users/${character.account}/tokens`);
  const crediting = form(creditFields(), "Credit", async ({ key, amount }) => {
    await ask("POST", path, { key, amount: Number(amount) }).finally(refresh);
  });
  const refunded = new Set();
  // The newest come first, so a refund is seen before its credit.
  const history = tokenHistory((before) => ask("GET", `${path}?${before}`), ({ kind, key }) => {
    if (kind === "refund") refunded.add(key);
    const refund = () => ask("POST", `${path}/refunds`, { key }).finally(refresh);
    return kind === "credit" && !refunded.has(key) && risky("Refund", `Refund ${key}?`, "Its tokens are taken back, even if that leaves fewer than none.", refund);
  });
  return card("Shop tokens", facts({ "The account has": figure(tokens) }), crediting, history);
}

/**
 * @param {import("./admin.js").Desk} desk
 * @param {string} name
 */
async function showCharacter({ page, ask, worlds }, name) {
  const find = () => ask("GET", `admin/characters?${new URLSearchParams({ name })}`);
  const character = await once(find);
  const games = stack();
  const history = stack();
  const tokens = stack();
  const load = async () => {
    const saved = await ask("GET", `admin/characters/${character.id}/belongings`);
    // Goods can be granted in a game that the character has not played yet.
    const unplayed = worlds.filter(({ game, is_persistent }) => is_persistent && saved.every((other) => other.game !== game));
    const all = [...saved, ...unplayed.map(({ game }) => ({ game, room: null, records: [], bag: { stacks: {}, items: [] }, mail: [], listings: [] }))];
    await Assets.load(all.map(({ game }) => game));
    return { all, balance: (await find()).tokens };
  };
  const refresh = keepFresh(load, ({ all, balance }) => {
    fill(games, all, (saved) => gameCard(subject, saved));
    fill(tokens, [balance], () => tokensCard(subject, balance));
    // The history is fetched again only when goods have moved.
    const goods = all.map(({ bag, mail, listings }) => [bag, mail.map(({ id }) => id), listings.map(({ id }) => id)]);
    fill(history, [goods], () => card("History", transferHistory(ask, (before) => ask("GET", `admin/characters/${character.id}/history?${before}`))));
  }, REFRESH_MS);
  /** @type {Subject} */
  const subject = { ask, character, refresh };
  page.append(make("h2", {}, character.name), unevenColumns(stack(games, history), tokens));
}

/** @param {import("./admin.js").Desk} desk */
export function showCharacters(desk) {
  const name = desk.query.get("name") ?? "";
  const finding = form([field("The character's name", "name", { value: name })], "Find", async (values) => {
    const found = await desk.ask("GET", `admin/characters?${new URLSearchParams({ name: values.name })}`);
    location.assign(address({ admin: "characters", name: found.name }));
  }, { isInline: true, keepsValues: true });
  desk.page.append(card("Find a character", finding));
  if (name) void showCharacter(desk, name);
}
