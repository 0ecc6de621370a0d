// The server's HTTP routes, and who this tab is logged in as.

const PATIENCE_MS = 20_000;

/** The server said no. Any other error means that it could not be reached. */
export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {number} status
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * Whether the same request could work later.
 * @param {unknown} error
 */
export const isPassing = (error) => !(error instanceof Refusal) || error.status === 429 || error.status >= 500;

/**
 * @param {string} path
 * @param {RequestInit} options
 */
export async function request(path, options = {}) {
  const response = await fetch(path, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({ error: `the server answered ${response.status}` }));
  throw new Refusal(body.error, response.status);
}

/** @param {string} path */
export const get = async (path) => (await request(path)).json();

/** The name for the next guest. It is kept for this browser, and a login for this tab, so each tab is a player. */
export const guestName = {
  get: () => localStorage.getItem("name") ?? "",
  /** @param {string} name */
  set(name) {
    localStorage.setItem("name", name);
    sessionStorage.removeItem("token");
  },
};

async function logIn() {
  const body = JSON.stringify({ name: guestName.get().trim() || null });
  const { token } = await (await request("api/v1/guests", { method: "POST", body })).json();
  sessionStorage.setItem("token", token);
  return token;
}

/**
 * Posts as this tab's guest, or as a new one if the server has forgotten that one.
 * @param {string} path
 * @param {object} body
 */
export async function post(path, body) {
  /** @param {string} token */
  const send = async (token) => {
    const headers = { authorization: `Bearer ${token}` };
    return (await request(path, { method: "POST", headers, body: JSON.stringify(body) })).json();
  };
  try {
    return await send(sessionStorage.getItem("token") ?? (await logIn()));
  } catch (error) {
    if (error instanceof Refusal && error.status === 401) return send(await logIn());
    throw error;
  }
}
