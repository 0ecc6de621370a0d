// Finding a rated game, and challenges.

import { LONG_PATIENCE_MS, get } from "./api.js";
import { fill, link, make } from "./dom.js";
import { action, choice, field, form, labelled } from "./forms.js";
import { keepFresh, once } from "./fresh.js";
import { ask } from "./login.js";
import { card, columns, entry, heading, list, named, remark, row, stack } from "./parts.js";
import { standingCard } from "./rating.js";
import { records } from "./records.js";

const REFRESH_MS = 2000;

/**
 * @param {import("./menu.js").AccountVisit} visit
 * @param {() => number | null} bot
 */
function challenges({ query, matcher }, bot) {
  const rows = list("No challenge is open.");
  const refresh = keepFresh(() => ask("GET", "challenges"), (all) => {
    fill(rows, all, ({ id, from, to, is_mine, by_bot }) => {
      const drop = action(is_mine ? "Take back" : "Decline", () => ask("DELETE", `challenges/${id}`).then(refresh));
      if (is_mine) return entry(["You challenged ", named(to)], ["Waiting for an answer"], drop);
      const accept = action("Accept", () => matcher.seek(ask("POST", `challenges/${id}/acceptance`, { bot: bot() }, LONG_PATIENCE_MS)), { className: "primary" });
      return entry([named(from), " challenges you"], [by_bot ? "They play by a bot" : "They play by hand"], accept, drop);
    });
  }, REFRESH_MS);
  const challenge = (/** @type {Record<string, string>} */ { opponent }) => matcher.seek(ask("POST", "challenges", { opponent, bot: bot() }, LONG_PATIENCE_MS)).then(refresh);
  const asking = form([field("Opponent", "opponent", { value: query.get("against") ?? "" })], "Challenge", challenge, { isInline: true });
  return card("Challenges", remark("An unrated game with someone you name. The offer stands for two minutes."), asking, rows);
}

/** @param {import("./menu.js").AccountVisit} visit */
export async function show(visit) {
  const { page, query, me, matcher } = visit;
  const [bots, history] = await once(() => Promise.all([ask("GET", "bots"), get(`ratings/${me.id}`)]));
  const ready = bots.filter((bot) => bot.version !== null);
  const player = choice("bot", [["I do, by hand", ""]]);
  player.append(...ready.map(({ title, id }) => new Option(`My bot ${title}`, String(id))));
  player.value = query.get("by") ?? sessionStorage.getItem("plays") ?? "";
  player.selectedIndex = Math.max(0, player.selectedIndex);
  const bot = () => {
    sessionStorage.setItem("plays", player.value);
    return player.value ? Number(player.value) : null;
  };
  const find = action("Find an opponent", () => matcher.seek(ask("POST", "matching", { bot: bot() }, LONG_PATIENCE_MS)), { className: "primary" });
  matcher.onChange = ({ waited_seconds, game }) => (find.disabled = player.disabled = waited_seconds !== null || game !== null);
  void matcher.check();
  const about = make("p", { className: "quiet" }, "You meet someone near your rating; the longer you wait, the wider the search. Whoever plays, the game moves your own rating.");
  page.append(
    heading("Match"),
    columns(
      stack(
        card("A rated game", labelled("Who plays, here and in challenges", player), about, row(find, ready.length === 0 && link("Write a bot", { bots: "" }))),
        challenges(visit, bot),
      ),
      stack(standingCard("Your rating", history), records("Your games", `player=${me.id}`, me, me.id)),
    ),
  );
}
