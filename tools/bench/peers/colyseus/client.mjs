// The library's own decoder, fed from a recording.

import { Decoder } from "@colyseus/schema";
import { HEADER_BYTES } from "./serializer.mjs";
import { defineState, extrapolate, fromKey, unpackPosition } from "./state.mjs";

/**
 * The bodies that a client holds, where it would draw them.
 * @typedef {{ balls: { player: number, x: number, y: number }[], pellets: { x: number, y: number }[] }} Mirror
 */

export class Client {
  /** @param {import("./grid.mjs").Grid} grid */
  constructor(grid) {
    this.grid = grid;
    this.decoder = new Decoder(new (defineState(grid).State)());
  }

  /** @param {Uint8Array | undefined} message */
  receive(message) {
    if (message) this.decoder.decode(message, { offset: HEADER_BYTES });
  }

  /** @param {number} tick */
  mirror(tick) {
    const { grid } = this;
    const { balls, courses, sectors } = this.decoder.state;
    /** @type {Mirror} */
    const mirror = { balls: [], pellets: [] };
    balls?.forEach((ball, key) => mirror.balls.push({ player: fromKey(key), ...unpackPosition(ball.position) }));
    courses?.forEach((course, key) => mirror.balls.push({ player: fromKey(key), ...extrapolate(course, tick) }));
    sectors?.forEach((sector, key) => {
      const number = fromKey(key);
      sector.pellets.forEach((spot) => mirror.pellets.push(grid.position(number, spot)));
      const spots = Buffer.from(sector.spots ?? []);
      const players = sector.players?.toArray().sort((a, b) => a - b) ?? [];
      players.forEach((player, i) => {
        mirror.balls.push({ player, ...grid.position(number, spots.readUIntLE(i * grid.spotBytes, grid.spotBytes)) });
      });
    });
    return mirror;
  }
}
