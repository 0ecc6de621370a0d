/** A call has failed. */
export class VivariumError extends Error {
  override name = "VivariumError";

  constructor(
    message: string,
    /** Such as `room_full`. It is empty unless this is a refusal. */
    readonly code = "",
    /** The HTTP status, or 0. */
    readonly status = 0,
    /** From a full server. */
    readonly queue?: { place: number; retry_ms: number },
  ) {
    super(message);
  }
}

/** Calls the engine, which throws the JSON of a failure. */
export function checked<T>(call: () => T): T {
  try {
    return call();
  } catch (thrown) {
    if (typeof thrown !== "string") throw thrown;
    const { text, code } = JSON.parse(thrown);
    throw new VivariumError(text, code);
  }
}
