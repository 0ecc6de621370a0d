// The two ways in which packets travel.

/** Past this much that the network has not taken, packets are lost, as they would be over UDP. */
const MAX_UNSENT_BYTES = 64 * 1024;
const MAX_UNSENT_DATAGRAMS = 64;
/** A browser would otherwise keep a single datagram while a frame is drawn. */
const MAX_UNREAD_DATAGRAMS = 256;

export type Transport = "webtransport" | "websocket";

export interface Pipe {
  readonly transport: Transport;
  state: "opening" | "open" | "closed";
  /** It is called when the state has changed. */
  onChange: () => void;
  onPacket: (packet: Uint8Array) => void;
  send(packet: Uint8Array<ArrayBuffer>): void;
  close(): void;
}

export interface WebTransportOffer {
  url: string;
  fingerprints: string[];
}

const ignore = () => {};

function become(pipe: Pipe, state: Pipe["state"]): void {
  pipe.state = state;
  pipe.onChange();
}

export function openWebSocket(url: string, Socket: typeof WebSocket): Pipe {
  const socket = new Socket(url);
  const pipe: Pipe = {
    transport: "websocket",
    state: "opening",
    onChange: ignore,
    onPacket: ignore,
    send: (packet) => void (socket.bufferedAmount < MAX_UNSENT_BYTES && socket.send(packet)),
    close: () => socket.close(),
  };
  socket.binaryType = "arraybuffer";
  socket.onopen = () => become(pipe, "open");
  socket.onclose = () => become(pipe, "closed");
  socket.onerror = ignore;
  socket.onmessage = ({ data }) => pipe.onPacket(new Uint8Array(data));
  return pipe;
}

function pipeOver(session: WebTransport): Pipe {
  // The standard has renamed these, and browsers differ in which names they have.
  const datagrams = session.datagrams as WebTransportDatagramDuplexStream & { createWritable?: () => WritableStream };
  Object.assign(datagrams, { incomingHighWaterMark: MAX_UNREAD_DATAGRAMS, incomingMaxBufferedDatagrams: MAX_UNREAD_DATAGRAMS });
  const writer = (datagrams.createWritable?.() ?? datagrams.writable).getWriter();
  const pipe: Pipe = {
    transport: "webtransport",
    state: "open",
    onChange: ignore,
    onPacket: ignore,
    send: (packet) => void ((writer.desiredSize ?? 0) > -MAX_UNSENT_DATAGRAMS && writer.write(packet).catch(ignore)),
    close: () => session.close(),
  };
  const read = async () => {
    const reader = datagrams.readable.getReader();
    for (let next; !(next = await reader.read()).done; ) pipe.onPacket(next.value);
  };
  void read().catch(ignore).then(() => become(pipe, "closed"));
  return pipe;
}

/** Gives an open pipe, or nothing if the browser has no WebTransport or it has not got through in time. */
export async function openWebTransport(offer: WebTransportOffer, patienceMs: number): Promise<Pipe | undefined> {
  let session: WebTransport | undefined;
  try {
    const bytes = (hex: string) => Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16));
    const serverCertificateHashes = offer.fingerprints.map((hex) => ({ algorithm: "sha-256", value: bytes(hex) }));
    session = new WebTransport(offer.url, { serverCertificateHashes, congestionControl: "low-latency", requireUnreliable: true });
    session.closed.catch(ignore);
    await Promise.race([session.ready, new Promise((_, fail) => setTimeout(fail, patienceMs))]);
    return pipeOver(session);
  } catch {
    session?.close();
    return undefined;
  }
}
