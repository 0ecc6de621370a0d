// Completes the names of a bot's API. It knows no types, and goes by the name before the dot.

/**
 * @import { Schemas } from "./routes.js"
 * @typedef {{matchBefore: (pattern: RegExp) => {from: number, to: number, text: string} | null}} Context
 */

/** Their members are no guess for what follows an unknown name. */
const MODULES = ["host", "fuel", "schema", "direction"];
/** The API knows nothing of what follows these. */
const BUILT_IN = /^(console|math|random|json|object|array|number|string|date|self|this|wit|exports)$/;

/** @param {Schemas["ApiName"][]} names */
export function completeApi(names) {
  /** @param {string} word */
  const membersOf = (word) => {
    const owners = [word.toLowerCase(), ...names.filter(({ name }) => name === word).map(({ holds }) => holds)];
    const members = names.filter(({ owner }) => owners.includes(owner));
    return members.length > 0 || BUILT_IN.test(owners[0] ?? "") ? members : names.filter(({ owner }) => !MODULES.includes(owner));
  };
  return (/** @type {Context} */ context) => {
    const typed = context.matchBefore(/[A-Za-z_]\w*(\[[^\]]*\]|\(\))?\??\.\w*/);
    if (!typed) return null;
    const owner = /^\w+/.exec(typed.text)?.[0] ?? "";
    const byName = new Map(membersOf(owner).map(({ name, detail, meaning }) => [name, { label: name, detail, info: meaning || undefined }]));
    return { from: typed.from + typed.text.lastIndexOf(".") + 1, options: [...byName.values()], validFor: /^\w*$/ };
  };
}
