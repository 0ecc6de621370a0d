import { VivariumError } from "./error.js";

const PATIENCE_MS = 20_000;
/** A request with a body may wait its turn on the server, as a password or a build does. */
const LONG_PATIENCE_MS = 900_000;

/** Like every client, this one reaches another machine over HTTPS, unless the address begins with `http+plain://`. */
function baseOf(address: string): string {
  const text = (address.includes("://") ? address : `http://${address}`).replace(/^http\+plain:/, "http:");
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !["http:", "https:"].includes(url.protocol)) {
    throw new VivariumError(`${JSON.stringify(address)} is not a server's address: write it like http://127.0.0.1:7700`);
  }
  if (url.hash) throw new VivariumError("JavaScript cannot pin a certificate: give the address without its #");
  const isLoopback = /^(localhost|.+\.localhost|127\.\d+\.\d+\.\d+|\[::1\])$/.test(url.hostname);
  if (!isLoopback && !address.startsWith("http+plain:")) url.protocol = "https:";
  return url.origin + url.pathname.replace(/\/?$/, "/");
}

/** A server's HTTP routes. A refusal is thrown as a `VivariumError`. */
export class Service {
  readonly base: string;

  constructor(
    address: string,
    /** The login token that requests are made with. */
    public token?: string,
  ) {
    this.base = baseOf(address);
  }

  async #fetch(method: string, path: string, body?: unknown): Promise<Response> {
    const headers = new Headers(this.token ? { authorization: `Bearer ${this.token}` } : {});
    const json = JSON.stringify(["GET", "DELETE"].includes(method) ? body : (body ?? {}));
    if (json) headers.set("content-type", "application/json");
    const signal = AbortSignal.timeout(json || path.startsWith("art/") ? LONG_PATIENCE_MS : PATIENCE_MS);
    const url = `${this.base}api/v1/${path.replace(/^\/*(api\/v1\/)?/, "")}`;
    const response = await fetch(url, { method, headers, signal, body: json }).catch((cause) => {
      const advice = "location" in globalThis ? `, and does its \`origins\` name ${location.origin}` : "";
      throw Object.assign(new VivariumError(`cannot reach ${this.base}. Is the server running${advice}?`), { cause });
    });
    if (response.ok) return response;
    const refusal = await response.json().catch(() => ({ error: `${this.base} answered ${response.status}` }));
    throw new VivariumError(refusal.error, refusal.code ?? "unknown", response.status, refusal.queue);
  }

  /** Calls a route under `/api/v1/`, such as `request("GET", "friends")`. It gives the answer's JSON, or null if there is none. */
  async request<T = unknown>(method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE", path: string, body?: unknown): Promise<T> {
    const text = await (await this.#fetch(method, path, body)).text();
    return text ? JSON.parse(text) : (null as T);
  }

  /** A PNG file, by an id from a game or its scenery. */
  async art(id: string): Promise<Blob> {
    return (await this.#fetch("GET", `art/${encodeURIComponent(id)}`)).blob();
  }

  async #obtainToken(path: string, body: object): Promise<string> {
    return (this.token = (await this.request<{ token: string }>("POST", path, body)).token);
  }

  /** Like the next two, it gives the token, which this service uses from then on. */
  logInAsGuest(name?: string): Promise<string> {
    return this.#obtainToken("guests", { name });
  }

  logIn(name: string, password: string): Promise<string> {
    return this.#obtainToken("login", { name, password });
  }

  signUp(name: string, password: string, activationCode?: string): Promise<string> {
    return this.#obtainToken("accounts", { name, password, code: activationCode });
  }
}
