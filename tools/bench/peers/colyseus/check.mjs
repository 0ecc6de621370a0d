// Compares the recorded clients' mirrors with a brute-force replay of the trajectory, at every tick.

import { Client } from "./client.mjs";
import { copy, UNIT, zeros } from "./trajectory.mjs";

/**
 * @typedef {import("./client.mjs").Mirror} Mirror
 * @typedef {import("./trajectory.mjs").Points} Points
 */

// The contract's numbers, kept apart from those that the server works with.
const MUST_SEE = 100 * UNIT;
const TOLERANCE = UNIT / 16;

export class Fault extends Error {}

/**
 * Returns how many views were right, or throws a Fault for the first that was not.
 * @param {import("./trajectory.mjs").Trajectory} trajectory
 * @param {import("./grid.mjs").Grid} grid
 * @param {import("./measure.mjs").Recording[]} recordings
 */
export function check(trajectory, grid, recordings) {
  const clients = recordings.map(() => new Client(grid));
  clients.forEach((client, i) => client.receive(recordings[i].joined));
  const balls = copy(trajectory.balls);
  const velocities = zeros(balls.x.length);
  const pellets = copy(trajectory.pellets);
  let views = 0;
  for (const [tick, moves] of trajectory.ticks.entries()) {
    assign(velocities, moves.turns);
    velocities.x.forEach((vx, player) => (balls.x[player] += vx));
    velocities.y.forEach((vy, player) => (balls.y[player] += vy));
    assign(pellets, moves.pellets);
    const live = tally(Array.from(pellets.x, (_, slot) => rounded(pellets, slot)));

    for (const [i, { player, ticks }] of recordings.entries()) {
      clients[i].receive(ticks[tick]);
      const mirror = clients[i].mirror(tick + 1);
      const centre = { x: balls.x[player], y: balls.y[player] };
      const fault = compareBalls(mirror, balls, centre) ?? comparePellets(mirror, pellets, centre, live);
      if (fault) throw new Fault(`client ${player}, tick ${tick}: ${fault}`);
      views++;
    }
  }
  return views;
}

/** @type {(mirror: Mirror, balls: Points, centre: { x: number, y: number }) => string | undefined} */
function compareBalls(mirror, balls, centre) {
  const held = new Set();
  for (const shown of mirror.balls) {
    const { player, x, y } = shown;
    if (!within(TOLERANCE, balls, player, shown)) {
      return `ball ${player} is at [${balls.x[player]}, ${balls.y[player]}], but is shown at [${x}, ${y}]`;
    }
    if (held.has(player)) return `ball ${player} is held twice`;
    held.add(player);
  }
  const missing = balls.x.findIndex((_, player) => within(MUST_SEE, balls, player, centre) && !held.has(player));
  return missing < 0 ? undefined : `ball ${missing} is missing`;
}

/**
 * A pellet never moves, so its position is its name. Two may share one, so they are counted.
 * @param {Mirror} mirror
 * @param {Points} pellets
 * @param {{ x: number, y: number }} centre
 * @param {Map<string, number>} live
 */
function comparePellets(mirror, pellets, centre, live) {
  const held = tally(mirror.pellets.map(({ x, y }) => `${x}, ${y}`));
  for (const [shown, count] of held) {
    if (count > (live.get(shown) ?? 0)) return `the pellet shown at [${shown}] is a ghost`;
  }
  for (let slot = 0; slot < pellets.x.length; slot++) {
    if (!within(MUST_SEE, pellets, slot, centre)) continue;
    const name = rounded(pellets, slot);
    const left = held.get(name);
    if (!left) return `pellet ${slot} at [${pellets.x[slot]}, ${pellets.y[slot]}] is missing`;
    held.set(name, left - 1);
  }
  return undefined;
}

/** @type {(points: Points, triples: Int32Array) => void} */
function assign(points, triples) {
  for (let i = 0; i < triples.length; i += 3) {
    points.x[triples[i]] = triples[i + 1];
    points.y[triples[i]] = triples[i + 2];
  }
}

/** @type {(distance: number, points: Points, index: number, other: { x: number, y: number }) => boolean} */
function within(distance, points, index, { x, y }) {
  return Math.abs(points.x[index] - x) <= distance && Math.abs(points.y[index] - y) <= distance;
}

/**
 * Where a pellet must be shown: a point within the tolerance.
 * @type {(pellets: Points, slot: number) => string}
 */
function rounded({ x, y }, slot) {
  const round = (/** @type {number} */ coordinate) => coordinate - (coordinate % (2 * TOLERANCE)) + TOLERANCE;
  return `${round(x[slot])}, ${round(y[slot])}`;
}

/** @param {string[]} names */
function tally(names) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return counts;
}
