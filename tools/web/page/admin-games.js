// Scripted games: the version in play, going back to the one before, and the latest errors of their scripts.

import { fill, make } from "./dom.js";
import { action, dialog } from "./forms.js";
import { keepFresh } from "./fresh.js";
import { notify } from "./notices.js";
import { card, columns, entry, list, output, present, remark, row, stack, tag, warning } from "./parts.js";
import { count, dotted, when } from "./words.js";

const REFRESH_MS = 2000;

/** @import { Ask, Schemas } from "./routes.js" */

/**
 * @param {Ask} ask
 * @param {Schemas["ScriptedGame"]} game
 * @param {() => Promise<void>} refresh
 */
function goBack(ask, { name, version, history }, refresh) {
  const parts = [
    make("p", {}, `Its rooms take version ${history[1].version}, and ${version} is forgotten. Players stay connected.`),
    make("label", { className: "tick" }, make("input", { type: "checkbox", name: "drop" }), "Drop the state that the older version has no place for"),
  ];
  dialog(`Take ${name} back one version?`, parts, ["Go back", async ({ drop }) => {
    const reloaded = await ask("POST", `admin/games/${encodeURIComponent(name)}/back?drop=${Boolean(drop)}`);
    notify(`Version ${reloaded.version} of ${name} is in play.`);
    await refresh();
  }]);
}

/** @param {Schemas["GameVersion"][]} history */
function versions(history) {
  const rows = list("");
  rows.append(...history.map(({ version, at }, place) => entry([make("code", {}, version), place === 0 && tag("In play", "good")], [], remark(when(at)))));
  return rows;
}

/** @param {Schemas["ScriptError"]} error */
function failure({ room, version, tick, at, handler, message, stack: frames }) {
  const place = remark(dotted(when(at), `${room}, tick ${tick}`, handler, `version ${version}`));
  return make("div", { className: "script-error" }, ...present([warning(message), place, frames && output(frames)]));
}

/** @param {import("./admin.js").Desk} desk */
export function showGames({ page, ask }) {
  const cards = stack();
  /** @param {Schemas["ScriptedGame"] | null} game */
  const build = (game) => {
    if (!game) return card("No scripted games", remark("A server that is started with --game DIR can reload that game while people play."));
    const behind = game.behind.map(({ room, reason }) => warning(`Not in ${room}: ${reason}`));
    const back = game.history.length > 1 && row(action("Go back", () => goBack(ask, game, refresh), { className: "danger" }));
    const errors = game.errors.length > 0 ? game.errors.map(failure) : [remark("Its scripts have had no error since the server started.")];
    return columns(
      card(game.name, remark(`Version ${game.version} is in ${count(game.rooms, "room")}.`), ...behind, back, versions(game.history)),
      card(`Errors in ${game.name}`, ...errors),
    );
  };
  const refresh = keepFresh(() => ask("GET", "admin/games"), (games) => fill(cards, games.length > 0 ? games : [null], build), REFRESH_MS);
  page.append(cards);
}
