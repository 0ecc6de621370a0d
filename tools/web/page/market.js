// What is for sale at a game's market. Players buy and list inside the game.

import { get } from "./api.js";
import { fill, make } from "./dom.js";
import { action, choice, labelled } from "./forms.js";
import { keepFresh, once } from "./fresh.js";
import { Assets } from "./goods.js";
import { card, heading, named, remark, row, tab, table, tableRow } from "./parts.js";
import { count, figure, span } from "./words.js";

const REFRESH_MS = 10_000;
const TYPING_MS = 200;

/** @import { Schemas } from "./routes.js" */

/**
 * @param {Assets} assets
 * @param {Schemas["MarketTerms"]} terms
 */
function describe(assets, { currency, listing_fee, sale_percent, seconds }) {
  const fee = listing_fee > 0 ? `costs ${figure(listing_fee)} ${assets.label(currency)}` : "is free";
  const share = sale_percent > 0 ? ` The market keeps ${sale_percent}% of each sale.` : "";
  return `Buy and sell inside the game. A listing ${fee}, and lasts ${span(seconds)}.${share}`;
}

/**
 * @param {Assets} assets
 * @param {Schemas["MarketListing"]} listing
 */
function build(assets, { goods, seller, currency, price, seconds_left }) {
  const amount = Object.values(goods.stacks)[0] ?? 1;
  const each = amount > 1 && remark(`${(price / amount).toLocaleString("en", { maximumFractionDigits: 2 })} each`);
  const cost = make("div", {}, assets.lot(currency, price), each || "");
  return tableRow(assets.lots(goods), cost, named(seller), remark(span(seconds_left)));
}

/** @param {import("./menu.js").Visit} visit */
export async function show({ page, query, worlds }) {
  const games = worlds.filter((world) => world.has_market).map((world) => world.game);
  const game = games.find((name) => name === query.get("market")) ?? games[0];
  page.append(heading("Market"));
  if (!game) return page.append(remark("No game of this server has a market."));
  await once(() => Assets.load([game]));
  const assets = Assets.of(game);
  const text = make("input", { type: "search", spellcheck: false, maxLength: 80 });
  const sort = choice("sort", [["Cheapest first", "cheapest"], ["Newest first", "newest"]]);
  const body = make("tbody");
  const pager = row();
  const nothing = remark("");
  /** The cursor of each page after the first, up to the one that is shown. @type {string[]} */
  let cursors = [];
  /** @param {string[]} next */
  const turn = (next) => {
    cursors = next;
    return refresh();
  };
  const load = () => {
    const after = cursors.at(-1);
    return get(`worlds/${encodeURIComponent(game)}/market?${new URLSearchParams({ text: text.value, sort: sort.value, ...(after && { after }) })}`);
  };
  const refresh = keepFresh(load, ({ listings, next }) => {
    fill(body, listings, (listing) => build(assets, listing));
    nothing.textContent = text.value.trim() ? "Nothing like that is for sale." : "Nothing is for sale.";
    nothing.hidden = listings.length > 0;
    fill(pager, next || cursors.length > 0 ? [{ cursors, next }] : [], () => row(
      cursors.length > 0 && action("← Previous", () => turn(cursors.slice(0, -1))),
      remark(`Page ${cursors.length + 1}: ${count(listings.length, "listing")}`),
      next && action("Next →", () => turn([...cursors, next])),
    ));
  }, REFRESH_MS);
  let typing = 0;
  text.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(() => turn([]), TYPING_MS);
  };
  sort.onchange = () => turn([]);
  if (games.length > 1) page.append(make("nav", { ariaLabel: "Games" }, ...games.map((name) => tab(name, { market: name }, name === game))));
  const controls = make("div", { className: "form inline" }, labelled("Search", text), labelled("Order", sort));
  const terms = assets.world?.market && remark(describe(assets, assets.world.market));
  page.append(card(`For sale in ${game}`, terms, controls, table("listings", ["Goods", "Price", "Seller", "Time left"], body), nothing, pager));
}
