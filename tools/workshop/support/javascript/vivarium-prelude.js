// Runs before a bot's own code, and adds what programmers expect from Node.js and from browsers.
import { CHECKS } from "./vivarium-answers.js";
import { structuredClone } from "./vivarium-clone.js";
import { consoleOn } from "./vivarium-console.js";
import host from "./vivarium-host.js";

// A module's top level runs during the build, when there is no host to call.
let playing = false;

/** @type {(text: string) => void} */
function print(text) {
  if (playing) host.log(text.startsWith("\0") ? ` ${text}` : text);
}

// QuickJS's own would count from the build. This one counts from the first move.
const sinceBuild = performance.now.bind(performance);
let firstMoveAt = 0;
const now = () => (playing ? sinceBuild() - firstMoveAt : 0);
Object.assign(globalThis, { console: consoleOn(print), structuredClone, performance: { now, timeOrigin: 0 } });

// Math.random would be seeded once, by the build.
const whileBuilding = Math.random;
Math.random = () => (playing ? host.random(0) / 2 ** 32 : whileBuilding());

/**
 * The host ends the move at such a line.
 * @type {(cause: "trap" | "bad_move", detail: string) => void}
 */
const fail = (cause, detail) => host.log(`\0${cause} ${detail}`);

/**
 * Stands between the host and the bot's one method, so that a failure is told in the bot's own terms.
 * @type {(name: string, player: Record<string, (question: unknown) => unknown>, method: string) => object}
 */
export function watched(name, player, method) {
  if (typeof player?.[method] !== "function") throw new Error(`the exported player has no method ${method}`);
  return {
    /** @type {(question: unknown) => unknown} */
    [method]: (question) => {
      if (!playing) firstMoveAt = sinceBuild();
      playing = true;
      try {
        const answer = player[method](question);
        const problem = CHECKS[name](answer);
        if (problem) fail("bad_move", problem);
        return answer;
      } catch (error) {
        print(error instanceof Error ? `${error}\n${error.stack}` : String(error));
        // The host knows better why memory has run out.
        if (error !== null && !String(error).includes("out of memory")) fail("trap", `it threw ${error}`);
        throw error;
      }
    },
  };
}
