// What the page uses of marked.

export { lexer } from "marked";
