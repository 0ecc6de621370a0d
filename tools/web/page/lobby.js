// The rooms, the games being played and those that have finished.

import { get } from "./api.js";
import { address, fill, find, link, make } from "./dom.js";
import { keepFresh } from "./fresh.js";
import { chooseLine, linesOf } from "./lines.js";
import { count } from "./words.js";

const REFRESH_MS = 2000;
const MAX_LISTED = 12;

/** @import { Schemas } from "./routes.js" */

/** @param {Schemas["RoomListing"][]} rooms */
function company(rooms) {
  const [players, bots] = rooms.reduce(([players, bots], room) => [players + room.players, bots + room.bots], [0, 0]);
  const parts = [players > 0 && count(players, "player"), bots > 0 && count(bots, "bot")].filter(Boolean);
  return (parts.join(" and ") || "Nobody here yet") + (rooms.length > 1 ? `, in ${rooms.length} lines` : "");
}

/** @param {Pick<Schemas["RoomListing"], "name" | "on_demand" | "copies" | "house_bots"> & {hasLines: boolean}} room */
function ways({ name, on_demand, copies, house_bots, hasLines }) {
  if (!on_demand) {
    const own = copies ? [link("Host one", { open: name })] : [];
    const lines = hasLines ? [make("button", { onclick: () => chooseLine(name) }, "Lines")] : [];
    return [link("Play", { room: name }, true), link("Watch", { room: name, watch: "" }), ...lines, ...own];
  }
  const people = [link("A stranger", { room: name }, house_bots.length === 0), link("A friend", { open: name })];
  if (house_bots.length === 0) return people;
  const bots = make("select", { ariaLabel: "The bot to play" }, ...house_bots.map((bot) => new Option(`against ${bot}`, bot)));
  bots.selectedIndex = Math.floor(house_bots.length / 2);
  const play = link("Play", { open: name, bot: bots.value }, true);
  bots.onchange = () => (play.href = address({ open: name, bot: bots.value }));
  return [play, bots, ...people];
}

/** @param {Schemas["RoomListing"][]} rooms */
function showRooms(rooms) {
  const standing = rooms.filter((room) => room.name === room.from);
  const lines = standing.map((room) => (room.line ? linesOf(room.name, rooms) : [room]));
  const cards = standing.map(({ name, on_demand, copies, house_bots }, at) => ({ name, on_demand, copies, house_bots, hasLines: lines[at].length > 1 }));
  fill(find("#rooms"), cards, (room) => {
    const picture = make("img", { src: `page/previews/${encodeURIComponent(room.name)}`, alt: "", loading: "lazy" });
    const buttons = make("div", { className: "row", role: "group", ariaLabel: room.name }, ...ways(room));
    return make("li", {}, picture, make("div", {}, make("h2", {}, room.name), make("p"), buttons));
  });
  // The counts change often, and must not close a menu that is open.
  document.querySelectorAll("#rooms p").forEach((line, at) => (line.textContent = company(lines[at])));

  const made = rooms.filter((room) => room.name !== room.from && !room.line).slice(0, MAX_LISTED);
  find("#playing").hidden = made.length === 0;
  const rows = made.map((it) => ({ name: it.name, text: company([it]), isFull: it.players + it.bots >= it.max_players }));
  fill(find("#playing ul"), rows, ({ name, text, isFull }) => {
    const join = isFull ? [] : [link("Join", { room: name })];
    return make("li", {}, make("div", {}, name, make("p", {}, text)), ...join, link("Watch", { room: name, watch: "" }));
  });
}

/** @param {Schemas["GameRecord"][]} games */
function showGames(games) {
  find("#finished").hidden = games.length === 0;
  fill(find("#finished ul"), games.slice(0, MAX_LISTED), ({ id, from, players, result }) => {
    const words = make("div", {}, `${from}: ${players.join(" against ")}`, make("p", {}, result));
    return make("li", {}, words, link("Replay", { game: id }));
  });
}

export function show() {
  find("#lobby").hidden = false;
  keepFresh(() => Promise.all([get("rooms"), get("games")]), ([rooms, games]) => {
    showRooms(rooms);
    showGames(games);
  }, REFRESH_MS);
}
