// Writing a bot's code, and saving it.

import { CodeArea, LANGUAGES } from "./code.js";
import { fill, make, say, sentence } from "./dom.js";
import { action, dialog } from "./forms.js";
import { output, row, titledCard } from "./parts.js";

/**
 * @import { Code } from "./draft.js"
 * @import { Schemas } from "./routes.js"
 * @typedef {Code & {version: number | null}} Original What the text began as. A starter is no version.
 * @typedef {(source: Schemas["Source"]) => Promise<number>} Save It gives the version.
 */

/**
 * The editor has one kind of line end, whatever was uploaded.
 * @param {Code} shown
 * @param {Code} original
 */
const isSame = (shown, original) => shown.language === original.language && shown.text === original.text.replace(/\r\n?/g, "\n");

/**
 * @param {Schemas["Starter"]} starter
 * @returns {Original}
 */
export const fromStarter = ({ source, language }) => ({ version: null, text: source, language });

export class Editor {
  /** Called when another tab may have saved a version. */
  onStale = () => {};
  /** Called when the text may have changed. */
  onChange = () => {};
  #code;
  #language = make("select", { ariaLabel: "Language" });
  #state = make("p", { className: "quiet", role: "status" });
  #notice = make("div", { className: "form trouble", role: "status", hidden: true });
  #errors = Object.assign(output(""), { className: "output trouble", role: "alert", hidden: true });
  #original;
  /** What the editor would open with now, as far as this tab knows. */
  #current;
  /** The version that was current when the changes were begun. */
  #base;
  #draft;
  #isSaving = false;

  /**
   * @param {Original} current
   * @param {import("./draft.js").Draft} draft
   * @param {Schemas["Starter"][]} starters
   * @param {Save | null} save Null while no bot can be changed.
   */
  constructor(current, draft, starters, save) {
    this.#code = new CodeArea(starters);
    this.#original = current;
    this.#current = current;
    this.#base = current.version;
    this.#draft = draft;
    for (const { language, off } of starters) {
      this.#language.append(make("option", { value: language, disabled: off !== null }, LANGUAGES[language].label + (off ? " (off)" : "")));
    }
    const openStarter = (/** @type {string} */ wanted) => {
      const starter = starters.find(({ language }) => language === wanted);
      this.#language.value = this.#code.language;
      if (starter) this.#afterAsking(`Open the starter in ${LANGUAGES[starter.language].label}?`, () => this.#replace(fromStarter(starter)));
    };
    this.#language.onchange = () => openStarter(this.#language.value);
    const restarting = action("Back to the starter", () => openStarter(this.#code.language));
    const saving = action("Save", () => save && this.#save(save), { className: "primary", disabled: !save, title: "Ctrl-S" });
    this.card = titledCard("Code", [this.#language, restarting], this.#notice, this.#code.element, row(saving, this.#state), this.#errors);
    const kept = draft.read();
    if (kept && isSame(kept, current)) draft.forget();
    else if (kept && kept.base !== current.version) draft.setAside(kept);
    this.#showDraft();
    this.#code.onInput = () => this.#keep();
    draft.onChangeElsewhere((isWiped) => {
      if (isWiped || !draft.isSafe) return this.#keep();
      const base = this.#base;
      this.#showDraft();
      if (!draft.read() || base !== this.#base) this.onStale();
    });
    addEventListener("keydown", (event) => {
      if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      saving.click();
    });
  }

  /** @returns {Code} */
  get #shown() {
    return { text: this.#code.text, language: this.#code.language };
  }

  get source() {
    return { source: this.#code.text, language: this.#code.language };
  }

  get isChanged() {
    return !isSame(this.#shown, this.#original);
  }

  /** The version whose text is shown, if it is shown as it was saved. */
  get unchangedVersion() {
    return this.isChanged ? null : this.#original.version;
  }

  /** @param {string} message A compiler's, or a stack trace. */
  markError(message) {
    this.#code.markError(message);
  }

  get currentVersion() {
    return this.#current.version;
  }

  /**
   * Learns that another version has been saved or chosen. It shows that, unless changes would be lost.
   * @param {Original} current
   */
  follow(current) {
    this.#current = current;
    if (this.#isSaving) return;
    if (!this.isChanged || isSame(this.#shown, current)) return this.#replace(current);
    if (this.#base === current.version) this.#original = current;
    this.#showState();
  }

  /** @param {Original} original */
  open(original) {
    this.#afterAsking(`Open version ${original.version}?`, () => this.#replace(original));
  }

  /** @param {Code} code */
  #show(code) {
    if (this.#code.text === "" || !isSame(this.#shown, code)) this.#code.show(code.text, code.language);
    this.#language.value = code.language;
  }

  #showDraft() {
    const kept = this.#draft.read();
    this.#show(kept ?? this.#original);
    this.#base = kept ? kept.base : this.#current.version;
    this.#showState();
  }

  #keep() {
    if (this.isChanged) {
      this.#draft.keep({ ...this.#shown, base: this.#base });
    } else {
      this.#base = this.#current.version;
      this.#draft.forget();
    }
    this.#showState();
  }

  #showState() {
    this.onChange();
    const { version } = this.#original;
    const unsaved = this.#draft.isSafe ? "Not saved. This browser keeps the draft." : "Not saved, and this browser has no room for a draft.";
    const saved = version ? `Saved as version ${version}.` : "This is the starter. Change it, or save it as it is.";
    say(this.#state, this.#isSaving ? "Building…" : this.isChanged ? unsaved : saved);
    const current = this.#current.version;
    const isOvertaken = this.isChanged && !this.#isSaving && this.#base !== current;
    const olderDrafts = this.#draft.readOlder().length;
    this.#notice.hidden = !isOvertaken && olderDrafts === 0;
    fill(this.#notice, [{ isOvertaken, current }], () => (isOvertaken ? this.#offerCurrent() : this.#offerOlderDraft()));
  }

  #offerCurrent() {
    const { version } = this.#current;
    return row(`Version ${version} has been saved or chosen since you began these changes.`, action(`Open version ${version}`, () => this.open(this.#current)));
  }

  #offerOlderDraft() {
    const discard = () => {
      this.#draft.keepOlder(this.#draft.readOlder().slice(0, -1));
      this.#showState();
    };
    const open = () => {
      const code = this.#draft.readOlder().at(-1) ?? this.#shown;
      discard();
      this.#replace(this.#current, code);
    };
    const opening = action("Open the draft", () => this.#afterAsking("Open the older draft?", open));
    return row("This browser also has an older, unsaved draft.", opening, action("Discard it", discard));
  }

  /** @param {Save} save */
  async #save(save) {
    const { text, language } = this.isChanged ? this.#shown : this.#original;
    say(this.#errors, null);
    this.#isSaving = true;
    this.#showState();
    try {
      this.#original = { version: await save({ source: text, language }), text, language };
      this.#current = this.#original;
      this.#base = this.#original.version;
    } catch (error) {
      say(this.#errors, sentence(error));
      if (isSame(this.#shown, { text, language })) this.markError(sentence(error));
    }
    this.#isSaving = false;
    this.#keep();
  }

  /**
   * @param {Original} original
   * @param {Code} code
   */
  #replace(original, code = original) {
    this.#original = original;
    this.#base = this.#current.version;
    this.#show(code);
    say(this.#errors, null);
    this.#keep();
  }

  /**
   * @param {string} question
   * @param {() => void} replace Puts other text in the editor.
   */
  #afterAsking(question, replace) {
    if (!this.isChanged) return replace();
    dialog(question, [make("p", {}, "The editor has changes that are not saved.")], ["Discard them", async () => replace()]);
  }
}
