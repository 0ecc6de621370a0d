// Goods, with their game's labels and icons.

import { get, hasStatus } from "./api.js";
import { make } from "./dom.js";
import { named, present, tag } from "./parts.js";
import { figure } from "./words.js";

/**
 * @import { Part } from "./parts.js"
 * @import { Schemas } from "./routes.js"
 */

/** What one game's assets are called, and how they look. */
export class Assets {
  /** @type {Map<string, Schemas["AssetInfo"]>} */
  #byName;
  /** @type {Promise<HTMLImageElement> | undefined} */
  #picture;

  /** @param {Schemas["WorldInfo"] | null} world Null for a game that the server no longer has. */
  constructor(world) {
    this.world = world;
    this.#byName = new Map(world?.assets.map((asset) => [asset.name, asset]));
  }

  /** @type {Map<string, Assets>} */
  static #loaded = new Map();

  /**
   * Fetches each game's once.
   * @param {string[]} games
   */
  static async load(games) {
    for (const game of new Set(games)) {
      if (Assets.#loaded.has(game)) continue;
      const world = await get(`worlds/${encodeURIComponent(game)}`).catch((error) => (hasStatus(error, 404) ? null : Promise.reject(error)));
      Assets.#loaded.set(game, new Assets(world));
    }
  }

  /** @param {string} game One that has been loaded. */
  static of(game) {
    return Assets.#loaded.get(game) ?? new Assets(null);
  }

  /** @param {string} asset */
  label(asset) {
    return this.#byName.get(asset)?.label ?? asset;
  }

  /** @param {string} asset */
  #icon(asset) {
    const frame = this.#byName.get(asset)?.icon ?? null;
    if (frame === null || !this.world?.icons) return null;
    const { art, frame_width: width, frame_height: height } = this.world.icons;
    const canvas = make("canvas", { className: "icon", width, height, ariaHidden: "true" });
    // A picture that does not load leaves the icon empty, and the label says enough.
    this.#picture ??= new Promise((loaded) => {
      const image = make("img", { src: `api/v1/art/${art}`, onload: () => loaded(image) });
    });
    void this.#picture.then((image) => {
      const columns = Math.floor(image.naturalWidth / width);
      canvas.getContext("2d")?.drawImage(image, -(frame % columns) * width, -Math.floor(frame / columns) * height);
    });
    return canvas;
  }

  /**
   * An asset's icon and label.
   * @param {string} asset
   * @param {number | null} amount
   * @param {...Part} notes
   */
  lot(asset, amount, ...notes) {
    const words = make("span", {}, ...present([amount !== null && `${figure(amount)} `, named(this.label(asset)), ...notes]));
    return make("span", { className: "lot" }, ...present([this.#icon(asset), words]));
  }

  /**
   * @param {Schemas["ShownGoods"]} goods
   * @param {(id: number) => Part} noteOnItem
   */
  lots({ stacks, items }, noteOnItem = () => null) {
    const stacked = Object.entries(stacks).map(([asset, amount]) => this.lot(asset, amount));
    const single = items.map(({ id, asset, is_bound }) => this.lot(asset, null, noteOnItem(id), is_bound && tag("bound")));
    return make("span", { className: "lots" }, ...stacked, ...single);
  }
}
