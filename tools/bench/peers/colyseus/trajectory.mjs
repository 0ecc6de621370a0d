// The trajectory file, which is all little-endian i32:
//
//   players, pellets, ticks, warm_up, side
//   players × (x, y)
//   pellets × (x, y)
//   ticks × { n, n × (player, vx, vy), m, m × (slot, x, y) }

import { readFileSync } from "node:fs";

/** One unit of the world, in the file's lengths. */
export const UNIT = 240;
export const TICKS_PER_S = 30;

/** Beyond this a coordinate in eighths of a unit outgrows 16 bits. */
const MAX_SIDE = 8000 * UNIT;

/**
 * @typedef {{ x: Int32Array, y: Int32Array }} Points
 * @typedef {{ turns: Int32Array, pellets: Int32Array }} Moves One tick's triples, as in the file.
 * @typedef {{ warmUp: number, side: number, balls: Points, pellets: Points, ticks: Moves[] }} Trajectory
 */

/** @type {(points: Points) => Points} */
export const copy = ({ x, y }) => ({ x: x.slice(), y: y.slice() });

/** @type {(count: number) => Points} */
export const zeros = (count) => ({ x: new Int32Array(count), y: new Int32Array(count) });

/**
 * @param {string} path
 * @returns {Trajectory}
 */
export function readTrajectory(path) {
  const bytes = readFileSync(path);
  let offset = 0;
  /** @param {number} count */
  const words = (count) => {
    if (count < 0) throw new Error("a count is negative");
    if (offset + 4 * count > bytes.length) throw new Error("it ends early");
    const read = new Int32Array(count);
    for (let i = 0; i < count; i++, offset += 4) read[i] = bytes.readInt32LE(offset);
    return read;
  };
  /** @param {number} count */
  const points = (count) => {
    const pairs = words(2 * count);
    return { x: pairs.filter((_, i) => i % 2 === 0), y: pairs.filter((_, i) => i % 2 === 1) };
  };
  /** @param {number} bodies */
  const changes = (bodies) => {
    const triples = words(3 * words(1)[0]);
    if (triples.some((word, i) => i % 3 === 0 && (word < 0 || word >= bodies))) {
      throw new Error("a tick names a body that the header does not count");
    }
    return triples;
  };

  const [players, slots, length, warmUp, side] = words(5);
  if (players < 1 || players > 1 << 16 || warmUp < 0 || warmUp >= length || side < 1 || side > MAX_SIDE) {
    throw new Error("it needs 1 to 65,536 players, a tick after the warm-up and a side of up to 8,000 units");
  }
  const balls = points(players);
  const pellets = points(slots);
  const ticks = [];
  while (ticks.length < length) ticks.push({ turns: changes(players), pellets: changes(slots) });
  if (offset < bytes.length) throw new Error("it goes on after its last tick");
  return { warmUp, side, balls, pellets, ticks };
}
