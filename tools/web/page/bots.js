// An account's bots.

import { address, fill, link } from "./dom.js";
import { field, form } from "./forms.js";
import { keepFresh } from "./fresh.js";
import { ask } from "./login.js";
import { card, entry, heading, list, named, present, tag, unevenColumns, warning } from "./parts.js";
import { count, dotted, points } from "./words.js";

const REFRESH_MS = 5000;

/** @import { Schemas } from "./routes.js" */

/** @param {Schemas["About"]} about */
export const freezeWarning = ({ frozen }) => frozen && warning("The contest is frozen, so no bot can be changed.");

/** @param {Schemas["Bot"]} [bot] */
export const botFields = (bot) => [
  field("Title", "title", { value: bot?.title ?? "" }),
  field("Description, if you like", "description", { value: bot?.description ?? "", required: false }),
];

/** @param {import("./menu.js").AccountVisit} visit */
export function show({ page, about }) {
  const rows = list("You have no bot yet. A bot plays the snake duel for you, on the ladder and in matches.");
  keepFresh(() => ask("GET", "bots"), (bots) => {
    fill(rows, bots, ({ id, title, description, version, rating, games }) => {
      const hasCode = version !== null;
      const figures = hasCode && dotted(`Version ${version}`, `rating ${points(rating)}`, count(games, "ladder game"));
      const ways = [hasCode && link("Games", { rating: String(id) }), link("Edit", { edit: String(id) })];
      return entry([named(title), !hasCode && tag("no code yet")], [description, figures], ...ways);
    });
  }, REFRESH_MS);
  const create = async (/** @type {Record<string, string>} */ { title, description }) => location.assign(address({ edit: String((await ask("POST", "bots", { title, description })).id) }));
  const creating = card("A new bot", form(botFields(), "Create", create, { disabled: about.frozen }));
  page.append(...present([heading("Bots"), freezeWarning(about), unevenColumns(card("Your bots", rows), creating)]));
}
