// Waits for an account's next game on whatever screen is open, and leads the way to it.

import { isPassing } from "./api.js";
import { address, fill, find, link, make } from "./dom.js";
import { action } from "./forms.js";
import { ask } from "./login.js";
import { notify } from "./notices.js";

const [WAITING_MS, PLAYING_MS] = [1000, 3000];
/** Set in the tab that asked for a game. Were every tab led there, they would take the seat from each other. */
const EXPECTS = "expects a game";

/** @import { Schemas } from "./routes.js" */

/** @param {Schemas["Appointment"]} game */
const wayTo = ({ room, game, by_bot }) => ({ room, ...(by_bot && { watch: "" }), matched: game });

/** @param {Schemas["Wait"] | null} wait */
function inWords(wait) {
  if (wait?.missing.length) return `Waiting for your party: ${wait.missing.join(", ")}…`;
  return wait && wait.seats > 2 ? `Looking for players: ${Math.min(wait.waiting, wait.seats)} of ${wait.seats} are here…` : "Looking for an opponent…";
}

export class Matcher {
  /** @type {(matching: Schemas["Matching"]) => void} */
  onChange = () => {};
  beforeLeaving = () => {};
  #bar = find("#waiting");
  #clock = make("span", { ariaHidden: "true" });
  #timer = 0;
  #newest = 0;
  #isWaiting = false;

  /**
   * @param {boolean} canMatch
   * @param {string} [room] The one that this screen shows.
   */
  constructor(canMatch, room) {
    this.room = room;
    if (canMatch) void this.check();
  }

  /**
   * Waits for a request that may lead to a game, now or once somebody else agrees.
   * @param {Promise<unknown>} request
   */
  async seek(request) {
    await request;
    sessionStorage.setItem(EXPECTS, "yes");
    await this.check();
  }

  async check() {
    clearTimeout(this.#timer);
    const turn = ++this.#newest;
    try {
      const matching = await ask("GET", "matching");
      if (turn === this.#newest) this.#take(matching);
    } catch (error) {
      if (turn !== this.#newest) return;
      if (isPassing(error)) this.#timer = setTimeout(() => this.check(), PLAYING_MS);
      else this.#bar.hidden = true;
    }
  }

  async #cancel() {
    this.#newest++;
    clearTimeout(this.#timer);
    this.#isWaiting = false;
    try {
      if (!(await ask("DELETE", "matching")).game) sessionStorage.removeItem(EXPECTS);
    } finally {
      await this.check();
    }
  }

  /** @param {Schemas["Matching"]} matching */
  #take(matching) {
    const { waited_seconds, game, wait } = matching;
    const elsewhere = game?.room === this.room ? null : game;
    if (game && sessionStorage.getItem(EXPECTS)) {
      sessionStorage.removeItem(EXPECTS);
      if (elsewhere) {
        this.beforeLeaving();
        return location.assign(address(wayTo(game)));
      }
    }
    const isWaiting = waited_seconds !== null;
    if (this.#isWaiting && !isWaiting && !game) notify("You are no longer waiting for a game.");
    this.#isWaiting = isWaiting;
    this.#bar.hidden = !isWaiting && !elsewhere;
    this.#clock.textContent = ` ${waited_seconds} s`;
    fill(this.#bar, [{ game: elsewhere, words: inWords(wait) }], ({ game, words }) => {
      const parts = game
        ? [make("span", {}, `Your game against ${game.opponent} is on.`), link(game.by_bot ? "Watch it" : "Go to it", wayTo(game), true)]
        : [make("span", {}, words, this.#clock), action("Cancel", () => this.#cancel())];
      return make("div", { className: "row" }, ...parts);
    });
    if (!this.#bar.hidden) this.#timer = setTimeout(() => this.check(), isWaiting ? WAITING_MS : PLAYING_MS);
    this.onChange(matching);
  }
}
