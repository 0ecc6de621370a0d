// Choosing among a server's ladders. The address names one with `of`.

import { make } from "./dom.js";
import { tab } from "./parts.js";
import { count, span } from "./words.js";

/** @import { Schemas } from "./routes.js" */

/** @param {{name: string}} ladder */
export const titleOf = ({ name }) => name.charAt(0).toUpperCase() + name.slice(1);

/**
 * The ladder that the address names, or else the first.
 * @param {import("./menu.js").Visit} visit
 */
export const chosenLadder = ({ ladders, query }) => ladders.find(({ game, name }) => [game, name].includes(query.get("of") ?? "")) ?? ladders[0];

/**
 * There are none on a server with one ladder.
 * @param {import("./menu.js").Visit} visit
 * @param {Record<string, string>} screen The rest of each tab's address.
 */
export function ladderTabs(visit, screen) {
  const tabs = visit.ladders.map((ladder) => tab(titleOf(ladder), { ...screen, of: ladder.game }, ladder === chosenLadder(visit)));
  return tabs.length > 1 && make("nav", { ariaLabel: "Games" }, ...tabs);
}

/**
 * Such as "2 teams of 2, for up to 2 minutes".
 * @param {Schemas["Ladder"]} ladder
 */
export function termsOf({ seats, teams, limit }) {
  const sides = teams ? `${teams} teams of ${seats / teams}` : count(seats, "player");
  return limit ? `${sides}, for up to ${span(limit.seconds)}` : sides;
}
