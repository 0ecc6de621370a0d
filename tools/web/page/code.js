// A text area for code: line numbers, and keys that indent.

import { make } from "./dom.js";

const INDENT = "  ";

export class CodeArea {
  onInput = () => {};
  #area = make("textarea", { ariaLabel: "JavaScript", spellcheck: false, wrap: "off", autocapitalize: "off", autocomplete: "off" });
  #numbers = make("pre", { ariaHidden: "true" });
  element = make("div", { className: "code" }, this.#numbers, this.#area);
  /** After Escape, Tab moves the focus as it does elsewhere. */
  #letsGo = false;

  constructor() {
    this.#area.oninput = () => {
      this.#number();
      this.onInput();
    };
    this.#area.onscroll = () => (this.#numbers.scrollTop = this.#area.scrollTop);
    this.#area.onkeydown = (event) => this.#press(event);
  }

  get text() {
    return this.#area.value;
  }

  set text(text) {
    this.#area.value = text;
    this.#number();
  }

  #number() {
    this.#numbers.textContent = this.text.split("\n").map((_, at) => at + 1).join("\n");
  }

  /**
   * In place of the selection. No other way of changing the text can be undone with Ctrl-Z.
   * @param {string} text
   */
  #type(text) {
    document.execCommand("insertText", false, text);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const { key, shiftKey, ctrlKey, metaKey, altKey, isComposing } = event;
    const letsGo = this.#letsGo;
    this.#letsGo = key === "Escape" || (key === "Shift" && letsGo);
    if (ctrlKey || metaKey || altKey || isComposing || !(key === "Enter" || (key === "Tab" && !letsGo))) return;
    event.preventDefault();
    const { selectionStart: start, selectionEnd: end, value } = this.#area;
    const lineStart = value.slice(0, start).lastIndexOf("\n") + 1;
    if (key === "Enter") {
      const line = value.slice(lineStart, start);
      return this.#type(`\n${/^[ \t]*/.exec(line)?.[0]}${/[{([]$/.test(line) ? INDENT : ""}`);
    }
    if (start === end && !shiftKey) return this.#type(INDENT);
    const lineEnd = `${value}\n`.indexOf("\n", Math.max(start, end - 1));
    const lines = value.slice(lineStart, lineEnd);
    const shifted = shiftKey ? lines.replace(/^( {1,2}|\t)/gm, "") : lines.replace(/^(?=.)/gm, INDENT);
    if (shifted === lines) return;
    this.#area.setSelectionRange(lineStart, lineEnd);
    this.#type(shifted);
    const caret = Math.max(lineStart, start + shifted.length - lines.length);
    this.#area.setSelectionRange(start < end ? lineStart : caret, start < end ? lineStart + shifted.length : caret);
  }
}
