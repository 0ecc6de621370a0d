// A game's panel: a dialogue, a bag or a shop. Its elements are changed in place and not made afresh, so that the focus,
// the scrolling and a click that is half made all outlast a change of its contents.

import { find, make, say } from "./dom.js";
import { isTaken } from "./gestures.js";

/**
 * @typedef {{label: string, command: string | null}} Button
 * @typedef {{picture: number, source: [number, number, number, number]}} Icon A part of a picture: left, top, width and height.
 * @typedef {{icon: Icon | null, label: string, number: string | null, buttons: Button[]}} Row
 * @typedef {{title: string, text: string, rows: Row[], buttons: Button[]}} Panel
 */

/** The keys 1 to 9 press the first buttons. */
const NUMBERED_BUTTONS = 9;
/** The share of what is in view that Page Up and Page Down scroll by. */
const PAGE_SHARE = 0.85;

/**
 * When this changes, the panel is another one, and is read from its top. Over rows, the text is often a changing total.
 * @param {Panel} panel
 */
const subjectOf = ({ title, text, rows }) => JSON.stringify([title, rows.length === 0 && text.split("\n", 1)]);

const makeRow = () => make("li", {}, make("canvas", { ariaHidden: "true" }), make("bdi"), make("b"), make("div", { className: "row" }));

export class PanelView {
  #element = find("#panel");
  #scroller = find("#panel-contents");
  #list = find("#panel ul");
  #fold = find("#panel header button");
  /** The elements of the rows, by their labels. @type {Map<string, HTMLElement[]>} */
  #rows = new Map();
  #shownJson = "";
  #subject = "";
  #pictureOf;

  /**
   * @param {(number: number) => CanvasImageSource} pictureOf
   * @param {(command: string) => void} send
   */
  constructor(pictureOf, send) {
    this.#pictureOf = pictureOf;
    this.#fold.onclick = () => this.#setFolded(!this.#isFolded);
    this.#element.addEventListener("click", ({ target }) => {
      const command = target instanceof Element && target.closest("button")?.dataset.command;
      if (command) send(command);
    });
    addEventListener("keydown", (event) => this.#onKey(event));
  }

  get #isFolded() {
    return this.#fold.ariaExpanded === "false";
  }

  /** @param {boolean} isFolded */
  #setFolded(isFolded) {
    this.#fold.ariaExpanded = String(!isFolded);
    this.#fold.textContent = isFolded ? "+" : "−";
    this.#element.classList.toggle("folded", isFolded);
  }

  /** The game's buttons, in order. */
  #buttons() {
    return [...this.#element.querySelectorAll("button")].filter((button) => button !== this.#fold);
  }

  /**
   * The arrows go on steering, and Enter opens the chat unless Tab has moved the focus to a button.
   * @param {KeyboardEvent} event
   */
  #onKey(event) {
    if (this.#element.hidden || isTaken(event) || event.defaultPrevented) return;
    if (event.key === "Escape") this.#focused()?.blur();
    if (this.#isFolded) return;
    const digit = /^(?:Digit|Numpad)([1-9])$/.exec(event.code)?.[1];
    // Without Num Lock, the number pad's keys are arrows.
    const isNumber = digit && (event.code.startsWith("Digit") || event.key === digit);
    if (isNumber) {
      if (!event.repeat) this.#buttons()[Number(digit) - 1]?.click();
    } else if (event.key === "PageUp" || event.key === "PageDown") {
      this.#scroller.scrollTop += (event.key === "PageUp" ? -PAGE_SHARE : PAGE_SHARE) * this.#scroller.clientHeight;
    } else {
      return;
    }
    event.preventDefault();
  }

  #focused() {
    const { activeElement } = document;
    return activeElement instanceof HTMLElement && this.#element.contains(activeElement) ? activeElement : null;
  }

  /** @param {Panel | null} panel */
  show(panel) {
    const json = JSON.stringify(panel);
    if (json === this.#shownJson) return;
    this.#shownJson = json;
    const focused = this.#focused();
    this.#element.hidden = !panel;
    if (!panel) {
      this.#subject = "";
      focused?.blur();
      return;
    }
    const focusedCommand = focused?.dataset.command;
    find("#panel h2").textContent = panel.title;
    say(find("#panel p"), panel.text);
    this.#showRows(panel.rows);
    this.#showButtons(find("#panel footer"), panel.buttons);
    this.#numberButtons();
    if (subjectOf(panel) !== this.#subject) {
      this.#subject = subjectOf(panel);
      this.#setFolded(false);
      this.#scroller.scrollTop = 0;
    }
    if (focused && focused !== document.activeElement) {
      // The focus never moves to another row's button, which the next Enter would press by mistake.
      const twin = focusedCommand ? this.#buttons().find((button) => button.dataset.command === focusedCommand) : undefined;
      (focused.isConnected ? focused : (twin ?? this.#scroller)).focus({ preventScroll: true });
    }
  }

  /** @param {Row[]} rows */
  #showRows(rows) {
    const spare = this.#rows;
    this.#rows = new Map();
    const elements = rows.map((row) => {
      const element = spare.get(row.label)?.shift() ?? makeRow();
      this.#rows.set(row.label, [...(this.#rows.get(row.label) ?? []), element]);
      this.#showRow(element, row);
      return element;
    });
    for (const element of [...spare.values()].flat()) element.remove();
    let next = this.#list.firstElementChild;
    for (const element of elements) {
      if (element === next) next = element.nextElementSibling;
      else this.#list.insertBefore(element, next);
    }
    this.#list.classList.toggle("with-icons", rows.some((row) => row.icon));
  }

  /**
   * @param {HTMLElement} element
   * @param {Row} row
   */
  #showRow(element, row) {
    const [canvas, label, number, buttons] = /** @type {[HTMLCanvasElement, ...HTMLElement[]]} */ ([...element.children]);
    const picture = row.icon && this.#pictureOf(row.icon.picture);
    const source = row.icon?.source ?? [0, 0, 1, 1];
    // Setting its size clears it.
    canvas.width = source[2];
    canvas.height = source[3];
    if (picture) canvas.getContext("2d")?.drawImage(picture, ...source, 0, 0, source[2], source[3]);
    if (label.textContent !== row.label) label.textContent = row.label;
    say(number, row.number);
    this.#showButtons(buttons, row.buttons);
  }

  /**
   * @param {HTMLElement} parent
   * @param {Button[]} buttons
   */
  #showButtons(parent, buttons) {
    while (parent.children.length > buttons.length) parent.lastElementChild?.remove();
    while (parent.children.length < buttons.length) parent.append(make("button", { type: "button" }, make("bdi"), make("kbd", { ariaHidden: "true" })));
    for (const [index, element] of parent.querySelectorAll("button").entries()) {
      const { label, command } = buttons[index];
      if (element.children[0].textContent !== label) element.children[0].textContent = label;
      element.dataset.command = command ?? "";
      // A button that was `disabled` would lose the focus.
      element.ariaDisabled = String(!command);
    }
  }

  #numberButtons() {
    const buttons = this.#buttons();
    // In a replay no button has a command.
    const hasKeys = buttons.some((button) => button.dataset.command);
    for (const [index, button] of buttons.entries()) {
      const key = hasKeys && index < NUMBERED_BUTTONS ? String(index + 1) : null;
      button.children[1].textContent = key;
      button.ariaKeyShortcuts = key;
    }
  }
}
