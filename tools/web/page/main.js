// The address says what to show:
//
//   ?room=NAME[&watch]            a room
//   ?open=NAME[&bot=NAME]         a new copy of one
//   ?game=ID[&tick=N][&follow=P][&seen]   a replay
//   ?sandbox                      Life, with no server
//   anything else                 the lobby

import { find, sentence } from "./dom.js";
import init, { Engine } from "./engine.js";
import { showEnding } from "./hud.js";
import { showLobby } from "./lobby.js";
import { showRoom } from "./room.js";
import { Screen } from "./screen.js";
import { showReplay } from "./viewer.js";

/** @param {URLSearchParams} query */
async function showGame(query) {
  find("#game").hidden = false;
  await init();
  const screen = new Screen(new Engine());
  const game = query.get("game");
  if (game !== null) return showReplay(screen, game, query);
  if (!query.has("sandbox")) return showRoom(screen, query);
  screen.setTitle("Life sandbox");
  screen.engine.start_sandbox(Math.random() * 2 ** 32);
}

const query = new URLSearchParams(location.search);
if (["room", "open", "game", "sandbox"].some((key) => query.has(key))) {
  showGame(query).catch((error) => showEnding("This cannot be opened", sentence(error), []));
} else {
  showLobby();
}

// A page that the browser kept for its back button has lost its connection.
addEventListener("pageshow", (event) => event.persisted && location.reload());
