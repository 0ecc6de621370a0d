// A list that the server gives newest first, a page at a time.

import { action } from "./forms.js";
import { once } from "./fresh.js";
import { row } from "./parts.js";

/**
 * Fills `parent` with the first page, and returns the button that adds the next.
 * @template {{number: number}} T
 * @param {HTMLElement} parent
 * @param {number} pageSize
 * @param {(before: string) => Promise<T[]>} load Given `before=NUMBER`, or no text for the first page.
 * @param {(item: T) => Node} build
 */
export function older(parent, pageSize, load, build) {
  let before = "";
  /** @param {T[]} items */
  const add = (items) => {
    parent.append(...items.map(build));
    before = `before=${items.at(-1)?.number}`;
    more.hidden = items.length < pageSize;
  };
  const more = row(action("Show older", () => load(before).then(add)));
  more.hidden = true;
  void once(() => load("")).then(add);
  return more;
}
