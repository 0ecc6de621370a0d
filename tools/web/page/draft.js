// Code that has not been saved. The browser keeps it through a reload, a logout and a crash.

/** @param {number} account */
const prefixOf = (account) => `draft ${account} `;

/** @param {number} account */
export function forgetDrafts(account) {
  for (const key of Object.keys(localStorage)) if (key.startsWith(prefixOf(account))) localStorage.removeItem(key);
}

/**
 * @typedef {import("./routes.js").Schemas["Language"]} Language
 * @typedef {{text: string, language: Language}} Code
 * @typedef {Code & {base: number | null}} Kept `base` is the version that was current when it was begun.
 */

/** A draft that was kept with no language has this one. */
const USUAL_LANGUAGE = "javascript";

export class Draft {
  /** False while the browser has no room for it. Leaving the page then needs a confirmation. */
  isSafe = true;
  #textKey;
  #baseKey;
  #languageKey;
  /** Drafts that a later version has overtaken, as a JSON list. They are kept until their author decides. */
  #olderKey;

  /**
   * @param {number} account
   * @param {number} bot
   */
  constructor(account, bot) {
    this.#textKey = prefixOf(account) + bot;
    this.#baseKey = `${this.#textKey} base`;
    this.#languageKey = `${this.#textKey} language`;
    this.#olderKey = `${this.#textKey} older`;
    addEventListener("beforeunload", (event) => this.isSafe || event.preventDefault());
  }

  /** @returns {Kept | null} */
  read() {
    const text = localStorage.getItem(this.#textKey);
    const language = /** @type {Language} */ (localStorage.getItem(this.#languageKey) ?? USUAL_LANGUAGE);
    return text === null ? null : { text, language, base: Number(localStorage.getItem(this.#baseKey)) || null };
  }

  /** @param {Kept} kept */
  keep({ text, language, base }) {
    try {
      localStorage.setItem(this.#languageKey, language);
      localStorage.setItem(this.#baseKey, String(base));
      localStorage.setItem(this.#textKey, text);
      this.isSafe = true;
    } catch {
      this.isSafe = false;
    }
  }

  forget() {
    localStorage.removeItem(this.#textKey);
    localStorage.removeItem(this.#baseKey);
    localStorage.removeItem(this.#languageKey);
    this.isSafe = true;
  }

  /** @returns {Code[]} Newest last. */
  readOlder() {
    /** @type {(Code | string)[]} */
    const drafts = JSON.parse(localStorage.getItem(this.#olderKey) ?? "[]");
    return drafts.map((draft) => (typeof draft === "string" ? { text: draft, language: USUAL_LANGUAGE } : draft));
  }

  /** @param {Code[]} texts */
  keepOlder(texts) {
    if (texts.length > 0) localStorage.setItem(this.#olderKey, JSON.stringify(texts));
    else localStorage.removeItem(this.#olderKey);
  }

  /**
   * Makes it one of the older drafts. If the browser has no room for that, it stays as it is.
   * @param {Kept} kept
   */
  setAside(kept) {
    this.forget();
    try {
      this.keepOlder([...this.readOlder(), kept]);
    } catch {
      this.keep(kept);
    }
  }

  /**
   * Two tabs share one draft, so that neither writes old text over the other's.
   * @param {(isWiped: boolean) => void} then `isWiped` if all that the browser kept for this site has been cleared.
   */
  onChangeElsewhere(then) {
    const keys = [this.#textKey, this.#baseKey, this.#languageKey, this.#olderKey];
    addEventListener("storage", ({ key }) => (key === null || keys.includes(key)) && then(key === null));
  }
}
