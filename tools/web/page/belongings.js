// What a character has in each game: its bag, its mail and its listings.

import { fill, link, make } from "./dom.js";
import { keepFresh, once } from "./fresh.js";
import { Assets } from "./goods.js";
import { ask } from "./login.js";
import { card, columns, entry, facts, heading, list, named, present, remark, stack, warning } from "./parts.js";
import { figure, span } from "./words.js";

const REFRESH_MS = 10_000;

/** What a letter is, before the name of the other character. @type {Record<string, string>} */
const LETTERS = {
  message: "From",
  bought: "Bought from",
  sold: "Sold to",
  refund: "A refund",
  returned: "Returned",
  expired: "Not sold in time",
  purchase: "From the shop",
  award: "A gift",
  demand: "To be taken back",
};

/**
 * @import { Part } from "./parts.js"
 * @import { Schemas } from "./routes.js"
 * @typedef {Omit<Schemas["MarketListing"], "seller">} Listing
 * @typedef {{game: string, room: string | null, bag: Schemas["ShownGoods"], mail: Schemas["ShownLetter"][], listings: Listing[]}} Belongings
 */

/**
 * @param {string} title
 * @param {string} whenEmpty
 * @param {HTMLElement[]} entries
 */
export function section(title, whenEmpty, entries) {
  const rows = list(whenEmpty);
  rows.classList.add("scrolls");
  rows.ariaLabel = title;
  rows.tabIndex = 0;
  rows.append(...entries);
  return make("div", { className: "part" }, make("h3", {}, entries.length > 0 ? `${title} (${entries.length})` : title), rows);
}

/**
 * The parts of a card about one game, whose assets have been loaded.
 * @param {Belongings} belongings
 * @param {(id: number) => Part} [noteOnItem]
 */
export function holdings({ game, room, bag, mail, listings }, noteOnItem) {
  const assets = Assets.of(game);
  const inBag = assets.lots(bag, noteOnItem);
  inBag.classList.add("bag");
  inBag.dataset.empty = "The bag is empty.";
  const letters = mail.map(({ kind, from, text, goods }) => {
    const lots = assets.lots(goods, noteOnItem);
    const title = [LETTERS[kind] ?? kind, from && " ", from && named(from)];
    return entry(title, [text && named(kind === "sold" ? assets.label(text) : text)], lots.hasChildNodes() && lots);
  });
  const offers = listings.map(({ goods, currency, price, seconds_left }) => {
    return entry([assets.lots(goods, noteOnItem)], [`${span(seconds_left)} left`], assets.lot(currency, price));
  });
  return present([
    room && remark(`It is in ${room} now. This is how it was last saved.`),
    make("h3", {}, "Bag"),
    inBag,
    columns(section("Mail", "No letter waits.", letters), section("For sale", "Nothing is listed.", offers)),
  ]);
}

/** @param {Schemas["OwnBelongings"]} belongings */
function build(belongings) {
  const numbers = Object.entries(belongings.progress).map(([name, value]) => [name.replaceAll("_", " "), figure(value)]);
  const hasGoods = Assets.of(belongings.game).world?.assets.length !== 0;
  return card(belongings.game, numbers.length > 0 && facts(Object.fromEntries(numbers)), ...(hasGoods ? holdings(belongings) : []));
}

/** @param {import("./menu.js").AccountVisit} visit */
export async function show({ page, query }) {
  const character = (await once(() => ask("GET", "characters"))).find(({ id }) => String(id) === query.get("character"));
  page.append(heading(character?.name ?? "Character", link("← Account", { account: "" })));
  if (!character) return page.append(warning("You have no such character."));
  const games = stack();
  const nothing = remark("It has nothing yet. Choose it on your account, and play.");
  nothing.hidden = true;
  const load = async () => {
    const all = await ask("GET", `characters/${character.id}/belongings`);
    await Assets.load(all.map(({ game }) => game));
    return all;
  };
  keepFresh(load, (all) => {
    fill(games, all, build);
    nothing.hidden = all.length > 0;
  }, REFRESH_MS);
  page.append(games, nothing);
}
