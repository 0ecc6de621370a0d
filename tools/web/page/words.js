// Numbers and times, as they are shown.

/**
 * @param {number} number
 * @param {string} thing
 */
export const count = (number, thing) => `${number.toLocaleString("en")} ${thing}${number === 1 ? "" : "s"}`;

/** @param {number} seconds Since 1970. */
export const when = (seconds) => new Date(1000 * seconds).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/**
 * Such as `1:05`.
 * @param {number} seconds
 */
export function clock(seconds) {
  const whole = Math.max(0, Math.ceil(seconds));
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

/** @param {number} rating */
export const points = (rating) => String(Math.round(rating));

/**
 * Such as `1500 → 1662 (+162)`, or null for a game that was not rated.
 * @param {import("./routes.js").Schemas["GameSide"]} side
 */
export function ratingChange({ rating_before: before, rating_after: after }) {
  if (before === null || after === null) return null;
  const change = Math.round(after) - Math.round(before);
  return `${points(before)} → ${points(after)} (${change < 0 ? "−" : "+"}${Math.abs(change)})`;
}

export const OUTCOMES = { win: "Won", loss: "Lost", draw: "Drew" };

/**
 * Of those that are something.
 * @param {...(string | false | null | undefined)} parts
 */
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

/**
 * A room's name without what a line or a copy adds to it.
 * @param {string} room
 */
export const familyName = (room) => room.replace(/(\.\d+|-[0-9a-f]{10})$/, "");

/** @param {number} number */
export const figure = (number) => number.toLocaleString("en");

/** @type {[seconds: number, name: string][]} */
const UNITS = [[86_400, "day"], [3600, "hour"], [60, "minute"]];

/**
 * A length of time, roughly.
 * @param {number} seconds
 */
export function span(seconds) {
  const [size, unit] = UNITS.find(([size]) => seconds >= 2 * size) ?? [1, "second"];
  return count(Math.round(seconds / size), unit);
}
