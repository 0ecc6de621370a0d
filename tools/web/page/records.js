// Finished games, newest first.

import { get } from "./api.js";
import { link } from "./dom.js";
import { action, dialog } from "./forms.js";
import { ask } from "./login.js";
import { older } from "./older.js";
import { card, entry, list, named, output, remark, tag } from "./parts.js";
import { OUTCOMES, dotted, ratingChange, when } from "./words.js";

const PAGE = 20;
const KINDS = { room: "Unrated", match: "Match", challenge: "Challenge", ladder: "Ladder" };
const MOODS = /** @type {const} */ ({ win: "good", loss: "bad", draw: "" });

/** @import { Schemas } from "./routes.js" */

/** @param {string} game */
async function showLog(game) {
  const { log } = await ask("GET", `games/${game}/log`);
  dialog("What your bot printed", [log ? output(log) : remark("It printed nothing.")]);
}

/**
 * @param {string} title
 * @param {string} filter A query of the route `games`.
 * @param {Schemas["Me"] | null} me
 * @param {number} [subject] The account or the bot whose outcomes are shown.
 */
export function records(title, filter, me, subject) {
  const rows = list("No game yet.");
  rows.classList.add("records");
  /** @param {Schemas["GameRecord"]} record */
  const build = ({ id, kind, players, result, finished_at, sides }) => {
    const side = sides.find(({ account, bot }) => subject === account || subject === bot);
    const names = players.flatMap((name, at) => [at > 0 && " against ", named(name)]);
    // The rating that a matched game moves is the owner's, not the bot's.
    const change = side && (kind === "ladder" || side.account === subject) && ratingChange(side);
    const log = sides.some(({ account, bot }) => bot !== null && account === me?.id) && action("Log", () => showLog(id));
    const outcome = side && tag(OUTCOMES[side.outcome], MOODS[side.outcome]);
    return entry([...names, outcome], [result, dotted(KINDS[kind], change, when(finished_at))], log, link("Replay", { game: id }));
  };
  return card(title, rows, older(rows, PAGE, (before) => get(`games?${filter}${before && `&${before}`}`), build));
}
