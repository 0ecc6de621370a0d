// The sums of the books, and the history of one item.

import { LONG_PATIENCE_MS } from "./api.js";
import { address, make } from "./dom.js";
import { field, form } from "./forms.js";
import { once } from "./fresh.js";
import { Assets } from "./goods.js";
import { card, facts, output, present, remark, stack, table, tableRow, warning } from "./parts.js";
import { holderName, transferHistory } from "./transfers.js";
import { count, figure } from "./words.js";

/** @import { Ask, Schemas } from "./routes.js" */

/** @param {Record<string, number>} flows */
const through = (flows) => Object.entries(flows).map(([name, amount]) => remark(`${name} ${figure(amount)}`));

/** @param {Schemas["AssetTotals"]} totals */
function assetRow({ game, asset, made, ended, held, in_escrow, sources, sinks }) {
  const flow = (/** @type {number} */ total, /** @type {Record<string, number>} */ flows) => make("div", {}, figure(total), ...through(flows));
  return tableRow(Assets.of(game).lot(asset, null), flow(made, sources), flow(ended, sinks), figure(held), figure(in_escrow));
}

/** @param {Schemas["Ledger"]} ledger */
function books({ ok, transfers, assets, tokens, faults }) {
  const verdict = ok ? make("p", { className: "done" }, `The books balance, over ${count(transfers, "transfer")}.`) : warning("The books do not balance.");
  const games = [...new Set(assets.map(({ game }) => game))].flatMap((game) => {
    const body = make("tbody", {}, ...assets.filter((totals) => totals.game === game).map(assetRow));
    const sums = table("books", ["Asset", "Made", "Ended", "In bags", "In escrow"], body);
    return [make("h3", {}, game), make("div", { className: "scrolls", tabIndex: 0 }, sums)];
  });
  const sums = { Credited: tokens.credited, Refunded: tokens.refunded, Spent: tokens.spent, "Of deleted accounts": tokens.closed, Held: tokens.held };
  const shop = facts(Object.fromEntries(Object.entries(sums).map(([name, sum]) => [name, figure(sum)])));
  return [verdict, ...faults.map(({ detail }) => warning(detail)), ...games, make("h3", {}, "Shop tokens"), shop];
}

/**
 * @param {Ask} ask
 * @param {number} id
 */
async function itemCard(ask, id) {
  const { item, holder, transfers } = await once(() => ask("GET", `admin/items/${id}`));
  const place = transfers.flatMap(({ lines }) => lines).find(({ to }) => to.holder === holder)?.to;
  const state = make("p", {}, ...(item ? [item.is_bound ? "It is bound, in " : "It is in ", place ? holderName(place) : String(holder), "."] : ["It has ended."]));
  const history = transferHistory(ask, async (before) => (await ask("GET", `admin/items/${id}?${before}`)).transfers);
  return card(`Item #${id}`, state, item && output(item.properties), history);
}

/** @param {import("./admin.js").Desk} desk */
export async function showLedger({ page, query, ask }) {
  const result = stack();
  const explanation = remark("What was made, less what has ended, must be in bags or in escrow: in listings and letters. A large ledger takes minutes.");
  const summing = form([explanation], "Sum the books", async () => {
    const ledger = await ask("GET", "admin/ledger", undefined, LONG_PATIENCE_MS);
    await Assets.load(ledger.assets.map(({ game }) => game));
    result.replaceChildren(...present(books(ledger)));
  });
  const item = Number(query.get("item") ?? NaN);
  const number = field("The item's number", "item", { type: "number", min: "0", value: query.get("item") ?? "" });
  const finding = form([number], "Find", async (values) => location.assign(address({ admin: "ledger", item: values.item })), { isInline: true, keepsValues: true });
  const search = card("Follow an item", finding);
  page.append(search, card("The books", summing, result));
  if (Number.isSafeInteger(item)) search.after(await itemCard(ask, item));
}
