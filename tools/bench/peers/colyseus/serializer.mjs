// Makes each client's bytes with the calls that a Colyseus room's SchemaSerializer makes for a state with views.

import { Encoder } from "@colyseus/schema";

/** @typedef {import("@colyseus/schema").StateView} StateView */

// Every message starts with a byte of Colyseus's protocol.
export const HEADER_BYTES = 1;
const ROOM_STATE = 14;
const ROOM_STATE_PATCH = 15;

// All clients' patches of a tick follow one another in one buffer, and an overflow encodes again.
Encoder.BUFFER_SIZE = 16 << 20;

export class Serializer {
  /** @param {import("./state.mjs").State} state */
  constructor(state) {
    this.encoder = new Encoder(state);
    // A room with no clients drops its changes, so those who join later are not sent them.
    this.encoder.discardChanges();
  }

  /** @param {StateView} view */
  fullState(view) {
    const it = { offset: HEADER_BYTES };
    this.encoder.sharedBuffer[0] = ROOM_STATE;
    this.encoder.encodeAll(it);
    return this.encoder.encodeAllView(view, it.offset, it);
  }

  /**
   * @param {StateView[]} views
   * @param {(client: number, message: Uint8Array) => void} send
   */
  patch(views, send) {
    const { encoder } = this;
    const changed = encoder.hasChanges;
    const it = { offset: HEADER_BYTES };
    encoder.sharedBuffer[0] = ROOM_STATE_PATCH;
    if (changed) encoder.encode(it);
    const sharedOffset = it.offset;
    for (let client = 0; client < views.length; client++) {
      if (changed || views[client].changes.size > 0) send(client, encoder.encodeView(views[client], sharedOffset, it));
    }
    encoder.discardChanges();
  }
}
