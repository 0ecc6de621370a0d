// A list that the server gives newest first, a page at a time.

import { fill } from "./dom.js";
import { action } from "./forms.js";
import { keepFresh } from "./fresh.js";
import { row } from "./parts.js";

/**
 * Fills `parent` with the first page, and returns the button that adds the next.
 * @template {{number: number}} T
 * @param {HTMLElement} parent
 * @param {number} pageSize
 * @param {(before: string) => Promise<T[]>} load Given `before=NUMBER`, or no text for the first page.
 * @param {(item: T) => Node} build
 * @param {number} [intervalMs] How often to look for new items.
 */
export function older(parent, pageSize, load, build, intervalMs) {
  /** @type {T[]} */
  let items = [];
  let isExtended = false;
  /** @param {T[]} page */
  const takeNewest = (page) => {
    // If more than a page has come since, there would be a gap.
    isExtended &&= page.some(({ number }) => number === items[0].number);
    items = [...page, ...(isExtended ? items.filter(({ number }) => number < page[page.length - 1].number) : [])];
    if (!isExtended) more.hidden = page.length < pageSize;
    fill(parent, items, build);
  };
  const addOlder = async () => {
    const last = items.at(-1)?.number;
    isExtended = true;
    const page = await load(`before=${last}`);
    if (last !== items.at(-1)?.number) return;
    items = [...items, ...page];
    more.hidden = page.length < pageSize;
    fill(parent, items, build);
  };
  const more = row(action("Show older", addOlder));
  more.hidden = true;
  keepFresh(() => load(""), takeNewest, intervalMs);
  return more;
}
