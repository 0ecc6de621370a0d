// What each world's method may return. QuickJS would only panic at anything else. Each check says what is wrong, if anything.
import { inspect } from "./vivarium-inspect.js";

/** @type {(value: unknown) => boolean} */
const isVector = (value) => ["x", "y"].every((axis) => typeof Object(value)[axis] === "number");

/** @type {Record<string, [(value: unknown) => boolean, string]>} */
const INPUTS = {
  steer: [isVector, "{ x, y }, both numbers"],
  look: [isVector, "{ x, y }, both numbers"],
  act: [(value) => typeof value === "number", "a number"],
  press: [(value) => typeof value === "number", "a number"],
  line: [(value) => typeof value === "string", "a string"],
  paint: [(value) => Array.isArray(Object(value).cells), "{ cells, alive }"],
  command: [(value) => Array.isArray(Object(value).arguments), "{ name, arguments }"],
  custom: [(value) => Array.isArray(value) || ArrayBuffer.isView(value), "a list of bytes"],
};

/** @type {(answer: unknown) => string | undefined} */
function checkInputs(answer) {
  if (!Array.isArray(answer)) return `it returned ${inspect(answer)}, and an answer is a list of inputs, such as []`;
  for (const input of answer) {
    const { tag, val } = Object(input);
    if (!Object.hasOwn(INPUTS, tag)) {
      return `it returned the input ${inspect(input)}, and an input is { tag, val }, with one of the tags ${Object.keys(INPUTS).join(", ")}`;
    }
    const [isRight, wanted] = INPUTS[tag];
    if (!isRight(val)) return `it returned the input ${inspect(input)}, whose val must be ${wanted}`;
  }
}

/** @type {Record<string, (answer: unknown) => string | undefined>} */
export const CHECKS = {
  duelPlayer(answer) {
    const isMove = ["up", "right", "down", "left"].some((move) => move === answer);
    if (!isMove) return `it returned ${inspect(answer)}, and a move is 'up', 'right', 'down' or 'left'`;
  },
  textPlayer(answer) {
    if (typeof answer !== "number") return `it returned ${inspect(answer)}, and a move is 0, 1, 2 or 3`;
  },
  scenePlayer: checkInputs,
  roomPlayer: checkInputs,
};
