export { Client, type Options } from "./client.js";
export { VivariumError } from "./error.js";
export { Service } from "./service.js";
export type * from "./types.js";
