// Keeps what a screen shows up to date.

import { isPassing } from "./api.js";
import { find, say, sentence } from "./dom.js";

const RETRY_MS = 2000;

/** @type {Map<object, string>} */
const troubles = new Map();

/**
 * Loads and shows now, then at each interval while the tab can be seen, and whenever the returned function is called.
 * A load that fails is reported at the top of the screen, and tried again if that could help.
 * @template T
 * @param {() => Promise<T>} load
 * @param {(data: T) => void} show
 * @param {number} [intervalMs]
 */
export function keepFresh(load, show, intervalMs) {
  let [newest, timer] = [0, 0];
  /** @param {number | undefined} pauseMs */
  const later = (pauseMs) => {
    if (pauseMs) timer = setTimeout(() => (document.hidden ? later(RETRY_MS / 4) : refresh()), pauseMs);
  };
  async function refresh() {
    clearTimeout(timer);
    const turn = ++newest;
    const [answer] = await Promise.allSettled([load()]);
    if (turn !== newest) return;
    if (answer.status === "fulfilled") {
      troubles.delete(refresh);
      later(intervalMs);
      show(answer.value);
    } else {
      troubles.set(refresh, sentence(answer.reason) + (isPassing(answer.reason) ? ". Trying again…" : ""));
      if (isPassing(answer.reason)) later(RETRY_MS);
    }
    say(find("#menu-trouble"), [...troubles.values()][0] ?? null);
  }
  void refresh();
  return refresh;
}

/**
 * Waits until a load has worked.
 * @template T
 * @param {() => Promise<T>} load
 * @returns {Promise<T>}
 */
export const once = (load) => new Promise((loaded) => keepFresh(load, loaded));
