// Carries the engine's packets. The engine decides when to connect again, and when to give up. The page uses this too.

import { type Engine, protocol } from "./engine.js";
import { type Pipe, type Transport, type WebTransportOffer, openWebSocket, openWebTransport } from "./pipes.js";

/** How long WebTransport is tried before a WebSocket is. It is enough for a slow handshake with one lost packet. */
const WEB_TRANSPORT_PATIENCE_MS = 1500;
/** A hidden tab draws no frames, and must still answer. */
const FLUSH_MS = 50;

export interface Ticket {
  ticket: string;
  timeout_ms: number;
  socket?: string | null;
  web_transport?: WebTransportOffer | null;
}

export interface Server {
  /** What `api/v1/` is under. */
  base: string;
  /** A failure that has a `status` is the server's refusal. Any other means that it could not be reached. */
  askForTicket(request: { protocol: number; transport: "ws" }): Promise<Ticket>;
  Socket: typeof WebSocket;
  triesWebTransport: boolean;
}

type Failure = Error & { status?: number; code?: string; queue?: object };

export class Connection {
  /** It is called whenever the engine may have news. */
  onActivity: () => void = () => {};
  #engine: Engine;
  #server: Server;
  #pipe?: Pipe;
  /** True once WebTransport has failed where the server could be reached. */
  #isBlocked = false;

  constructor(engine: Engine, server: Server) {
    this.#engine = engine;
    this.#server = server;
  }

  get transport(): Transport | undefined {
    return this.#pipe?.transport;
  }

  /** Connects, and connects again, until the engine gives up or has been closed. */
  async run(): Promise<void> {
    const timer = setInterval(() => this.flush(), FLUSH_MS);
    while (await this.#rest()) await this.#talk().catch((error) => this.#report(error));
    clearInterval(timer);
  }

  /** Makes a request that needs a place on the server, and repeats it for as long as the answer is a place in the queue. */
  async inTurn<T>(request: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await request();
      } catch (error) {
        if (!(error as Failure).queue) throw error;
        this.#report(error as Failure);
        if (!(await this.#rest())) throw error;
      }
    }
  }

  #wantsTicket = () => this.#engine.rest_left(performance.now()) !== undefined;

  /** Waits as long as the engine says, and returns whether to go on. */
  async #rest(): Promise<boolean> {
    await new Promise((over) => setTimeout(over, this.#engine.rest_left(performance.now())));
    return this.#wantsTicket();
  }

  #report({ message, status, code, queue }: Failure): void {
    if (status) this.#engine.on_refusal(performance.now(), status, JSON.stringify({ error: message, code, queue }));
    else this.#engine.on_unreachable(performance.now(), message);
    this.flush();
  }

  /** A socket that names a gate is at the server's own address, which a client knows better than a server behind a proxy does. */
  #socketAddress(named: Ticket["socket"]): string {
    const query = named ? new URL(named).search : "";
    if (named && !query.startsWith("?gate=")) return named;
    return new URL(`api/v1/socket${query}`, this.#server.base).href.replace(/^http/, "ws");
  }

  /** Makes one connection, and returns when it is over. */
  async #talk(): Promise<void> {
    const { ticket, timeout_ms, socket, web_transport } = await this.#server.askForTicket({ protocol: protocol(), transport: "ws" });
    const offer = this.#server.triesWebTransport && !this.#isBlocked && web_transport;
    const datagrams = offer ? await openWebTransport(offer, WEB_TRANSPORT_PATIENCE_MS) : undefined;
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
    await new Promise<void>((over) => {
      this.#pipe = pipe;
      this.#onDropped = over;
      this.flush();
    });
    // A session that opens and carries nothing is as bad as one that does not open.
    if (offer) this.#isBlocked = datagrams ? !hasHeard : hasHeard;
  }

  #onDropped: () => void = () => {};

  /** Sends what is due, and drops a pipe that the engine has given up. */
  flush(): void {
    const [pipe, now] = [this.#pipe, performance.now()];
    if (pipe?.state === "open") {
      this.#engine.on_open(now);
      for (let packet; (packet = this.#engine.next_packet(now)); ) pipe.send(new Uint8Array(packet));
    }
    if (pipe && !this.#engine.poll(now, pipe.state === "closed")) {
      pipe.onChange = pipe.onPacket = () => {};
      pipe.close();
      this.#pipe = undefined;
      this.#onDropped();
    }
    this.onActivity();
  }

  /** Gives up the seat at once. Without this it is held for the server's grace time, as for a reload. */
  close(): void {
    this.#engine.close();
    this.flush();
  }
}
