// A live room.

import { get } from "./api.js";
import { Chat } from "./chat.js";
import { Connection } from "./connection.js";
import { address, find, link, say, sentence } from "./dom.js";
import { showEnding, showNews } from "./hud.js";
import { chooseLine, lineName } from "./lines.js";
import { ask, askAsAnyone, hasAccount, token } from "./login.js";
import { Matcher } from "./matcher.js";
import { Party } from "./party.js";
import { clock, familyName, ratingChange } from "./words.js";

/**
 * @import { Screen } from "./screen.js"
 * @import { Schemas } from "./routes.js"
 * @typedef {Record<string, string>} Wish The query that led here.
 * @typedef {{type: "joined", room: string} | {type: "resumed" | "reconnecting"} | {type: "queued", place: number}
 *   | {type: "event" | "blocked" | "closed", text: string} | {type: "note", note: Schemas["Note"]}
 *   | {type: "refused" | "seat_lost", text: string, code: Schemas["RefusalCode"]}} News
 *   What the engine reports. `blocked` means that no WebSocket gets through, and `closed` is the last.
 */

/** For what a room can do without. */
const ignore = () => {};

/** @param {Wish} wish */
const again = (wish) => link("watch" in wish ? "Watch another" : "Play again", wish, true);

/** @param {Wish} wish */
const logInFor = (wish) => link("Log in", { account: "", next: new URLSearchParams(wish).toString() }, true);

/** @param {number} place */
const showPlace = (place) => say(find("#status"), `The server is full. You are number ${place} in the queue.`);

/**
 * The page comes from the server, so it is as new as the server demands.
 * @param {{protocol: number, transport: "ws"}} request
 */
const askForTicket = async (request) => askAsAnyone("POST", "tickets", { ...request, version: (await get("server")).min_client_version });

/** @param {string} game */
async function showRatingChange(game) {
  const [me, record] = await Promise.all([ask("GET", "me"), get(`games/${game}`)]);
  const side = record.sides.find(({ account }) => account === me.id);
  const change = side && ratingChange(side);
  if (side) say(find("#rating-change"), change ? `Your rating: ${change}` : "This game was not rated.");
}

/**
 * @param {Wish} wish
 * @param {{headline: string, reason: string, game: string, room: string}} ending
 */
function showResult(wish, { headline, reason, game, room }) {
  // A room that was reached by its own name does not come again.
  const next = "matched" in wish ? [link("Next match", { match: "", of: wish.matched }, true)] : wish.room === room ? [] : [again(wish)];
  showEnding(headline, reason, [...next, link("Replay", { game })]);
  if ("matched" in wish) showRatingChange(game).catch(ignore);
}

/** @param {Screen} screen */
function showInvitation(screen) {
  const panel = find("#invitation");
  panel.hidden = false;
  find("#invitation output").textContent = screen.link;
  find("#invitation .primary").onclick = () => screen.share();
  find("#invitation button:last-child").onclick = () => (panel.hidden = true);
}

/**
 * @param {Screen} screen
 * @param {string} name
 */
async function showLine(screen, name) {
  const room = (await get("rooms")).find((room) => room.name === name);
  say(find("#line"), room?.line ? `Line ${room.line}` : null);
  if (!room?.line) return;
  find("#line").onclick = () => chooseLine(room.from, name);
  screen.setTitle(room.from);
  screen.link = address({ room: lineName(room) });
}

/**
 * Enter opens it, and the keys go back to the game once a line is sent.
 * @param {Screen} screen
 */
function placeChat(screen) {
  const chat = new Chat(hasAccount() ? ["room", "world", "party", "guild", "private"] : ["room", "world", "party"], (channel, text) => {
    screen.engine.say(JSON.stringify(channel), text);
    screen.afterInput();
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  });
  chat.onUnread = showNews;
  chat.button.id = "talk";
  find("#field").append(find("#chat"), find("#party"));
  find("#share").before(new Party(chat, ask).button, chat.button);
  addEventListener("keydown", (event) => {
    const isFree = event.target === document.body || event.target === find("#panel-contents");
    if (event.key !== "Enter" || !isFree) return;
    event.preventDefault();
    chat.open();
  });
  return chat;
}

/**
 * @param {Screen} screen
 * @param {URLSearchParams} query
 */
export async function showRoom(screen, query) {
  const { engine } = screen;
  const watch = query.has("watch");
  const from = query.get("open");
  /** It outlasts a reload, after which the address names the room itself. @type {Wish} */
  const wish = history.state?.wish ?? Object.fromEntries(query);
  screen.setTitle("matched" in wish ? "Match" : (wish.open ?? wish.room));
  if (history.state?.ending) return showResult(wish, history.state.ending);
  say(find("#status"), "Connecting…");
  const [about, wasAccount] = [await get("server"), hasAccount()];
  if (!about.guests && !wasAccount) return showEnding("Log in to play", "This server has no guests.", [logInFor(wish)]);

  const bots = query.getAll("bot");
  let room = query.get("room") ?? "";
  const connection = new Connection(engine, { base: location.href, askForTicket, Socket: WebSocket, triesWebTransport: true });
  connection.onActivity = () => {
    for (let news; (news = engine.next_news()); ) onNews(JSON.parse(news));
  };
  /** A full server opens a room only once it has a place for its host. @type {(news: News) => unknown} */
  let onNews = (news) => news.type === "queued" && showPlace(news.place);
  if (from !== null) room = (await connection.inTurn(() => askAsAnyone("POST", "rooms", { from, bots, unlisted: bots.length === 0 }))).name;
  engine.join(room, watch);

  const chat = placeChat(screen);
  if (token()) await ask("GET", "inbox").then(({ notes }) => notes.forEach((note) => chat.show(note, false)), ignore);
  if (wasAccount && !hasAccount()) return showEnding("You cannot enter", "Your session has ended", [logInFor(wish)]);
  const matcher = new Matcher(wasAccount && !about.ladder_off, room);
  /** @type {import("./routes.js").Schemas["TimeLimit"] | null} */
  let limit = null;
  matcher.onChange = ({ game }) => (limit ??= game?.room === room ? game.limit : null);
  let hasJoined = false;
  let hasResult = false;

  onNews = (news) => {
    if (news.type === "event") return showNews(news.text);
    if (news.type === "note") return "matched" in news.note ? matcher.check() : chat.show(news.note, true);
    say(find("#status"), null);
    switch (news.type) {
      case "joined":
        // A game or an entrance may lead to another room than the one that was asked for.
        if (familyName(news.room) !== familyName(room)) screen.setTitle(familyName(news.room));
        room = news.room;
        hasJoined = true;
        hasResult = false;
        find("#ending").hidden = true;
        history.replaceState({ wish }, "", address(watch ? { room, watch: "" } : { room }));
        screen.link = address("matched" in wish ? { room, watch: "" } : { room });
        if (from !== null && bots.length === 0) showInvitation(screen);
        return showLine(screen, room).catch(ignore);
      case "queued":
        return showPlace(news.place);
      case "blocked":
        return say(find("#status"), `${sentence(news.text)}. Trying again…`);
      case "reconnecting":
        return say(find("#status"), hasResult ? null : "Connection lost. Reconnecting…");
      case "refused":
        if (!watch && news.code === "room_full") return showEnding("No seat", sentence(news.text), [link("Watch instead", { room, watch: "" }, true)]);
        return showEnding("This room cannot be joined", sentence(news.text), wish.open ? [again(wish)] : []);
      case "seat_lost":
        return hasResult || showEnding("You have lost your seat", sentence(news.text), [again(wish)]);
      case "closed": {
        const way = wasAccount && !hasAccount() ? logInFor(wish) : link(hasJoined ? "Connect again" : "Try again", wish, true);
        return hasResult || showEnding(hasJoined ? "Disconnected" : "You cannot enter", sentence(news.text), [way]);
      }
    }
  };
  void connection.run();
  screen.afterInput = () => connection.flush();
  matcher.beforeLeaving = () => connection.close();
  screen.onHud = ({ verdict, rows, tick }) => {
    say(find("#time-left"), limit && !verdict ? `${clock(limit.seconds * (1 - tick / limit.ticks))} left` : null);
    if (rows.length > 1) find("#invitation").hidden = true;
    const game = engine.game_id();
    if (!verdict || hasResult || !game) return;
    hasResult = true;
    const ending = { ...verdict, game, room };
    // For the back button, as a room that was made for this game will have gone.
    if (wish.room !== room || "matched" in wish) history.replaceState({ wish, ending }, "");
    showResult(wish, ending);
  };
  addEventListener("click", ({ target, ctrlKey, metaKey }) => {
    if (target instanceof HTMLAnchorElement && !ctrlKey && !metaKey) connection.close();
  });
}
