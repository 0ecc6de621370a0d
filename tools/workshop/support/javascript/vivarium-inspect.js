// Values as text, as Node.js prints them, but always on one line.

const MAX_DEPTH = 2;
const MAX_ITEMS = 100;

/** @type {(text: string) => string} */
function quoted(text) {
  const quote = ["'", '"', "`"].find((mark) => !text.includes(mark)) ?? "'";
  const escaped = JSON.stringify(text).slice(1, -1).replaceAll('\\"', '"');
  return quote + escaped.replaceAll(quote, `\\${quote}`) + quote;
}

/** @type {(open: string, parts: string[], close: string) => string} */
const enclosed = (open, parts, close) => (parts.length > 0 ? `${open} ${parts.join(", ")} ${close}` : open + close);

/** @type {(items: ArrayLike<unknown>, show: (item: unknown) => string) => string[]} */
function firstItems(items, show) {
  const shown = Array.from({ length: Math.min(items.length, MAX_ITEMS) }, (_, index) => show(items[index]));
  const more = items.length - shown.length;
  return more > 0 ? [...shown, `... ${more} more item${more > 1 ? "s" : ""}`] : shown;
}

/** @type {(value: object, outer: object[]) => string} */
function inspectObject(value, outer) {
  const name = value.constructor?.name ?? "Object";
  if (outer.includes(value)) return "[Circular]";
  if (outer.length > MAX_DEPTH) return `[${name}]`;
  /** @type {(inner: unknown) => string} */
  const show = (inner) => inspect(inner, [...outer, value]);
  if (Array.isArray(value)) return enclosed("[", firstItems(value, show), "]");
  if (value instanceof Set) return enclosed(`Set(${value.size}) {`, firstItems([...value], show), "}");
  if (value instanceof Map) {
    const entries = [...value].slice(0, MAX_ITEMS).map(([key, inner]) => `${show(key)} => ${show(inner)}`);
    return enclosed(`Map(${value.size}) {`, entries, "}");
  }
  if (ArrayBuffer.isView(value) && !(value instanceof DataView)) {
    const items = /** @type {Uint8Array} */ (value);
    return enclosed(`${name}(${items.length}) [`, firstItems(items, show), "]");
  }
  const parts = Object.entries(value).map(([key, inner]) => `${/^[A-Za-z_]\w*$/.test(key) ? key : quoted(key)}: ${show(inner)}`);
  return enclosed(name === "Object" ? "{" : `${name} {`, parts, "}");
}

/**
 * `outer` has the objects that the value is in.
 * @type {(value: unknown, outer?: object[]) => string}
 */
export function inspect(value, outer = []) {
  if (typeof value === "string") return quoted(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return value.name ? `[Function: ${value.name}]` : "[Function (anonymous)]";
  if (Object.is(value, -0)) return "-0";
  if (value instanceof Date) return value.toJSON() ?? "Invalid Date";
  if (typeof value !== "object" || value === null || value instanceof Error || value instanceof RegExp) return String(value);
  return inspectObject(value, outer);
}

/** @type {(value: unknown) => string} */
const asText = (value) => (typeof value === "string" ? value : inspect(value));

/** @type {Record<string, (value: unknown) => string>} */
const SPECIFIERS = {
  s: asText,
  d: (value) => inspect(typeof value === "bigint" ? value : Number(value)),
  i: (value) => inspect(typeof value === "bigint" ? value : parseInt(String(value))),
  f: (value) => inspect(parseFloat(String(value))),
  j: (value) => JSON.stringify(value),
  o: (value) => inspect(value),
  O: (value) => inspect(value),
  c: () => "",
};

/**
 * The arguments of console.log as one text.
 * @type {(values: unknown[]) => string}
 */
export function format([...values]) {
  if (typeof values[0] !== "string" || values.length === 1) return values.map(asText).join(" ");
  const filled = String(values.shift()).replace(/%([sdifjoOc%])/g, (whole, letter) => {
    if (letter === "%") return "%";
    return values.length > 0 ? SPECIFIERS[letter](values.shift()) : whole;
  });
  return [filled, ...values.map(asText)].join(" ");
}
