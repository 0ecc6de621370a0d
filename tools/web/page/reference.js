// A game's rules, and its house bots, for someone who writes a bot.

import { address, make } from "./dom.js";
import { markdown } from "./markdown.js";
import { card, entry, list, named, remark, tag } from "./parts.js";
import { points } from "./words.js";

/** @import { Schemas } from "./routes.js" */

/**
 * @param {Schemas["Ladder"]} ladder
 * @param {string} className
 */
export const pictureOf = ({ room, name }, className) => make("img", { src: `page/previews/${encodeURIComponent(room)}`, alt: `A game of ${name}`, className });

/**
 * @param {Schemas["Ladder"]} ladder
 * @param {Schemas["BotKit"]} kit
 */
export const rulesCard = (ladder, kit) => card("Rules", pictureOf(ladder, "rules-picture"), markdown(kit.rules));

/** @param {Schemas["Ladder"]} ladder */
export function houseBotsCard({ house_bots }) {
  const rows = list("This game has none.");
  rows.append(...house_bots.map(({ name, description, id, rating }) => {
    const title = id === null ? named(name) : make("a", { href: address({ rating: String(id) }) }, named(name));
    return entry([title, rating !== null && tag(`rating ${points(rating)}`)], [description]);
  }));
  return card("House bots", remark("They play on the ladder too, as marks to beat."), rows);
}
