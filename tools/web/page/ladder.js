// The rankings of players and of bots.

import { get } from "./api.js";
import { address, fill, link, make } from "./dom.js";
import { keepFresh } from "./fresh.js";
import { card, columns, heading, named, present, remark, row, tab, table, tableRow, tag } from "./parts.js";
import { records } from "./records.js";
import { points } from "./words.js";

const REFRESH_MS = 5000;

/** @import { Schemas } from "./routes.js" */

/** @param {import("./menu.js").Visit} visit */
export function show({ page, query, me }) {
  const isBots = query.get("ladder") === "bots";
  const board = isBots ? "bots" : "players";
  const number = Math.max(1, Math.floor(Number(query.get("page"))) || 1);
  const [body, pager, nobody] = [make("tbody"), row(), remark("Nobody is ranked here yet.")];
  nobody.hidden = true;
  /** @param {Schemas["Standing"]} standing */
  const build = ({ id, rank, name, owner, rating, wins, losses, draws }) => {
    // No name can pass for the tag.
    const by = isBots && (owner === null ? tag("house bot") : make("span", { className: "quiet" }, " by ", named(owner)));
    const who = make("span", {}, ...present([make("a", { href: address({ rating: String(id) }) }, named(name)), by]));
    const line = tableRow(String(rank), who, make("b", {}, points(rating)), String(wins), String(losses), String(draws));
    line.classList.toggle("mine", me !== null && (id === me.id || owner === me.name));
    return line;
  };
  /** @param {number} pages */
  const buildPager = (pages) => {
    const turn = (/** @type {string} */ label, /** @type {number} */ to) => link(label, { ladder: board, page: String(to) });
    return row(number > 1 && turn("← Higher", Math.max(1, Math.min(number - 1, pages))), remark(`Page ${number} of ${pages}`), number < pages && turn("Lower →", number + 1));
  };
  keepFresh(() => get(`rankings?board=${board}&page=${number}`), ({ pages, rows }) => {
    fill(body, rows, build);
    nobody.hidden = rows.length > 0;
    fill(pager, pages > 1 || number > 1 ? [pages] : [], buildPager);
  }, REFRESH_MS);
  const about = isBots ? "The server plays bots against each other in its spare time." : "Players are rated by their matched games.";
  page.append(
    heading("Ladder"),
    make("nav", { ariaLabel: "Boards" }, tab("Players", { ladder: "players" }, !isBots), tab("Bots", { ladder: "bots" }, isBots)),
    columns(
      card("Rankings", remark(about), table("rankings", ["#", "Name", "Rating", "Won", "Lost", "Drawn"], body), nobody, pager),
      records("Latest games", `ladder=${isBots}`, me),
    ),
  );
}
