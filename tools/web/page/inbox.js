// Chat and other notes, for a screen that has no connection to a room.

import { hasStatus, isPassing } from "./api.js";
import { ask, token } from "./login.js";

const RETRY_MS = 3000;
/** A browser has six connections to a server, so a hidden tab only looks in now and then. That keeps it online. */
const [GLANCE_MS, HIDDEN_PAUSE_MS] = [1000, 8000];
/** The server holds a request for 15 seconds. */
const PATIENCE_MS = 30_000;

/** @param {number} milliseconds Less, if the tab is shown or hidden meanwhile. */
function pause(milliseconds) {
  return new Promise((over) => {
    const signal = AbortSignal.timeout(milliseconds);
    signal.onabort = over;
    document.addEventListener("visibilitychange", over, { signal });
  });
}

export class Inbox {
  #isListening = false;
  /** @type {number | null} */
  #after = null;

  /**
   * @param {(note: import("./routes.js").Schemas["Note"], isNew: boolean) => unknown} onNote
   * @param {(why: unknown) => void} onExpelled Called when the user has been kicked or banned.
   */
  constructor(onNote, onExpelled) {
    this.onNote = onNote;
    this.onExpelled = onExpelled;
  }

  /** It goes on for as long as there is a login. */
  async listen() {
    if (this.#isListening) return;
    this.#isListening = true;
    while (token()) {
      try {
        const isNew = this.#after !== null;
        const { notes, last } = await ask("GET", isNew ? `inbox?after=${this.#after}` : "inbox", undefined, document.hidden ? GLANCE_MS : PATIENCE_MS);
        this.#after = last;
        for (const note of notes) this.onNote(note, isNew);
      } catch (error) {
        if (hasStatus(error, 403)) this.onExpelled(error);
        if (!isPassing(error)) break;
        if (!document.hidden) await pause(RETRY_MS);
      }
      if (document.hidden) await pause(HIDDEN_PAUSE_MS);
    }
    this.#isListening = false;
  }
}
