// A replay. The server simulates it, and this asks for one tick at a time.

import { isPassing, request } from "./api.js";
import { address, fill, find, make, say, sentence, the } from "./dom.js";
import { isTaken } from "./gestures.js";
import { showNews } from "./hud.js";

const RETRY_MS = 1000;
/** Browsers limit how often a page may change its address. */
const ADDRESS_INTERVAL_MS = 400;

/**
 * @typedef {{tick: number, is_result: boolean, text: string}} Mark
 * @typedef {{room: string, game: string, first: number, last: number, tick_rate: number,
 *   players: [number, string, number][], marks: Mark[], warnings: string[]}} Outline
 */

class Player {
  #scrub = the("#scrub", HTMLInputElement);
  #follow = the("#follow", HTMLSelectElement);
  #seen = the("#seen", HTMLInputElement);
  #speed = the("#speed", HTMLSelectElement);
  /** In ticks, with a fraction while it plays. */
  #position = 0;
  #isPlaying = false;
  #frameAt = 0;
  #addressAt = 0;
  /** The query of the scene on the screen. */
  #shown = "";
  #isAsking = false;

  /**
   * @param {import("./screen.js").Screen} screen
   * @param {string} game
   * @param {Outline} outline
   * @param {URLSearchParams} query
   */
  constructor(screen, game, outline, query) {
    this.screen = screen;
    this.game = game;
    this.outline = outline;
    Object.assign(this.#scrub, { min: outline.first, max: outline.last });
    this.#follow.append(...outline.players.map(([player, name]) => new Option(`Follow ${name}`, String(player))));
    this.#follow.selectedIndex = 1 + outline.players.findIndex(([player]) => String(player) === query.get("follow"));
    this.#seen.checked = query.has("seen");
    this.#showMarks();
    this.#listen();
    this.#go(Number(query.get("tick")) || 0);
    this.#play(!query.has("tick"));
    screen.beforeFrame = (now) => this.#frame(now);
  }

  /** The name of the player whom the scene on the screen was to follow. */
  get followed() {
    const follow = new URLSearchParams(this.#shown).get("follow");
    return this.outline.players.find(([player]) => String(player) === follow)?.[1];
  }

  #showMarks() {
    const { first, last, marks } = this.outline;
    fill(find("#marks"), marks, ({ tick, is_result, text }) => {
      const title = `Tick ${tick}: ${text}`;
      const properties = { title, ariaLabel: title, className: is_result ? "result" : "death", tabIndex: -1 };
      const mark = make("button", { ...properties, onclick: () => this.#stopAt(tick) }, is_result ? "★" : "×");
      mark.style.left = `${(100 * (tick - first)) / Math.max(1, last - first)}%`;
      return mark;
    });
  }

  #listen() {
    const tick = () => Math.floor(this.#position);
    const toMark = (/** @type {Mark | undefined} */ mark) => mark && this.#stopAt(mark.tick);
    /** @type {Record<string, () => unknown>} */
    const keys = {
      Space: () => this.#play(!this.#isPlaying),
      ArrowLeft: () => this.#stopAt(tick() - 1),
      ArrowRight: () => this.#stopAt(tick() + 1),
      PageUp: () => toMark(this.outline.marks.findLast((mark) => mark.tick < tick())),
      PageDown: () => toMark(this.outline.marks.find((mark) => mark.tick > tick())),
    };
    find("#toggle").onclick = keys.Space;
    find("#back").onclick = keys.ArrowLeft;
    find("#forward").onclick = keys.ArrowRight;
    this.#scrub.oninput = () => this.#stopAt(this.#scrub.valueAsNumber);
    this.#follow.onchange = () => {
      this.screen.engine.reset_camera();
      const cameAt = this.outline.players[this.#follow.selectedIndex - 1]?.[2] ?? 0;
      this.#go(Math.max(this.#position, cameAt));
    };
    const onKey = (/** @type {KeyboardEvent} */ event) => {
      if (isTaken(event) || !(event.code in keys)) return;
      event.preventDefault();
      keys[event.code]();
    };
    addEventListener("keydown", onKey, { capture: true });
  }

  /** @param {number} position */
  #go(position) {
    const { first, last } = this.outline;
    this.#position = Math.max(first, Math.min(last, position));
    this.#scrub.valueAsNumber = Math.floor(this.#position);
  }

  /** @param {boolean} isPlaying */
  #play(isPlaying) {
    if (isPlaying && this.#position >= this.outline.last) this.#go(0);
    this.#isPlaying = isPlaying;
    find("#toggle").textContent = isPlaying ? "Pause" : "Play";
  }

  /** @param {number} tick */
  #stopAt(tick) {
    this.#play(false);
    this.#go(tick);
    for (const mark of this.outline.marks.filter((mark) => mark.tick === tick && !mark.is_result)) showNews(mark.text);
  }

  /** @param {number} now */
  #frame(now) {
    const seconds = Math.min(now - this.#frameAt, 100) / 1000;
    this.#frameAt = now;
    if (this.#isPlaying) {
      this.#go(this.#position + seconds * this.outline.tick_rate * Number(this.#speed.value));
      if (this.#position >= this.outline.last) this.#play(false);
    }
    const follow = this.#follow.value;
    this.#seen.disabled = !follow;
    /** @type {Record<string, string>} */
    const wish = { tick: String(Math.floor(this.#position)) };
    if (follow) Object.assign(wish, { follow }, this.#seen.checked && { seen: "true" });
    this.screen.link = address({ game: this.game, ...wish });
    if (!this.#isPlaying && this.screen.link !== location.href && now > this.#addressAt + ADDRESS_INTERVAL_MS) {
      this.#addressAt = now;
      history.replaceState(null, "", this.screen.link);
    }
    void this.#ask(new URLSearchParams(wish).toString());
  }

  /**
   * One request at a time, so that a slow link skips ticks and does not fall behind.
   * @param {string} query
   */
  async #ask(query) {
    if (this.#isAsking || query === this.#shown) return;
    this.#isAsking = true;
    try {
      const response = await request(`page/games/${encodeURIComponent(this.game)}/scene?${query}`);
      this.screen.engine.show(new Uint8Array(await response.arrayBuffer()));
      this.#shown = query;
      say(find("#status"), null);
    } catch (error) {
      say(find("#status"), isPassing(error) ? "The server does not answer. Trying again…" : sentence(error));
      if (isPassing(error)) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      else this.#shown = query;
      this.#play(false);
    }
    this.#isAsking = false;
  }
}

/**
 * @param {import("./screen.js").Screen} screen
 * @param {string} game
 * @param {URLSearchParams} query
 */
export async function showReplay(screen, game, query) {
  // `replay view` serves one file, and has no lobby.
  find("#leave").hidden = game === "file";
  screen.setTitle("Replay");
  /** @type {Outline} */
  const outline = await (await request(`page/games/${encodeURIComponent(game)}`)).json();
  screen.setTitle(`Replay of ${outline.room}`);
  find("#player").hidden = false;
  for (const warning of outline.warnings) showNews(sentence(warning), 15_000);
  const player = new Player(screen, game, outline, query);
  screen.onHud = ({ tick, notes, verdict, has_seat }) => {
    say(find("#absence"), has_seat || !player.followed ? null : `${player.followed} is not in the room at this tick.`);
    say(find("#position"), `Tick ${tick} of ${outline.last}`);
    if (notes.length > 0) find("#notes").hidden = false;
    fill(find("#notes"), notes, ([bot, text]) => make("div", {}, make("b", {}, bot), make("pre", {}, text)));
    say(find("#verdict"), verdict && `${verdict.headline}: ${verdict.reason}`);
  };
}
