// Shows a game's page of rules. Only the elements below are made, and all else stays text.

import { make } from "./dom.js";
import { lexer } from "./marked.js";
import { output } from "./parts.js";

/** @typedef {ReturnType<typeof lexer>[number]} Token */

/** @type {Record<string, keyof HTMLElementTagNameMap>} */
const ELEMENTS = { paragraph: "p", heading: "h3", strong: "b", em: "i", del: "s", blockquote: "blockquote", list_item: "li", text: "span", escape: "span", codespan: "code" };

/**
 * @param {Token} token
 * @returns {Node | string}
 */
function build(token) {
  const inner = (/** @type {{tokens?: Token[], text?: string}} */ parent) => parent.tokens?.map(build) ?? [parent.text ?? ""];
  switch (token.type) {
    case "space":
    case "def":
      return "";
    case "br":
    case "hr":
      return make(token.type === "br" ? "br" : "hr");
    case "code":
      return output(token.text);
    case "image":
      return token.text;
    case "list":
      return make(token.ordered ? "ol" : "ul", {}, ...token.items.map(build));
    case "link":
      return /^https?:\/\//.test(token.href) ? make("a", { href: token.href, target: "_blank", rel: "noreferrer" }, ...inner(token)) : make("span", {}, ...inner(token));
    case "table": {
      const line = (/** @type {"th" | "td"} */ tag, /** @type {{tokens: Token[]}[]} */ cells) => make("tr", {}, ...cells.map((cell) => make(tag, {}, ...inner(cell))));
      const rows = token.rows.map((/** @type {{tokens: Token[]}[]} */ cells) => line("td", cells));
      return make("table", {}, make("thead", {}, line("th", token.header)), make("tbody", {}, ...rows));
    }
    default:
      return token.type in ELEMENTS ? make(ELEMENTS[token.type], {}, ...inner(/** @type {{tokens?: Token[]}} */ (token))) : token.raw;
  }
}

/** @param {string} text */
export const markdown = (text) => make("div", { className: "rules-page" }, ...lexer(text).map(build));
