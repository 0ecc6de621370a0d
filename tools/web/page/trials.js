// Trying a bot against a house bot. The report always names what was tried.

import { LONG_PATIENCE_MS } from "./api.js";
import { LANGUAGES } from "./code.js";
import { address, make, say, sentence } from "./dom.js";
import { action, choice } from "./forms.js";
import { ask } from "./login.js";
import { output, remark, row, tag, titledCard } from "./parts.js";
import { pictureOf } from "./reference.js";
import { TrialReplay } from "./trial-replay.js";

const HEADLINES = { win: "Your bot won", loss: "Your bot lost", draw: "A draw" };
const SLOW_PYTHON = " Python takes up to a minute to build.";

/**
 * @import { Schemas } from "./routes.js"
 * @typedef {{source: string, language: Schemas["Language"]}} Text
 */

export class Trials {
  #report = make("div", { className: "trial-report", role: "status" });
  #changed = Object.assign(tag("the code has changed since", "bad"), { hidden: true });
  #errors = Object.assign(output(""), { className: "output trouble trial-errors", hidden: true });
  #replay = new TrialReplay();
  #picture;
  #against;
  #bot;
  #editor;
  #isBusy = false;
  /** The editor's text that the report is about, if it is about one. @type {Text | null} */
  #tried = null;

  /**
   * @param {Schemas["Ladder"]} ladder
   * @param {Schemas["Bot"]} bot
   * @param {import("./editor.js").Editor | null} editor
   */
  constructor(ladder, bot, editor) {
    this.#bot = bot;
    this.#editor = editor;
    this.#against = Object.assign(choice("against", ladder.house_bots.map(({ name }) => [`against ${name}`, name])), { ariaLabel: "Against" });
    this.#picture = pictureOf(ladder, "");
    const button = editor && action("Try this code", () => this.#tryText(editor), { className: "primary", title: "Ctrl-Enter" });
    const board = make("div", { className: "trial-board" }, this.#picture, this.#replay.canvas);
    this.card = titledCard("Trial", [button, this.#against], this.#report, this.#errors, board, ...this.#replay.controls, this.#replay.log);
    this.#report.append(remark(editor ? "Try the code beside this, and step through its game here." : "Try one of the versions below, and step through its game here."));
    this.#showReplay(false);
    if (editor) editor.onChange = () => this.#noteChanges();
    addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && button?.click());
  }

  /** @param {number} version */
  tryVersion(version) {
    this.card.scrollIntoView({ block: "nearest" });
    return this.#play(`version ${version}`, { bot: this.#bot.id, version }, null);
  }

  /** @param {import("./editor.js").Editor} editor */
  #tryText(editor) {
    const text = editor.source;
    const version = editor.unchangedVersion;
    if (version !== null) return this.#play(`the code in the editor, which is version ${version}`, { bot: this.#bot.id, version }, text);
    return this.#play(`the ${LANGUAGES[text.language].label} in the editor`, { ...text, game: this.#bot.game }, text);
  }

  /** @param {boolean} isShown */
  #showReplay(isShown) {
    for (const part of [this.#replay.canvas, this.#replay.log, ...this.#replay.controls]) part.hidden = !isShown;
    this.#picture.hidden = isShown;
  }

  get #isTextAsTried() {
    const now = this.#editor?.source;
    return now?.source === this.#tried?.source && now?.language === this.#tried?.language;
  }

  #noteChanges() {
    this.#changed.hidden = this.#tried === null || this.#isTextAsTried;
  }

  /**
   * @param {string} subject What is tried, in words.
   * @param {{bot: number, version: number} | Text & {game: string}} code
   * @param {Text | null} text
   */
  async #play(subject, code, text) {
    if (this.#isBusy) throw new Error("a trial is under way: wait for it");
    const against = this.#against.value;
    this.#isBusy = true;
    this.#tried = text;
    this.#noteChanges();
    say(this.#errors, null);
    this.#showReplay(false);
    const about = (/** @type {string} */ words) => make("p", { className: "quiet" }, words, this.#changed);
    this.#report.replaceChildren(about(`Trying ${subject}…${"source" in code && code.language === "python" ? SLOW_PYTHON : ""}`));
    let blame = "";
    try {
      const trial = await ask("POST", "trials", { ...code, against }, LONG_PATIENCE_MS);
      const whole = make("a", { href: address({ game: trial.game }), target: "_blank" }, "Open the replay");
      const headline = Object.assign(row(make("h3", {}, HEADLINES[trial.outcome]), whole), { className: "heading" });
      this.#report.replaceChildren(headline, make("p", {}, trial.result), about(`Tried ${subject}, against ${against}.`));
      this.#showReplay(true);
      // A failure is told in the lines of the last move.
      const lastLines = trial.moves.at(-1)?.lines ?? 0;
      if (trial.outcome !== "win" && lastLines > 0) blame = trial.log.trimEnd().split("\n").slice(-lastLines).join("\n");
      await this.#replay.show(trial);
    } catch (error) {
      blame = sentence(error);
      this.#report.replaceChildren(make("h3", {}, "It could not be tried"), about(`That was ${subject}.`));
      say(this.#errors, blame);
    }
    this.#isBusy = false;
    if (text && this.#isTextAsTried) this.#editor?.markError(blame);
  }
}
