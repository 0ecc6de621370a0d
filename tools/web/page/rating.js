// One player's or bot's standing, and its games.

import { get } from "./api.js";
import { link } from "./dom.js";
import { once } from "./fresh.js";
import { card, columns, facts, heading, remark } from "./parts.js";
import { plot } from "./plot.js";
import { records } from "./records.js";
import { count, dotted, points } from "./words.js";

const FIRST_RATING = 1500;
const SCALE_STEP = 50;

/** @import { Schemas } from "./routes.js" */

/**
 * @param {string} title
 * @param {Schemas["RatingHistory"]} history
 */
export function standingCard(title, { standing: { rank, rating, deviation, wins, losses, draws }, ratings }) {
  const figures = facts({
    Rating: `${points(rating)} ± ${points(deviation)}`,
    Rank: String(rank ?? "–"),
    "Won–lost–drawn": `${wins}–${losses}–${draws}`,
  });
  if (ratings.length === 0) return card(title, figures, remark("No rated game yet."));
  const isWhole = ratings.length === wins + losses + draws;
  const values = isWhole ? [FIRST_RATING, ...ratings] : ratings;
  const [bottom, top] = [Math.ceil(Math.min(...values) / SCALE_STEP) - 1, Math.floor(Math.max(...values) / SCALE_STEP) + 1];
  const caption = `Over ${isWhole ? "" : "the last "}${count(ratings.length, "rated game")}`;
  return card(title, figures, plot(values, [bottom * SCALE_STEP, top * SCALE_STEP], "", caption));
}

/** @param {import("./menu.js").Visit} visit */
export async function show({ page, query, me }) {
  const history = await once(() => get(`ratings/${encodeURIComponent(query.get("rating") ?? "")}`));
  const { id, board, name, owner, description } = history.standing;
  const isBot = board === "bots";
  page.append(
    heading(name, !isBot && me && me.id !== id && link("Challenge", { match: "", against: name })),
    remark(isBot ? dotted(owner ? `A bot by ${owner}` : "A house bot", description) : "A player"),
    columns(standingCard("Rating", history), records("Games", `${isBot ? "bot" : "player"}=${id}`, me, id)),
  );
}
