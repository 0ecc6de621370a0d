// An area for code, with CodeMirror: colours, brackets, completion, and a mark on an error's line.

import * as cm from "./codemirror.js";
import { completeApi } from "./completion.js";
import { make } from "./dom.js";

/** @import { Schemas } from "./routes.js" */

export const LANGUAGES = {
  javascript: { label: "JavaScript", support: cm.javascript, indent: "  " },
  python: { label: "Python", support: cm.python, indent: "    " },
  java: { label: "Java", support: cm.java, indent: "    " },
};

const { tags } = cm;
const COLOURS = cm.HighlightStyle.define([
  { tag: tags.comment, color: "#8793aa", fontStyle: "italic" },
  { tag: [tags.keyword, tags.self], color: "#d59bf0" },
  { tag: [tags.string, tags.regexp], color: "#8fdcae" },
  { tag: [tags.number, tags.bool, tags.null], color: "#f2b866" },
  { tag: [tags.typeName, tags.className], color: "#f0dc82" },
  { tag: [tags.function(tags.variableName), tags.function(tags.propertyName), tags.definition(tags.propertyName)], color: "#7cc4f0" },
]);
const THEME = cm.EditorView.theme({
  "&": { height: "100%", fontSize: "13px" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "ui-monospace, monospace", lineHeight: "20px" },
  ".cm-gutters": { border: "none", background: "var(--void)", color: "#7b879d" },
  ".cm-activeLine": { background: "#ffffff0a" },
  ".cm-line.cm-error": { background: "#e69f0038", boxShadow: "inset 3px 0 var(--warning)" },
  "&.cm-focused > .cm-scroller > .cm-selectionLayer .cm-selectionBackground, .cm-selectionBackground": { background: "#2b4a68" },
  ".cm-tooltip": { border: "1px solid var(--line)", borderRadius: "6px", background: "var(--raised)" },
  ".cm-tooltip.cm-completionInfo": { maxWidth: "280px", padding: "6px 10px", whiteSpace: "normal" },
  ".cm-completionDetail": { color: "var(--quiet)" },
  // Anything smaller makes a phone zoom in on it.
  "@media (pointer: coarse)": { "&": { fontSize: "16px" } },
}, { dark: true });

/** Its value is where the error's line begins. @type {ReturnType<typeof cm.StateEffect.define<number | null>>} */
const markError = cm.StateEffect.define();
const errorMark = cm.StateField.define({
  create: () => cm.Decoration.none,
  update(marks, { docChanged, effects }) {
    const start = effects.find((effect) => effect.is(markError))?.value;
    if (start === null || docChanged) return cm.Decoration.none;
    return start === undefined ? marks : cm.Decoration.set(cm.Decoration.line({ class: "cm-error" }).range(start));
  },
  provide: (field) => cm.EditorView.decorations.from(field),
});

/**
 * For a moment after Escape, Tab moves the focus as it does elsewhere.
 * @param {InstanceType<typeof cm.EditorView>} view
 */
function letTabLeave(view) {
  view.setTabFocusMode(2000);
  return false;
}

export class CodeArea {
  onInput = () => {};
  element = make("div", { className: "code" });
  /** @type {Schemas["Language"]} */
  language = "javascript";
  #view;
  #starters;

  /** @param {Schemas["Starter"][]} starters They have the names to complete. */
  constructor(starters) {
    this.#starters = starters;
    // In a shadow root, CodeMirror's styles need no `style` element, which the page's policy forbids.
    const root = this.element.attachShadow({ mode: "open" });
    this.#view = new cm.EditorView({ parent: root, root });
  }

  get text() {
    return this.#view.state.doc.toString();
  }

  /**
   * Shows another text. That cannot be undone, and does not count as input.
   * @param {string} text
   * @param {Schemas["Language"]} language
   */
  show(text, language) {
    this.language = language;
    const { label, support, indent } = LANGUAGES[language];
    const names = this.#starters.find((starter) => starter.language === language)?.names ?? [];
    const completion = [{ autocomplete: names.length > 0 ? completeApi(names) : cm.completeAnyWord }];
    const extensions = [
      [cm.lineNumbers(), cm.history(), cm.drawSelection(), cm.highlightActiveLine(), cm.EditorView.lineWrapping],
      [THEME, cm.syntaxHighlighting(COLOURS), errorMark],
      [support(), cm.indentUnit.of(indent), cm.indentOnInput(), cm.bracketMatching(), cm.closeBrackets()],
      [cm.autocompletion({ icons: false }), cm.EditorState.languageData.of(() => completion)],
      // Ctrl-Enter is left for the page.
      cm.keymap.of([{ key: "Mod-Enter", run: () => true }, { key: "Escape", run: letTabLeave }, { key: "Tab", run: cm.acceptCompletion }, cm.indentWithTab]),
      cm.keymap.of([...cm.closeBracketsKeymap, ...cm.defaultKeymap, ...cm.historyKeymap]),
      cm.EditorView.contentAttributes.of({ "aria-label": `${label} code` }),
      cm.EditorView.updateListener.of((update) => update.docChanged && this.onInput()),
    ];
    this.#view.setState(cm.EditorState.create({ doc: text, extensions }));
  }

  /**
   * Marks the line of this file that a compiler's message or a stack trace points to, until the text changes.
   * @param {string} message
   */
  markError(message) {
    const ownLines = message.split("\n").filter((line) => !line.includes("at java."));
    const places = [...ownLines.join("\n").matchAll(/(?:\bbot\.js:|\bbot\.py", line |\.java:)(\d+)/g)];
    // Python names the innermost call last.
    const number = Number(places.at(this.language === "python" ? -1 : 0)?.[1]);
    const { doc } = this.#view.state;
    const start = number >= 1 ? doc.line(Math.min(number, doc.lines)).from : null;
    const scrolling = start === null ? [] : [cm.EditorView.scrollIntoView(start, { y: "nearest", yMargin: 60 })];
    this.#view.dispatch({ effects: [markError.of(start), ...scrolling] });
  }
}
