// Runs before a bot's own code. QuickJS has no console, and its Math.random would be seeded once, by the build.
import host from "vivarium:bot/host@1.0.0";

// A module's top level runs during the build, when there is no host to call.
let playing = false;

/** @type {(value: unknown) => string} */
function show(value) {
  if (typeof value !== "object" || value instanceof Error) return String(value);
  try {
    return JSON.stringify(value, (_, inner) => (typeof inner === "bigint" ? Number(inner) : inner));
  } catch {
    return String(value);
  }
}

/** @type {(...values: unknown[]) => void} */
function log(...values) {
  if (playing) host.log(values.map(show).join(" "));
}

Object.assign(globalThis, { console: { log, debug: log, info: log, warn: log, error: log } });

const whileBuilding = Math.random;
// The engine gives a u32 its sign.
Math.random = () => (playing ? (host.random(0) >>> 0) / 2 ** 32 : whileBuilding());

/**
 * Stands between the host and the bot's one method, so that what the method throws reaches the log.
 * @type {(player: Record<string, (question: unknown) => unknown>, method: string) => object}
 */
export function watched(player, method) {
  if (typeof player?.[method] !== "function") throw new Error(`the exported player has no method ${method}`);
  return {
    /** @type {(question: unknown) => unknown} */
    [method]: (question) => {
      playing = true;
      try {
        return player[method](question);
      } catch (error) {
        log(error, error instanceof Error ? `\n${error.stack}` : "");
        throw error;
      }
    },
  };
}
