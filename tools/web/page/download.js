// Files that the page hands to its user.

import { make } from "./dom.js";

const KEPT_MS = 60_000;

/**
 * @param {string} name
 * @param {Blob} file
 */
export function download(name, file) {
  const href = URL.createObjectURL(file);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}

/**
 * CSV, with the mark by which Excel knows UTF-8, and with no cell that a spreadsheet would take for a formula.
 * @param {string[][]} rows
 */
export function sheet(rows) {
  const cell = (/** @type {string} */ text) => `"${text.replace(/^(?=[=+\-@\t\r])/, "'").replaceAll('"', '""')}"`;
  return new Blob(["\ufeff", ...rows.map((row) => `${row.map(cell).join(",")}\r\n`)], { type: "text/csv" });
}
