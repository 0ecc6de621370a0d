// The server's HTTP routes.

const PATIENCE_MS = 20_000;
/** For a build, a game between bots, or the passwords of a whole school. */
export const LONG_PATIENCE_MS = 900_000;

/** What a status means when its body is not the server's own. @type {Record<number, string>} */
const FROM_A_PROXY = {
  413: "a proxy before the server takes nothing this large: whoever runs it must raise its limit",
  502: "the server does not answer its proxy",
  504: "a proxy before the server gave up waiting for the answer",
};

/** The server said no. Any other error means that it could not be reached. */
export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {number} status
   * @param {{place: number, retry_ms: number}} [queue] From a full server.
   */
  constructor(message, status, queue) {
    super(message);
    this.status = status;
    this.queue = queue;
  }
}

/**
 * Whether the same request could work later.
 * @param {unknown} error
 */
export const isPassing = (error) => !(error instanceof Refusal) || [408, 429].includes(error.status) || error.status >= 500;

/**
 * @param {unknown} error
 * @param {number} status
 */
export const hasStatus = (error, status) => error instanceof Refusal && error.status === status;

/**
 * @param {string} path
 * @param {RequestInit} options
 */
export async function request(path, options = {}) {
  // No other site can send this header, so the server knows its own page by it, whatever a proxy does to the others.
  const headers = new Headers(options.headers);
  headers.set("vivarium-page", "1");
  const response = await fetch(path, { signal: AbortSignal.timeout(PATIENCE_MS), ...options, headers }).catch((cause) => {
    throw new Error("the server does not answer", { cause });
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({ error: FROM_A_PROXY[response.status] ?? `the server answered ${response.status}` }));
  throw new Refusal(body.error, response.status, body.queue);
}

/** @param {string} path */
export const get = async (path) => (await request(path)).json();

/**
 * @callback Ask Calls a route under api/v1/. It gives the answer's JSON, a Blob if it is a file, or null if there is none.
 * @param {string} method
 * @param {string} path
 * @param {object} [body] A Blob goes as it is, and anything else as JSON.
 * @param {number | AbortSignal} [patience] In milliseconds.
 * @returns {Promise<any>}
 */

/**
 * @param {string | null} token
 * @returns {Ask}
 */
export const askWith = (token) => async (method, path, body, patience = PATIENCE_MS) => {
  const headers = new Headers(token ? { authorization: `Bearer ${token}` } : {});
  if (body) headers.set("content-type", body instanceof Blob ? body.type : "application/json");
  const signal = typeof patience === "number" ? AbortSignal.timeout(patience) : patience;
  const response = await request(`api/v1/${path}`, { method, headers, signal, body: body instanceof Blob ? body : JSON.stringify(body) });
  if (response.status === 204) return null;
  return response.headers.get("content-type")?.includes("json") ? response.json() : response.blob();
};
