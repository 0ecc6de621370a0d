// Carries the engine's packets over a WebSocket. The engine decides when to connect again, and when to give up.

import { Refusal, get } from "./api.js";
import { protocol } from "./engine.js";
import { askAsAnyone } from "./login.js";

/** Past this much that the network has not taken, packets are lost, as they would be over UDP. */
const MAX_UNSENT_BYTES = 64 * 1024;

/**
 * @import { Schemas } from "./routes.js"
 * @typedef {{type: "joined", room: string} | {type: "resumed" | "reconnecting"} | {type: "queued", place: number}
 *   | {type: "event" | "blocked" | "closed", text: string} | {type: "note", note: Schemas["Note"]}
 *   | {type: "refused" | "seat_lost", text: string, code: Schemas["RefusalCode"]}} News
 *   What the engine reports. `blocked` means that no WebSocket gets through, and `closed` is the last.
 */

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
  /** @type {(news: News) => void} */
  onNews = () => {};
  /** @type {WebSocket | null} */
  #socket = null;

  /** @param {import("./engine.js").Engine} engine */
  constructor(engine) {
    this.engine = engine;
  }

  start() {
    // A hidden tab draws no frames, and must still answer.
    setInterval(() => this.flush(), 250);
    void this.#dial();
  }

  /**
   * Makes a request that needs a place on the server, and repeats it for as long as the answer is a place in the queue.
   * @template T
   * @param {() => Promise<T>} request
   */
  async inTurn(request) {
    for (;;) {
      try {
        return await request();
      } catch (error) {
        if (!(error instanceof Refusal && error.queue)) throw error;
        this.#report(error);
        if (!(await this.#rest())) throw error;
      }
    }
  }

  #wantsTicket = () => this.engine.rest_left(performance.now()) !== undefined;

  /** Waits as long as the engine says, and returns whether to go on. A hidden tab may run an interval only once a minute. */
  async #rest() {
    await new Promise((over) => setTimeout(over, this.engine.rest_left(performance.now())));
    return this.#wantsTicket();
  }

  /** @param {unknown} error */
  #report(error) {
    if (error instanceof Refusal) {
      this.engine.on_refusal(performance.now(), error.status, JSON.stringify({ error: error.message, queue: error.queue }));
    } else {
      this.engine.on_unreachable(performance.now(), String(error));
    }
    this.flush();
  }

  async #dial() {
    if (!(await this.#rest())) return;
    try {
      // The page comes from the server, so it is as new as the server demands.
      const version = (await get("server")).min_client_version;
      const { ticket, timeout_ms, socket: gate } = await this.inTurn(() => askAsAnyone("POST", "tickets", { protocol: protocol(), transport: "ws", version }));
      if (!this.#wantsTicket()) return;
      this.engine.on_ticket(performance.now(), Uint8Array.from(atob(ticket), (letter) => letter.charCodeAt(0)), timeout_ms);
      const socket = new WebSocket(socketAddress(gate));
      socket.binaryType = "arraybuffer";
      socket.onopen = () => {
        this.engine.on_open(performance.now());
        this.flush();
      };
      socket.onmessage = ({ data }) => {
        this.engine.receive(performance.now(), new Uint8Array(data));
        this.flush();
      };
      socket.onclose = () => this.flush();
      this.#socket = socket;
    } catch (error) {
      this.#report(error);
      void this.#dial();
    }
  }

  /** Sends what is due, drops a socket that the engine has given up, and passes on the news. */
  flush() {
    const socket = this.#socket;
    const now = performance.now();
    for (let packet; socket?.readyState === WebSocket.OPEN && (packet = this.engine.next_packet(now)); ) {
      if (socket.bufferedAmount < MAX_UNSENT_BYTES) socket.send(new Uint8Array(packet));
    }
    if (socket && !this.engine.poll(now, socket.readyState === WebSocket.CLOSED)) {
      socket.onopen = socket.onclose = socket.onmessage = null;
      socket.close();
      this.#socket = null;
      void this.#dial();
    }
    for (let news; (news = this.engine.next_news()); ) this.onNews(JSON.parse(news));
  }

  /** Gives up the seat at once. Without this it is held for the server's grace time, as for a reload. */
  close() {
    this.engine.close();
    this.flush();
  }
}
