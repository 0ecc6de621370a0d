// Trying a bot against a house bot.

import { LONG_PATIENCE_MS } from "./api.js";
import { fill, link, make, sentence } from "./dom.js";
import { action, choice, labelled } from "./forms.js";
import { ask } from "./login.js";
import { card, output, remark, row } from "./parts.js";

const HEADLINES = { win: "Your bot won", loss: "Your bot lost", draw: "A draw" };

/** @import { Schemas } from "./routes.js" */

export class Trials {
  #subject = choice("subject", []);
  #report = make("div", { className: "form", role: "status", hidden: true });
  #button = action("Try against a house bot", () => this.#play(), { className: "primary" });
  #against;
  #editor;

  /**
   * @param {string[]} houseBots
   * @param {import("./editor.js").Editor | null} editor
   */
  constructor(houseBots, editor) {
    this.#editor = editor;
    this.#against = choice("against", houseBots.map((name) => [name, name]));
    const choices = make("div", { className: "form inline" }, labelled("What to try", this.#subject), labelled("Against", this.#against));
    this.card = card("Trial", choices, row(this.#button), this.#report);
  }

  /**
   * The editor's text comes first, unless it is untouched and what plays was built elsewhere.
   * @param {Schemas["Bot"]} bot
   * @param {Schemas["Version"][]} versions
   */
  offer({ id, version }, versions) {
    const subjects = [...(this.#editor ? [["The editor's text", ""]] : []), ...(version ? [[`Version ${version}`, String(id)]] : [])];
    if (!this.#editor?.isChanged && !versions.find(({ number }) => number === version)?.has_source) subjects.reverse();
    fill(this.#subject, subjects, ([label, value]) => new Option(label, value));
    this.#button.disabled = subjects.length === 0;
  }

  async #play() {
    const subject = this.#subject.value ? { bot: Number(this.#subject.value) } : { source: this.#editor?.text };
    this.#report.hidden = false;
    this.#report.replaceChildren(remark("bot" in subject ? "Playing…" : "Building and playing…"));
    try {
      const { game, outcome, result, log } = await ask("POST", "trials", { ...subject, against: this.#against.value }, LONG_PATIENCE_MS);
      const replay = Object.assign(link("Watch the replay", { game }), { target: "_blank" });
      const printed = log ? output(log) : remark("It printed nothing. What it gives to console.log appears here.");
      this.#report.replaceChildren(make("h3", {}, HEADLINES[outcome]), make("p", {}, result), row(replay), printed);
      // Why a bot failed is at the end.
      printed.scrollTop = printed.scrollHeight;
    } catch (error) {
      this.#report.replaceChildren(make("h3", {}, "It could not be tried"), Object.assign(output(sentence(error)), { className: "output trouble" }));
    }
  }
}
