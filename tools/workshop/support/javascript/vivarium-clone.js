// QuickJS has no structuredClone.

/** @type {(value: object) => object | undefined} */
function copyOfLeaf(value) {
  if (value instanceof Date) return new Date(value);
  if (value instanceof RegExp) return new RegExp(value);
  if (value instanceof ArrayBuffer) return value.slice(0);
  if (value instanceof DataView) return new DataView(value.buffer.slice(0), value.byteOffset, value.byteLength);
  if (ArrayBuffer.isView(value)) return /** @type {Uint8Array} */ (value).slice();
  if (value instanceof Error) return Object.assign(new Error(value.message), { name: value.name });
}

/**
 * `copies` has each object that has been met, so that cycles and shared parts stay so.
 * @type {(value: unknown, copies: Map<object, object>) => unknown}
 */
function copyOf(value, copies) {
  if (typeof value === "function" || typeof value === "symbol") {
    throw new DOMException(`${String(value)} could not be cloned.`, "DataCloneError");
  }
  if (typeof value !== "object" || value === null) return value;
  if (copies.has(value)) return copies.get(value);
  /** @type {<T extends object>(copy: T) => T} */
  const noted = (copy) => {
    copies.set(value, copy);
    return copy;
  };
  if (value instanceof Map) {
    const map = noted(new Map());
    value.forEach((inner, key) => map.set(copyOf(key, copies), copyOf(inner, copies)));
    return map;
  }
  if (value instanceof Set) {
    const set = noted(new Set());
    value.forEach((inner) => set.add(copyOf(inner, copies)));
    return set;
  }
  const leaf = copyOfLeaf(value);
  if (leaf) return noted(leaf);
  const copy = noted(Array.isArray(value) ? new Array(value.length) : {});
  for (const [key, inner] of Object.entries(value)) Reflect.set(copy, key, copyOf(inner, copies));
  return copy;
}

/** @type {(value: unknown) => unknown} */
export const structuredClone = (value) => copyOf(value, new Map());
