// A trial's game, move by move, with what the bot printed and the fuel that it used in each.

import { request } from "./api.js";
import { Art } from "./art.js";
import { make, sentence } from "./dom.js";
import init, { Engine } from "./engine.js";
import { Painter } from "./paint.js";
import { output, row } from "./parts.js";
import { figure } from "./words.js";

const MOVES_A_SECOND = 10;
const RETRY_MS = 1000;
/** The bot that is tried always has the first seat. */
const OWN_PLAYER = 1;

/**
 * @import { Schemas } from "./routes.js"
 * @typedef {{label: string, tick: number, fuel: number | null, log: string}} Step
 */

/**
 * A step for each move, which shows the game just after it, and a last one for the end.
 * @param {Schemas["Trial"]} trial
 * @returns {Step[]}
 */
function stepsOf({ moves, log }) {
  const lines = log.split("\n");
  let read = 0;
  const steps = moves.map(({ tick, fuel, lines: count }, at) => {
    read += count;
    return { label: `Move ${at + 1} of ${moves.length}`, tick, fuel, log: lines.slice(read - count, read).join("\n") };
  });
  return [...steps, { label: "The end, with the whole log", tick: Number.MAX_SAFE_INTEGER, fuel: null, log }];
}

export class TrialReplay {
  canvas = make("canvas", { role: "img", ariaLabel: "The trial's game" });
  log = Object.assign(output(""), { className: "output trial-log", ariaLabel: "What the bot printed" });
  #scrub = make("input", { type: "range", ariaLabel: "Move", min: "0", oninput: () => this.#stopAt(this.#scrub.valueAsNumber) });
  #toggle = make("button", { type: "button", onclick: () => this.#play(this.#playedAt === null) }, "Play");
  #position = make("span");
  #fuel = make("span", { className: "quiet" });
  controls = [
    Object.assign(row(this.#stepper("◀", "One move back", -1), this.#toggle, this.#stepper("▶", "One move on", 1), this.#scrub), { className: "row trial-steps" }),
    Object.assign(row(this.#position, this.#fuel), { className: "row trial-move" }),
  ];
  /** @type {Schemas["Trial"] | null} */
  #trial = null;
  /** @type {Step[]} */
  #steps = [];
  #at = 0;
  /** When it last went on by itself. It is null while it is paused. @type {number | null} */
  #playedAt = null;
  /** The address of the scene on the canvas. */
  #shown = "";
  #isAsking = false;
  /** @type {Promise<void> | null} */
  #started = null;

  /** @param {Schemas["Trial"]} trial */
  async show(trial) {
    this.#trial = trial;
    this.#steps = stepsOf(trial);
    this.#scrub.max = String(this.#steps.length - 1);
    // How the game ended, and why the bot failed if it did, is what its author wants first.
    this.#stopAt(this.#steps.length - 1);
    await (this.#started ??= this.#start());
  }

  /**
   * @param {string} sign
   * @param {string} ariaLabel
   * @param {number} moves
   */
  #stepper(sign, ariaLabel, moves) {
    return make("button", { type: "button", ariaLabel, onclick: () => this.#stopAt(this.#at + moves) }, sign);
  }

  async #start() {
    await init();
    const engine = new Engine();
    const art = new Art(engine);
    const painter = new Painter(this.canvas, (number) => art.picture(number));
    const frame = (/** @type {number} */ now) => {
      requestAnimationFrame(frame);
      if (this.#playedAt !== null && now >= this.#playedAt + 1000 / MOVES_A_SECOND) {
        this.#playedAt = now;
        this.#go(this.#at + 1);
        if (this.#at === this.#steps.length - 1) this.#play(false);
      }
      void this.#ask(engine);
      art.fetchMissing();
      if (this.canvas.clientWidth === 0) return;
      painter.paint(engine.frame(now, this.canvas.clientWidth, this.canvas.clientHeight), engine.take_labels(), engine.take_pixels());
    };
    requestAnimationFrame(frame);
  }

  /** @param {boolean} isPlaying */
  #play(isPlaying) {
    if (isPlaying && this.#at === this.#steps.length - 1) this.#go(0);
    this.#playedAt = isPlaying ? performance.now() : null;
    this.#toggle.textContent = isPlaying ? "Pause" : "Play";
  }

  /** @param {number} at */
  #stopAt(at) {
    this.#play(false);
    this.#go(at);
  }

  /** @param {number} at */
  #go(at) {
    this.#at = Math.max(0, Math.min(this.#steps.length - 1, at));
    this.#scrub.valueAsNumber = this.#at;
    const { label, fuel, log } = this.#steps[this.#at];
    const limit = this.#trial?.fuel_per_move;
    const used = fuel ?? this.#steps.reduce((most, step) => Math.max(most, step.fuel ?? 0), 0);
    this.#position.textContent = label;
    this.#fuel.textContent = limit ? `${fuel === null ? "Most fuel" : "Fuel"}: ${figure(used)} of ${figure(limit)}` : "";
    this.log.textContent = log || (fuel === null ? "It printed nothing." : "It printed nothing in this move.");
    this.log.scrollTop = fuel === null ? this.log.scrollHeight : 0;
  }

  /**
   * One request at a time, so that a slow link skips moves and does not fall behind.
   * @param {Engine} engine
   */
  async #ask(engine) {
    const wanted = `page/games/${this.#trial?.game}/scene?tick=${this.#steps[this.#at].tick}&follow=${OWN_PLAYER}`;
    if (this.#isAsking || wanted === this.#shown) return;
    this.#isAsking = true;
    try {
      engine.show(new Uint8Array(await (await request(wanted)).arrayBuffer()));
      this.#shown = wanted;
      this.canvas.dataset.move = String(this.#at + 1);
    } catch (error) {
      this.#position.textContent = sentence(error);
      await new Promise((over) => setTimeout(over, RETRY_MS));
    }
    this.#isAsking = false;
  }
}
