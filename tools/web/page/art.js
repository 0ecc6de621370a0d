// Fetches a game's pictures and map for the engine, which draws plain shapes for whatever it has not been given.

import { LONG_PATIENCE_MS, isPassing, request } from "./api.js";
import { canvasOf } from "./paint.js";

/** The rest of a browser's connections stay free for tickets, and for a replay's ticks. */
const MAX_FETCHES = 4;
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 30_000;

export class Art {
  /** The ids of the files that are on their way, or that have had their final answer. @type {Set<string>} */
  #asked = new Set();
  #fetches = 0;
  #retryMs = FIRST_RETRY_MS;
  /** By the engine's number for each picture. @type {HTMLCanvasElement[]} */
  #pictures = [];

  /** @param {import("./engine.js").Engine} engine */
  constructor(engine) {
    this.engine = engine;
  }

  fetchMissing() {
    const wanted = this.engine.missing_art().filter((id) => !this.#asked.has(id));
    for (const id of wanted.slice(0, MAX_FETCHES - this.#fetches)) void this.#fetch(id);
  }

  /** @param {string} id */
  async #fetch(id) {
    this.#asked.add(id);
    this.#fetches += 1;
    try {
      const response = await request(`api/v1/art/${id}`, { signal: AbortSignal.timeout(LONG_PATIENCE_MS) });
      this.#add(id, await response.arrayBuffer());
      this.#retryMs = FIRST_RETRY_MS;
    } catch (error) {
      if (isPassing(error)) {
        await new Promise((over) => setTimeout(over, this.#retryMs));
        this.#retryMs = Math.min(2 * this.#retryMs, LONGEST_RETRY_MS);
        this.#asked.delete(id);
      }
    }
    this.#fetches -= 1;
    this.fetchMissing();
  }

  /**
   * @param {string} id
   * @param {ArrayBuffer} file
   */
  #add(id, file) {
    try {
      this.engine.add_art(id, new Uint8Array(file));
    } catch (error) {
      // A player can do nothing about it, and the game's author looks here.
      console.warn(error);
    }
  }

  /** @param {number} number As a sprite or an icon gives it. */
  picture(number) {
    return (this.#pictures[number] ??= canvasOf(this.engine.picture_pixels(number), this.engine.picture_width(number)));
  }
}
