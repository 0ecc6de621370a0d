// Sectors, the views that cover them, and positions rounded for the wire.

import { UNIT } from "./trajectory.mjs";

/** How far a client must see along each axis. */
export const REACH = 100 * UNIT;
/** The wire's length. Its middle is within 1/16 unit of all of it. */
export const STEP = UNIT / 8;

/** @type {(length: number) => number} */
export const toSteps = (length) => Math.floor(length / STEP);

/** @type {(steps: number) => number} */
export const fromSteps = (steps) => steps * STEP + STEP / 2;

/** @typedef {{ left: number, right: number, top: number, bottom: number }} View Columns and rows, inclusive. */

/** @type {View} */
export const EMPTY_VIEW = { left: 0, right: -1, top: 0, bottom: -1 };

/** Sectors are numbered row by row. A spot is the steps from a sector's corner, with both axes in one number. */
export class Grid {
  /**
   * @param {number} worldSide
   * @param {number} sectorUnits At most 512.
   */
  constructor(worldSide, sectorUnits) {
    this.sectorSide = sectorUnits * UNIT;
    this.columns = Math.floor(worldSide / this.sectorSide) + 1;
    this.sectorCount = this.columns * this.columns;
    this.spotBytes = sectorUnits <= 32 ? 2 : 3;
    this.axisBits = 4 * this.spotBytes;
  }

  /** @type {(x: number, y: number) => number} */
  sector(x, y) {
    return this.#line(y) * this.columns + this.#line(x);
  }

  /** @type {(x: number, y: number) => number} */
  spot(x, y) {
    return toSteps(x % this.sectorSide) | (toSteps(y % this.sectorSide) << this.axisBits);
  }

  /** @type {(sector: number, spot: number) => { x: number, y: number }} */
  position(sector, spot) {
    return {
      x: (sector % this.columns) * this.sectorSide + fromSteps(spot & ((1 << this.axisBits) - 1)),
      y: Math.floor(sector / this.columns) * this.sectorSide + fromSteps(spot >> this.axisBits),
    };
  }

  /**
   * The fewest sectors that cover everything in reach: `last` itself, if they are the same.
   * @type {(x: number, y: number, last: View) => View}
   */
  view(x, y, last) {
    const left = this.#line(x - REACH);
    const right = this.#line(x + REACH);
    const top = this.#line(y - REACH);
    const bottom = this.#line(y + REACH);
    const same = left === last.left && right === last.right && top === last.top && bottom === last.bottom;
    return same ? last : { left, right, top, bottom };
  }

  /**
   * The sectors of `view` that `except` lacks.
   * @type {(view: View, except: View) => number[]}
   */
  sectors(view, except) {
    const sectors = [];
    for (let row = view.top; row <= view.bottom; row++) {
      for (let column = view.left; column <= view.right; column++) {
        if (column < except.left || column > except.right || row < except.top || row > except.bottom) {
          sectors.push(row * this.columns + column);
        }
      }
    }
    return sectors;
  }

  /** @param {number} coordinate */
  #line(coordinate) {
    return Math.max(0, Math.min(this.columns - 1, (coordinate / this.sectorSide) | 0));
  }
}
