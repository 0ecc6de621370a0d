// Node.js 20 has no WebSocket, and its `fetch` reads no files.

import { readFile } from "node:fs/promises";
import NodeSocket from "ws";
import init from "./engine.js";

export const Socket = NodeSocket as unknown as typeof WebSocket;

let loading: Promise<unknown> | undefined;

export async function loadEngine(): Promise<void> {
  await (loading ??= init({ module_or_path: readFile(new URL("engine_bg.wasm", import.meta.url)) }));
}
