// What a browser has by itself. `platform-node.ts` stands in for this file in Node.js.

import init from "./engine.js";

export const Socket: typeof WebSocket = WebSocket;

export async function loadEngine(): Promise<void> {
  await init();
}
