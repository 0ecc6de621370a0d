// Finding a rated game, and challenges.

import { LONG_PATIENCE_MS } from "./api.js";
import { fill, link, make } from "./dom.js";
import { action, choice, field, form, labelled } from "./forms.js";
import { keepFresh, once } from "./fresh.js";
import { chosenLadder, ladderTabs, termsOf } from "./ladders.js";
import { ask } from "./login.js";
import { card, columns, entry, heading, list, named, remark, row, stack } from "./parts.js";
import { freshStanding } from "./rating.js";
import { records } from "./records.js";

const REFRESH_MS = 2000;

/**
 * @param {import("./menu.js").AccountVisit} visit
 * @param {() => number | null} bot
 */
function challenges(visit, bot) {
  const { query, matcher, ladders } = visit;
  const ladder = chosenLadder(visit);
  const rows = list("No challenge is open.");
  const refresh = keepFresh(() => ask("GET", "challenges"), (all) => {
    fill(rows, all, ({ id, game, from, to, is_mine, by_bot }) => {
      const drop = action(is_mine ? "Take back" : "Decline", () => ask("DELETE", `challenges/${id}`).then(refresh));
      if (is_mine) return entry(["You challenged ", named(to)], ["Waiting for an answer"], drop);
      if (game !== ladder.game) {
        const name = ladders.find((other) => other.game === game)?.name ?? game;
        return entry([named(from), " challenges you"], [`The game is ${name}`], link("Go to it", { match: "", of: game }, true), drop);
      }
      const accept = action("Accept", () => matcher.seek(ask("POST", `challenges/${id}/acceptance`, { bot: bot() }, LONG_PATIENCE_MS)), { className: "primary" });
      return entry([named(from), " challenges you"], [by_bot ? "They play by a bot" : "They play by hand"], accept, drop);
    });
  }, REFRESH_MS);
  const challenge = (/** @type {Record<string, string>} */ { opponent }) => matcher.seek(ask("POST", "challenges", { opponent, bot: bot(), game: ladder.game }, LONG_PATIENCE_MS)).then(refresh);
  const asking = form([field("Opponent", "opponent", { value: query.get("against") ?? "" })], "Challenge", challenge, { isInline: true });
  if (ladder.seats > 2) return card("Challenges", remark("A challenge is for a game of two. To play this one with friends, make a party."), rows);
  return card("Challenges", remark("An unrated game with someone you name. The offer stands for two minutes."), asking, rows);
}

/** @param {import("./menu.js").AccountVisit} visit */
export async function show(visit) {
  const { page, query, me, matcher } = visit;
  const ladder = chosenLadder(visit);
  const { game, seats } = ladder;
  const ready = (await once(() => ask("GET", "bots"))).filter((bot) => bot.version !== null && bot.game === game);
  const player = choice("bot", [["I do, by hand", ""]]);
  player.append(...ready.map(({ title, id }) => new Option(`My bot ${title}`, String(id))));
  player.value = query.get("by") ?? sessionStorage.getItem("plays") ?? "";
  player.selectedIndex = Math.max(0, player.selectedIndex);
  const bot = () => {
    sessionStorage.setItem("plays", player.value);
    return player.value ? Number(player.value) : null;
  };
  const withParty = make("input", { type: "checkbox", checked: true });
  const seek = () => matcher.seek(ask("POST", "matching", { bot: bot(), game, alone: !withParty.checked }, LONG_PATIENCE_MS));
  const find = action(seats > 2 ? "Find a game" : "Find an opponent", seek, { className: "primary" });
  matcher.onChange = (matching) => {
    for (const control of [find, player, withParty]) control.disabled = matching.waited_seconds !== null || matching.game !== null;
  };
  void matcher.check();
  const about = remark(`A game has ${termsOf(ladder)}. You meet those near your rating; the longer you wait, the wider the search. Whoever plays, the game moves your own rating.`);
  const party = seats > 2 && make("label", { className: "tick" }, withParty, "With my party, if I have one. Each member asks for the game.");
  page.append(
    heading("Match", ladderTabs(visit, { match: "" })),
    columns(
      stack(
        card("A rated game", labelled("Who plays, here and in challenges", player), about, party, row(find, ready.length === 0 && link("Write a bot", { bots: "", of: game }))),
        challenges(visit, bot),
      ),
      stack(freshStanding("Your rating", me.id, game), records("Your games, rated or not", `player=${me.id}&game=${encodeURIComponent(game)}`, me, me.id)),
    ),
  );
}
