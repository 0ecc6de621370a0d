// The rooms, the games being played and those that have finished.

import { get, guestName } from "./api.js";
import { address, fill, find, link, make, say, the } from "./dom.js";

const REFRESH_MS = 2000;
const MAX_LISTED = 12;

/**
 * @typedef {{name: string, from: string, players: number, bots: number, max_players: number, on_demand: boolean,
 *   copies: boolean, house_bots: string[]}} Room
 * @typedef {{id: string, from: string, players: string[], result: string}} Game
 */

/** @param {Room} room */
function company({ players, bots }) {
  const people = players === 1 ? "1 player" : `${players} players`;
  if (bots === 0) return players === 0 ? "Nobody here yet" : people;
  return `${players === 0 ? "" : `${people} and `}${bots} bot${bots === 1 ? "" : "s"}`;
}

/** @param {Pick<Room, "name" | "on_demand" | "copies" | "house_bots">} room */
function ways({ name, on_demand, copies, house_bots }) {
  if (!on_demand) {
    const own = copies ? [link("Host one", { open: name })] : [];
    return [link("Play", { room: name }, true), link("Watch", { room: name, watch: "" }), ...own];
  }
  const people = [link("A stranger", { room: name }, house_bots.length === 0), link("A friend", { open: name })];
  if (house_bots.length === 0) return people;
  const bots = make("select", { ariaLabel: "The bot to play" }, ...house_bots.map((bot) => new Option(`against ${bot}`, bot)));
  bots.selectedIndex = Math.floor(house_bots.length / 2);
  const play = link("Play", { open: name, bot: bots.value }, true);
  bots.onchange = () => (play.href = address({ open: name, bot: bots.value }));
  return [play, bots, ...people];
}

/** @param {Room[]} rooms */
function showRooms(rooms) {
  const standing = rooms.filter((room) => room.name === room.from);
  const cards = standing.map(({ name, on_demand, copies, house_bots }) => ({ name, on_demand, copies, house_bots }));
  fill(find("#rooms"), cards, (room) => {
    const picture = make("img", { src: `page/previews/${encodeURIComponent(room.name)}`, alt: "", loading: "lazy" });
    const buttons = make("div", { className: "row", role: "group", ariaLabel: room.name }, ...ways(room));
    return make("li", {}, picture, make("div", {}, make("h2", {}, room.name), make("p"), buttons));
  });
  // The counts change often, and must not close a menu that is open.
  document.querySelectorAll("#rooms p").forEach((line, at) => (line.textContent = company(standing[at])));

  const made = rooms.filter((room) => room.name !== room.from).slice(0, MAX_LISTED);
  find("#playing").hidden = made.length === 0;
  const rows = made.map((it) => ({ name: it.name, from: it.from, text: company(it), isFull: it.players + it.bots >= it.max_players }));
  fill(find("#playing ul"), rows, ({ name, from, text, isFull }) => {
    const join = isFull ? [] : [link("Join", { room: name })];
    return make("li", {}, make("div", {}, from, make("p", {}, text)), ...join, link("Watch", { room: name, watch: "" }));
  });
}

/** @param {Game[]} games */
function showGames(games) {
  find("#finished").hidden = games.length === 0;
  fill(find("#finished ul"), games.slice(0, MAX_LISTED), ({ id, from, players, result }) => {
    const words = make("div", {}, `${from}: ${players.join(" against ")}`, make("p", {}, result));
    return make("li", {}, words, link("Replay", { game: id }));
  });
}

async function refresh() {
  try {
    const [rooms, games] = await Promise.all([get("api/v1/rooms"), get("api/v1/games")]);
    showRooms(rooms);
    showGames(games);
    say(find("#lobby-trouble"), null);
  } catch {
    say(find("#lobby-trouble"), "The server does not answer. Trying again…");
  }
  setTimeout(refresh, REFRESH_MS);
}

export function showLobby() {
  find("#lobby").hidden = false;
  const name = the("#name", HTMLInputElement);
  name.value = guestName.get();
  name.oninput = () => guestName.set(name.value);
  void refresh();
}
