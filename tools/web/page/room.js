// A live room.

import { post } from "./api.js";
import { Connection } from "./connection.js";
import { address, find, link, say, sentence } from "./dom.js";
import { showEnding, showNews } from "./hud.js";

/**
 * @param {import("./screen.js").Screen} screen
 * @param {URLSearchParams} query
 */
export async function showRoom(screen, query) {
  const { engine } = screen;
  const watch = query.has("watch");
  const from = query.get("open");
  /** What to ask for to play again. It outlasts a reload, after which the address names the room itself. */
  const wish = history.state?.wish ?? Object.fromEntries(query);
  screen.setTitle(wish.open ?? wish.room);
  const again = () => link(watch ? "Watch another" : "Play again", wish, true);
  /** @param {{headline: string, reason: string, game: string, room: string}} ending */
  const showResult = ({ headline, reason, game, room }) => {
    // A room that was reached by its own name does not come again.
    showEnding(headline, reason, [...(wish.room === room ? [] : [again()]), link("Replay", { game })]);
  };
  if (history.state?.ending) return showResult(history.state.ending);
  say(find("#status"), "Connecting…");

  const bots = query.getAll("bot");
  let room = query.get("room") ?? "";
  if (from !== null) room = (await post("api/v1/rooms", { from, bots, unlisted: bots.length === 0 })).name;
  engine.join(room, watch);

  let hasResult = false;
  const connection = new Connection(engine, (type, text) => {
    if (type === "event") return showNews(text);
    say(find("#status"), type === "reconnecting" && !hasResult ? "Connection lost. Reconnecting…" : null);
    if (type === "joined") {
      room = text;
      hasResult = false;
      find("#ending").hidden = true;
      history.replaceState({ wish }, "", address(watch ? { room, watch: "" } : { room }));
      screen.link = address({ room });
      if (from !== null && bots.length === 0) showNews("This room is yours. Copy the link to invite a friend.", 15_000);
    } else if (type === "refused") {
      const isFull = !watch && text.includes("full");
      showEnding(isFull ? "No seat" : "This room cannot be joined", sentence(text), isFull ? [link("Watch instead", { room, watch: "" }, true)] : []);
    } else if (["seat_lost", "closed"].includes(type) && !hasResult) {
      showEnding(type === "closed" ? "Disconnected" : "You have lost your seat", sentence(text), [again()]);
    }
  });
  screen.afterInput = () => connection.flush();
  screen.onHud = ({ verdict }) => {
    const game = engine.game_id();
    if (!verdict || hasResult || !game) return;
    hasResult = true;
    const ending = { ...verdict, game, room };
    // For the back button, as a room that was made for this game will have gone.
    if (wish.room !== room) history.replaceState({ wish, ending }, "");
    showResult(ending);
  };
  find("#game").addEventListener("click", ({ target, ctrlKey, metaKey }) => {
    if (target instanceof HTMLAnchorElement && !ctrlKey && !metaKey) connection.close();
  });
}
