// Tells a client's StateView what it sees, and only when that changes.

import { StateView } from "@colyseus/schema";
import { EMPTY_VIEW, REACH } from "./grid.mjs";

/** @typedef {import("./server.mjs").Server} Server */

export class Viewer {
  stateView = new StateView();
  #view = EMPTY_VIEW;
  /** @type {number[]} */
  #sectors = [];
  /** @type {number[]} The players whose balls are shown as schemas. */
  #balls = [];
  /** The same, by player. */
  #sees;

  /** @param {number} ballSchemas */
  constructor(ballSchemas) {
    this.#sees = new Uint8Array(ballSchemas);
  }

  /** @type {(server: Server, x: number, y: number) => void} */
  update(server, x, y) {
    this.#moveView(server, x, y);
    if (server.ballSchemas.length > 0) this.#findBalls(server, x, y);
  }

  /** @type {(server: Server, x: number, y: number) => void} */
  #moveView({ grid, sectors }, x, y) {
    const view = grid.view(x, y, this.#view);
    if (view === this.#view) return;
    for (const sector of grid.sectors(this.#view, view)) this.stateView.remove(sectors[sector]);
    for (const sector of grid.sectors(view, this.#view)) this.stateView.add(sectors[sector]);
    this.#view = view;
    this.#sectors = grid.sectors(view, EMPTY_VIEW);
  }

  /**
   * Shows exactly the balls in reach: one more costs the encoder more than the test does.
   * @type {(server: Server, x: number, y: number) => void}
   */
  #findBalls({ balls, ballSchemas, occupants }, x, y) {
    const shown = this.#balls;
    const sees = this.#sees;
    for (let i = shown.length - 1; i >= 0; i--) {
      const player = shown[i];
      if (inReach(balls.x[player] - x, balls.y[player] - y)) continue;
      sees[player] = 0;
      shown[i] = shown[shown.length - 1];
      shown.pop();
      this.stateView.remove(ballSchemas[player]);
    }
    for (const sector of this.#sectors) {
      for (const player of occupants[sector]) {
        if (sees[player] || !inReach(balls.x[player] - x, balls.y[player] - y)) continue;
        sees[player] = 1;
        shown.push(player);
        this.stateView.add(ballSchemas[player]);
      }
    }
  }
}

/** @type {(dx: number, dy: number) => boolean} */
const inReach = (dx, dy) => Math.abs(dx) <= REACH && Math.abs(dy) <= REACH;
