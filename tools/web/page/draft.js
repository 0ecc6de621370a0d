// Code that has not been saved. The browser keeps it through a reload, a logout and a crash.

/** @param {number} account */
const prefixOf = (account) => `draft ${account} `;

/** @param {number} account */
export function forgetDrafts(account) {
  for (const key of Object.keys(localStorage)) if (key.startsWith(prefixOf(account))) localStorage.removeItem(key);
}

/** @typedef {{text: string, base: number | null}} Kept `base` is the version that was current when it was begun. */

export class Draft {
  /** False while the browser has no room for it. Leaving the page then needs a confirmation. */
  isSafe = true;
  #textKey;
  #baseKey;
  /** Drafts that a later version has overtaken, as a JSON list. They are kept until their author decides. */
  #olderKey;

  /**
   * @param {number} account
   * @param {number} bot
   */
  constructor(account, bot) {
    this.#textKey = prefixOf(account) + bot;
    this.#baseKey = `${this.#textKey} base`;
    this.#olderKey = `${this.#textKey} older`;
    addEventListener("beforeunload", (event) => this.isSafe || event.preventDefault());
  }

  /** @returns {Kept | null} */
  read() {
    const text = localStorage.getItem(this.#textKey);
    return text === null ? null : { text, base: Number(localStorage.getItem(this.#baseKey)) || null };
  }

  /** @param {Kept} kept */
  keep({ text, base }) {
    try {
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
    this.isSafe = true;
  }

  /** @returns {string[]} Newest last. */
  readOlder() {
    return JSON.parse(localStorage.getItem(this.#olderKey) ?? "[]");
  }

  /** @param {string[]} texts */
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
      this.keepOlder([...this.readOlder(), kept.text]);
    } catch {
      this.keep(kept);
    }
  }

  /**
   * Two tabs share one draft, so that neither writes old text over the other's.
   * @param {(isWiped: boolean) => void} then `isWiped` if all that the browser kept for this site has been cleared.
   */
  onChangeElsewhere(then) {
    const keys = [this.#textKey, this.#baseKey, this.#olderKey];
    addEventListener("storage", ({ key }) => (key === null || keys.includes(key)) && then(key === null));
  }
}
