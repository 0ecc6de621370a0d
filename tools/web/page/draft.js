// Code that has not been saved. The browser keeps it through a reload, a logout and a crash.

/** @param {number} account */
const prefixOf = (account) => `draft ${account} `;

/** @param {number} account */
export function forgetDrafts(account) {
  for (const key of Object.keys(localStorage)) if (key.startsWith(prefixOf(account))) localStorage.removeItem(key);
}

export class Draft {
  /** False while the browser has no room for it. Leaving the page then needs a confirmation. */
  isSafe = true;

  /**
   * @param {number} account
   * @param {number} bot
   */
  constructor(account, bot) {
    this.key = prefixOf(account) + bot;
    addEventListener("beforeunload", (event) => this.isSafe || event.preventDefault());
  }

  read() {
    return localStorage.getItem(this.key);
  }

  /** @param {string} text */
  keep(text) {
    try {
      localStorage.setItem(this.key, text);
      this.isSafe = true;
    } catch {
      this.isSafe = false;
    }
  }

  forget() {
    localStorage.removeItem(this.key);
    this.isSafe = true;
  }

  /**
   * Two tabs share one draft, so that neither writes old text over the other's.
   * @param {(text: string) => void} then
   */
  onChangeElsewhere(then) {
    addEventListener("storage", ({ key, newValue }) => key === this.key && newValue !== null && then(newValue));
  }
}
