// Carries the engine's packets over a WebSocket, and makes another when it is lost.

import { Refusal, get, isPassing } from "./api.js";
import { protocol } from "./engine.js";
import { askAsAnyone } from "./login.js";

const FIRST_RETRY_MS = 200;
const LONGEST_RETRY_MS = 3000;
/** Past this much that the network has not taken, packets are lost, as they would be over UDP. */
const MAX_UNSENT_BYTES = 64 * 1024;
const MAX_UNOPENED = 3;
const NO_SOCKET = "the server answers, but no WebSocket gets through: a proxy or a firewall may be blocking it";

/**
 * A socket that names a gate is at the page's own address, which the page knows better than a server behind a proxy does.
 * @param {string | null | undefined} named By the ticket.
 */
function socketAddress(named) {
  const query = named ? new URL(named).search : "";
  if (named && !query.startsWith("?gate=")) return named;
  return new URL(`api/v1/socket${query}`, location.href).href.replace(/^http/, "ws");
}

export class Connection {
  /** @type {WebSocket | null} */
  #socket = null;
  #timeoutMs = 0;
  #retryMs = FIRST_RETRY_MS;
  #isOver = false;
  /** Sockets in a row that never opened, though their tickets came. */
  #unopened = 0;

  /**
   * @param {import("./engine.js").Engine} engine
   * @param {(type: string, text: string) => void} onNews The engine's news, `reconnecting`, `blocked`, `queued` with the
   *   place, and at last `closed`.
   */
  constructor(engine, onNews) {
    this.engine = engine;
    this.onNews = onNews;
    // A hidden tab draws no frames, and must still answer.
    setInterval(() => this.flush(), 250);
    void this.#dial();
  }

  /** @param {string | null} [version] The page comes from the server, so it is as new as the server demands. */
  async #dial(version) {
    try {
      if (version === undefined) version = (await get("api/v1/server")).min_client_version ?? null;
      const wish = { protocol: protocol(), transport: "ws", version };
      const { ticket, timeout_ms, socket: gate } = await askAsAnyone("POST", "tickets", wish);
      if (this.#isOver) return;
      const socket = new WebSocket(socketAddress(gate));
      const stuck = setTimeout(() => socket.readyState === WebSocket.CONNECTING && socket.close(), timeout_ms);
      socket.binaryType = "arraybuffer";
      socket.onopen = () => {
        clearTimeout(stuck);
        this.#unopened = 0;
        this.engine.open(performance.now(), Uint8Array.from(atob(ticket), (letter) => letter.charCodeAt(0)));
        this.flush();
      };
      socket.onmessage = ({ data }) => {
        this.engine.receive(performance.now(), new Uint8Array(data));
        this.flush();
      };
      const why = ++this.#unopened >= MAX_UNOPENED ? NO_SOCKET : "";
      socket.onclose = () => this.#drop(true, this.#unopened > 0 ? why : "");
      this.#socket = socket;
      this.#timeoutMs = timeout_ms;
    } catch (error) {
      const queue = error instanceof Refusal && error.queue;
      if (!queue || this.#isOver) return this.#drop(isPassing(error), error instanceof Error ? error.message : "");
      this.onNews("queued", String(queue.place));
      setTimeout(() => this.#dial(version), queue.retry_ms);
    }
  }

  /**
   * @param {boolean} passing
   * @param {string} reason
   */
  #drop(passing, reason) {
    if (this.#socket) {
      this.#socket.onclose = this.#socket.onmessage = null;
      this.#socket.close();
      this.#socket = null;
    }
    this.engine.interrupt();
    if (this.#isOver) return;
    this.#isOver = !passing;
    this.onNews(passing ? (reason === NO_SOCKET ? "blocked" : "reconnecting") : "closed", reason);
    if (!passing) return;
    // Chance spreads out the pages that one fault cut off together.
    setTimeout(() => this.#dial(), this.#retryMs * (0.5 + Math.random()));
    this.#retryMs = Math.min(2 * this.#retryMs, LONGEST_RETRY_MS);
  }

  /** Sends what is due, and passes on the news. */
  flush() {
    const socket = this.#socket;
    if (socket?.readyState !== WebSocket.OPEN) return;
    const now = performance.now();
    for (let packet; (packet = this.engine.next_packet(now)); ) {
      if (socket.bufferedAmount < MAX_UNSENT_BYTES) socket.send(new Uint8Array(packet));
    }
    for (let news; (news = this.engine.next_news()); ) {
      const { type, text } = JSON.parse(news);
      this.#retryMs = FIRST_RETRY_MS;
      this.onNews(type, text);
    }
    const ending = this.engine.ending(now, this.#timeoutMs);
    if (ending) {
      const { passing, reason } = JSON.parse(ending);
      this.#drop(passing, reason);
    }
  }

  /** Gives up the seat at once. Without this it is held for the server's grace time, as for a reload. */
  close() {
    this.#isOver = true;
    this.engine.goodbye();
    this.flush();
  }
}
