// QuickJS has no console.
import { format, inspect } from "./vivarium-inspect.js";

/** @type {(data: object, only?: string[]) => string} */
function table(data, only) {
  const rows = data instanceof Map || data instanceof Set ? [...data.entries()] : Object.entries(data);
  /** @type {(row: unknown) => [string, unknown][]} */
  const cellsOf = (row) => (typeof row === "object" && row !== null ? Object.entries(row) : [["Values", row]]);
  const cells = rows.map(([, row]) => new Map(cellsOf(row)));
  const columns = only ?? [...new Set(cells.flatMap((row) => [...row.keys()]))];
  const body = cells.map((row, at) => [String(rows[at][0]), ...columns.map((key) => (row.has(key) ? inspect(row.get(key)) : ""))]);
  const lines = [["(index)", ...columns], ...body];
  const widths = lines[0].map((_, column) => Math.max(...lines.map((line) => line[column].length)));
  const [head, ...rest] = lines.map((line) => `│ ${line.map((cell, column) => cell.padEnd(widths[column])).join(" │ ")} │`);
  /** @type {(marks: string) => string} */
  const rule = ([left, middle, right]) => left + widths.map((width) => "─".repeat(width + 2)).join(middle) + right;
  return [rule("┌┬┐"), head, rule("├┼┤"), ...rest, rule("└┴┘")].join("\n");
}

/** @type {(print: (text: string) => void) => object} */
export function consoleOn(print) {
  let indent = "";
  /** @type {Map<string, number>} */
  const counts = new Map();
  /** @type {Map<string, number>} */
  const timers = new Map();
  /** @type {(...values: unknown[]) => void} */
  const log = (...values) => print(indent ? format(values).replace(/^/gm, indent) : format(values));
  /** @type {(...values: unknown[]) => void} */
  const group = (...values) => {
    if (values.length > 0) log(...values);
    indent += "  ";
  };
  /** @type {(label?: string, ...values: unknown[]) => void} */
  const timeLog = (label = "default", ...values) => {
    const began = timers.get(label);
    if (began === undefined) log("Warning: there is no timer '%s'", label);
    else log("%s: %sms", label, (performance.now() - began).toFixed(3), ...values);
  };
  return {
    ...{ log, debug: log, info: log, warn: log, error: log, dirxml: log, group, groupCollapsed: group, timeLog },
    groupEnd: () => void (indent = indent.slice(2)),
    clear: () => {},
    /** @type {(value: unknown) => void} */
    dir: (value) => log(inspect(value)),
    /** @type {(data: unknown, only?: string[]) => void} */
    table: (data, only) => log(typeof data === "object" && data !== null ? table(data, only) : data),
    /** @type {(...values: unknown[]) => void} */
    trace: (...values) => log(`Trace: ${format(values)}\n${new Error().stack}`),
    /** @type {(holds: unknown, ...values: unknown[]) => void} */
    assert(holds, ...values) {
      if (!holds) log(values.length > 0 ? `Assertion failed: ${format(values)}` : "Assertion failed");
    },
    count(label = "default") {
      counts.set(label, (counts.get(label) ?? 0) + 1);
      log("%s: %d", label, counts.get(label));
    },
    countReset: (label = "default") => void counts.delete(label),
    time: (label = "default") => void timers.set(label, performance.now()),
    timeEnd(label = "default") {
      timeLog(label);
      timers.delete(label);
    },
  };
}
