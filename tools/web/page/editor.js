// Writing a bot's JavaScript, and saving it.

import { CodeArea } from "./code.js";
import { fill, make, say, sentence } from "./dom.js";
import { action, dialog } from "./forms.js";
import { card, output, row } from "./parts.js";

/** @typedef {{version: number | null, text: string}} Original What the text began as. The starter is no version. */

/**
 * A text area has one kind of line end, whatever was uploaded.
 * @param {Original} original
 */
const asShown = ({ text }) => text.replace(/\r\n?/g, "\n");

export class Editor {
  /** Called when another tab may have saved a version. */
  onStale = () => {};
  #code = new CodeArea();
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
   * @param {((source: string) => Promise<number>) | null} save Gives the version. Null while no bot can be changed.
   */
  constructor(current, draft, save) {
    this.#original = current;
    this.#current = current;
    this.#base = current.version;
    this.#draft = draft;
    const saving = action("Save", () => save && this.#save(save), { className: "primary", disabled: !save, title: "Ctrl-S" });
    this.card = card("Code", this.#notice, this.#code.element, row(saving, this.#state), this.#errors);
    const kept = draft.read();
    if (kept?.text === asShown(current)) draft.forget();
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

  get text() {
    return this.#code.text;
  }

  get isChanged() {
    return this.text !== asShown(this.#original);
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
    if (!this.isChanged || this.text === asShown(current)) return this.#replace(current, current.text);
    if (this.#base === current.version) this.#original = current;
    this.#showState();
  }

  /** @param {Original} original */
  open(original) {
    this.#afterAsking(`Open version ${original.version}?`, () => this.#replace(original, original.text));
  }

  #showDraft() {
    const kept = this.#draft.read();
    this.#code.text = kept?.text ?? this.#original.text;
    this.#base = kept ? kept.base : this.#current.version;
    this.#showState();
  }

  #keep() {
    if (this.isChanged) {
      this.#draft.keep({ text: this.text, base: this.#base });
    } else {
      this.#base = this.#current.version;
      this.#draft.forget();
    }
    this.#showState();
  }

  #showState() {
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
      const text = this.#draft.readOlder().at(-1) ?? this.text;
      discard();
      this.#replace(this.#current, text);
    };
    const opening = action("Open the draft", () => this.#afterAsking("Open the older draft?", open));
    return row("This browser also has an older, unsaved draft.", opening, action("Discard it", discard));
  }

  /** @param {(source: string) => Promise<number>} save */
  async #save(save) {
    const text = this.isChanged ? this.text : this.#original.text;
    say(this.#errors, null);
    this.#isSaving = true;
    this.#showState();
    try {
      this.#original = { version: await save(text), text };
      this.#current = this.#original;
      this.#base = this.#original.version;
    } catch (error) {
      say(this.#errors, sentence(error));
      this.#errors.scrollIntoView({ block: "nearest" });
    }
    this.#isSaving = false;
    this.#keep();
  }

  /**
   * @param {Original} original
   * @param {string} text
   */
  #replace(original, text) {
    this.#original = original;
    this.#base = this.#current.version;
    this.#code.text = text;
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
