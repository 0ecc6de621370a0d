// An account's shop tokens: their history, and what an admin fills in to credit some.

import { make } from "./dom.js";
import { field } from "./forms.js";
import { older } from "./older.js";
import { entry, list, named, stack } from "./parts.js";
import { figure, when } from "./words.js";

const PAGE = 50;
/** @type {Record<string, string>} */
const KINDS = { credit: "Credited", refund: "Refunded", purchase: "Spent", close: "Account deleted" };

/** @typedef {import("./routes.js").Schemas["TokenEntry"]} TokenEntry */

/**
 * @param {(before: string) => Promise<TokenEntry[]>} load
 * @param {(entry: TokenEntry) => import("./parts.js").Part} controlFor
 */
export function tokenHistory(load, controlFor = () => null) {
  const rows = list("None has been bought yet.");
  const more = older(rows, PAGE, load, (change) => {
    const { at, kind, key, amount } = change;
    // A purchase's key is the server's own, and tells a person nothing.
    const detail = make("span", {}, when(at), ...(kind === "purchase" ? [] : [" · ", named(key)]));
    return entry([KINDS[kind] ?? kind], [detail], controlFor(change), make("b", {}, `${amount < 0 ? "−" : "+"}${figure(Math.abs(amount))}`));
  });
  return stack(rows, more);
}

export const creditFields = () => [field("Tokens", "amount", { type: "number", min: "1" }), field("The payment's key", "key")];
