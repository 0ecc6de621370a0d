// Made by tools/web/rebuild from tools/typescript.

// ../../typescript/src/connection.ts
import { protocol } from "./engine.js";

// ../../typescript/src/pipes.ts
var MAX_UNSENT_BYTES = 64 * 1024;
var MAX_UNSENT_DATAGRAMS = 64;
var MAX_UNREAD_DATAGRAMS = 256;
var ignore = () => {
};
function become(pipe, state) {
  pipe.state = state;
  pipe.onChange();
}
function openWebSocket(url, Socket) {
  const socket = new Socket(url);
  const pipe = {
    transport: "websocket",
    state: "opening",
    onChange: ignore,
    onPacket: ignore,
    send: (packet) => void (socket.bufferedAmount < MAX_UNSENT_BYTES && socket.send(packet)),
    close: () => socket.close()
  };
  socket.binaryType = "arraybuffer";
  socket.onopen = () => become(pipe, "open");
  socket.onclose = () => become(pipe, "closed");
  socket.onerror = ignore;
  socket.onmessage = ({ data }) => pipe.onPacket(new Uint8Array(data));
  return pipe;
}
function pipeOver(session) {
  const datagrams = session.datagrams;
  Object.assign(datagrams, { incomingHighWaterMark: MAX_UNREAD_DATAGRAMS, incomingMaxBufferedDatagrams: MAX_UNREAD_DATAGRAMS });
  const writer = (datagrams.createWritable?.() ?? datagrams.writable).getWriter();
  const pipe = {
    transport: "webtransport",
    state: "open",
    onChange: ignore,
    onPacket: ignore,
    send: (packet) => void ((writer.desiredSize ?? 0) > -MAX_UNSENT_DATAGRAMS && writer.write(packet).catch(ignore)),
    close: () => session.close()
  };
  const read = async () => {
    const reader = datagrams.readable.getReader();
    for (let next; !(next = await reader.read()).done; ) pipe.onPacket(next.value);
  };
  void read().catch(ignore).then(() => become(pipe, "closed"));
  return pipe;
}
async function openWebTransport(offer, patienceMs) {
  let session;
  try {
    const bytes = (hex) => Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16));
    const serverCertificateHashes = offer.fingerprints.map((hex) => ({ algorithm: "sha-256", value: bytes(hex) }));
    session = new WebTransport(offer.url, { serverCertificateHashes, congestionControl: "low-latency", requireUnreliable: true });
    session.closed.catch(ignore);
    await Promise.race([session.ready, new Promise((_, fail) => setTimeout(fail, patienceMs))]);
    return pipeOver(session);
  } catch {
    session?.close();
    return void 0;
  }
}

// ../../typescript/src/connection.ts
var WEB_TRANSPORT_PATIENCE_MS = 1500;
var FLUSH_MS = 50;
var Connection = class {
  /** It is called whenever the engine may have news. */
  onActivity = () => {
  };
  #engine;
  #server;
  #pipe;
  /** True once WebTransport has failed where the server could be reached. */
  #isBlocked = false;
  constructor(engine, server) {
    this.#engine = engine;
    this.#server = server;
  }
  get transport() {
    return this.#pipe?.transport;
  }
  /** Connects, and connects again, until the engine gives up or has been closed. */
  async run() {
    const timer = setInterval(() => this.flush(), FLUSH_MS);
    while (await this.#rest()) await this.#talk().catch((error) => this.#report(error));
    clearInterval(timer);
  }
  /** Makes a request that needs a place on the server, and repeats it for as long as the answer is a place in the queue. */
  async inTurn(request) {
    for (; ; ) {
      try {
        return await request();
      } catch (error) {
        if (!error.queue) throw error;
        this.#report(error);
        if (!await this.#rest()) throw error;
      }
    }
  }
  #wantsTicket = () => this.#engine.rest_left(performance.now()) !== void 0;
  /** Waits as long as the engine says, and returns whether to go on. */
  async #rest() {
    await new Promise((over) => setTimeout(over, this.#engine.rest_left(performance.now())));
    return this.#wantsTicket();
  }
  #report({ message, status, code, queue }) {
    if (status) this.#engine.on_refusal(performance.now(), status, JSON.stringify({ error: message, code, queue }));
    else this.#engine.on_unreachable(performance.now(), message);
    this.flush();
  }
  /** A socket that names a gate is at the server's own address, which a client knows better than a server behind a proxy does. */
  #socketAddress(named) {
    const query = named ? new URL(named).search : "";
    if (named && !query.startsWith("?gate=")) return named;
    return new URL(`api/v1/socket${query}`, this.#server.base).href.replace(/^http/, "ws");
  }
  /** Makes one connection, and returns when it is over. */
  async #talk() {
    const { ticket, timeout_ms, socket, web_transport } = await this.#server.askForTicket({ protocol: protocol(), transport: "ws" });
    const offer = this.#server.triesWebTransport && !this.#isBlocked && web_transport;
    const datagrams = offer ? await openWebTransport(offer, WEB_TRANSPORT_PATIENCE_MS) : void 0;
    if (!this.#wantsTicket()) return datagrams?.close();
    const pipe = datagrams ?? openWebSocket(this.#socketAddress(socket), this.#server.Socket);
    this.#engine.on_ticket(performance.now(), Uint8Array.from(atob(ticket), (letter) => letter.charCodeAt(0)), timeout_ms);
    let hasHeard = false;
    pipe.onChange = () => this.flush();
    pipe.onPacket = (packet) => {
      hasHeard = true;
      this.#engine.receive(performance.now(), packet);
      this.flush();
    };
    await new Promise((over) => {
      this.#pipe = pipe;
      this.#onDropped = over;
      this.flush();
    });
    if (offer) this.#isBlocked = datagrams ? !hasHeard : hasHeard;
  }
  #onDropped = () => {
  };
  /** Sends what is due, and drops a pipe that the engine has given up. */
  flush() {
    const [pipe, now] = [this.#pipe, performance.now()];
    if (pipe?.state === "open") {
      this.#engine.on_open(now);
      for (let packet; packet = this.#engine.next_packet(now); ) pipe.send(new Uint8Array(packet));
    }
    if (pipe && !this.#engine.poll(now, pipe.state === "closed")) {
      pipe.onChange = pipe.onPacket = () => {
      };
      pipe.close();
      this.#pipe = void 0;
      this.#onDropped();
    }
    this.onActivity();
  }
  /** Gives up the seat at once. Without this it is held for the server's grace time, as for a reload. */
  close() {
    this.#engine.close();
    this.flush();
  }
};
export {
  Connection
};
