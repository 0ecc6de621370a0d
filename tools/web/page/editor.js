// Writing a bot's JavaScript, and saving it.

import { CodeArea } from "./code.js";
import { make, say, sentence } from "./dom.js";
import { action, dialog } from "./forms.js";
import { card, output, row } from "./parts.js";

/** @typedef {{version: number | null, text: string}} Original What the text began as. The starter is no version. */

export class Editor {
  #code = new CodeArea();
  #state = make("p", { className: "quiet", role: "status" });
  #errors = Object.assign(output(""), { className: "output trouble", role: "alert", hidden: true });
  #original;
  #draft;

  /**
   * @param {Original} original
   * @param {import("./draft.js").Draft} draft
   * @param {((source: string) => Promise<number>) | null} save Gives the new version. Null while no bot can be changed.
   */
  constructor(original, draft, save) {
    this.#original = original;
    this.#draft = draft;
    const saving = action("Save", () => save && this.#save(save), { className: "primary", disabled: !save, title: "Ctrl-S" });
    this.card = card("Code", this.#code.element, row(saving, this.#state), this.#errors);
    this.#code.text = draft.read() ?? original.text;
    this.#code.onInput = () => this.#keep();
    draft.onChangeElsewhere((text) => {
      this.#code.text = text;
      this.#showState();
    });
    addEventListener("keydown", (event) => {
      if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      saving.click();
    });
    this.#showState();
  }

  get text() {
    return this.#code.text;
  }

  /** A text area has one kind of line end, whatever was uploaded. */
  get isChanged() {
    return this.text !== this.#original.text.replace(/\r\n?/g, "\n");
  }

  #keep() {
    if (this.isChanged) this.#draft.keep(this.text);
    else this.#draft.forget();
    this.#showState();
  }

  #showState() {
    const { version } = this.#original;
    const unsaved = this.#draft.isSafe ? "Not saved. This browser keeps the draft." : "Not saved, and this browser has no room for a draft.";
    say(this.#state, this.isChanged ? unsaved : version ? `Saved as version ${version}.` : "This is the starter. Change it, or save it as it is.");
  }

  /** @param {(source: string) => Promise<number>} save */
  async #save(save) {
    const { text } = this;
    say(this.#errors, null);
    say(this.#state, "Building…");
    try {
      this.#original = { version: await save(text), text };
    } catch (error) {
      say(this.#errors, sentence(error));
      this.#errors.scrollIntoView({ block: "nearest" });
    }
    this.#keep();
  }

  /** @param {Original} original */
  open(original) {
    const replace = async () => {
      this.#original = original;
      this.#code.text = original.text;
      say(this.#errors, null);
      this.#keep();
    };
    if (!this.isChanged) return replace();
    dialog(`Open version ${original.version}?`, [make("p", {}, "The editor has changes that are not saved.")], ["Discard them", replace]);
  }
}
