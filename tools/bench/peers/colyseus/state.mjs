// The synchronized state. Each field costs a byte and a call for each client, so both axes share one.

import { decode, defineCustomTypes, encode, FieldBuilder, schema, t } from "@colyseus/schema";
import { fromSteps, STEP, toSteps } from "./grid.mjs";

/**
 * How balls are synchronized: as a `Ball` each, as a `Course` each, or inside their sectors.
 * @typedef {"positions" | "velocities" | "sectors"} Layout
 * @typedef {InstanceType<ReturnType<typeof defineState>["State"]>} State
 * @typedef {InstanceType<ReturnType<typeof defineState>["Sector"]>} Sector
 */

// An array's items are tracked and encoded one by one for each client. These bytes are copied at once.
defineCustomTypes({
  bytes: {
    encode(buffer, /** @type {Uint8Array} */ value, it) {
      encode.number(buffer, value.length, it);
      // Like the built-in types, write nothing past the end: the encoder sees the offset, grows and tries again.
      if (it.offset + value.length <= buffer.length) /** @type {Uint8Array} */ (buffer).set(value, it.offset);
      it.offset += value.length;
    },
    decode(buffer, it) {
      const length = decode.number(buffer, it);
      return /** @type {Uint8Array} */ (buffer).slice(it.offset, (it.offset += length));
    },
  },
});

/** @type {() => FieldBuilder<Uint8Array>} */
const bytes = () => new FieldBuilder(/** @type {never} The library's types list only its own. */ ("bytes"));

export const Ball = schema({ position: t.int32() }, "Ball");

/** A straight line. Its anchor is where the ball would have been at tick 0, so no tick is sent. */
export const Course = schema({ anchor: t.int32(), velocity: t.uint16() }, "Course");

/** @param {import("./grid.mjs").Grid} grid */
export function defineState(grid) {
  const Sector = schema(
    {
      pellets: t.collection(grid.spotBytes === 2 ? "uint16" : "int32"),
      players: t.collection("uint16").optional(),
      // The little-endian spots of `players`, from the lowest player up.
      spots: bytes().optional(),
    },
    "Sector",
  );
  const State = schema(
    { balls: t.map(Ball).view(), courses: t.map(Course).view(), sectors: t.map(Sector).view() },
    "State",
  );
  return { State, Sector };
}

/** @type {(number: number) => string} */
export const toKey = (number) => number.toString(36);

/** @type {(key: string) => number} */
export const fromKey = (key) => parseInt(key, 36);

/**
 * Steps along each axis, modulo 2¹⁶. The result is signed, which V8 need not box.
 * @type {(x: number, y: number) => number}
 */
export const packPosition = (x, y) => (toSteps(x) & 0xffff) | (toSteps(y) << 16);

/** @type {(position: number) => { x: number, y: number }} */
export const unpackPosition = (position) => ({ x: fromSteps(position & 0xffff), y: fromSteps(position >>> 16) });

/** @type {(x: number, y: number) => number} */
export const packVelocity = (x, y) => (x & 0xff) | ((y & 0xff) << 8);

/** @type {(course: InstanceType<typeof Course>, tick: number) => { x: number, y: number }} */
export function extrapolate({ anchor, velocity }, tick) {
  const { x, y } = unpackPosition(anchor);
  return { x: wrap(x + ((velocity << 24) >> 24) * tick), y: wrap(y + ((velocity << 16) >> 24) * tick) };
}

/** @param {number} coordinate */
function wrap(coordinate) {
  const period = STEP << 16;
  // Rounding can put a ball at the world's edge just below zero, and that must not wrap.
  return coordinate - Math.floor((coordinate + STEP) / period) * period;
}
