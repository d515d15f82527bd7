import { AmpouleError } from "./errors/index.ts";

const encoder = /* @__PURE__ */ new TextEncoder();
const decoder = /* @__PURE__ */ new TextDecoder("utf-8", { ignoreBOM: true });
const HEX_PAIRS = /* @__PURE__ */ Array.from({ length: 256 }, (_, byte) =>
  byte.toString(16).padStart(2, "0"),
);

export function utf8(text: string): Uint8Array<ArrayBuffer> {
  return encoder.encode(text);
}

/** Keeps a byte-order mark, and turns bytes that are not UTF-8 into U+FFFD. */
export function fromUtf8(bytes: Uint8Array): string {
  return decoder.decode(bytes);
}

/** Accepts the two types that every public input may have; `what` names it in the refusal. */
export function toBytes(input: unknown, what: string): Uint8Array {
  if (typeof input === "string") return utf8(input);
  if (isBytes(input)) return input;
  throw new AmpouleError("INVALID_ARGUMENT", `${what} must be a string or a Uint8Array`);
}

/** As {@link toBytes}, but never the caller's own array, which it could change while we read it. */
export function toOwnBytes(input: unknown, what: string): Uint8Array {
  return isBytes(input) ? new Uint8Array(input) : toBytes(input, what);
}

/** Unlike `instanceof`, this also knows an array from another realm, such as a `vm` context. */
export function isBytes(value: unknown): value is Uint8Array {
  return ArrayBuffer.isView(value) && Reflect.get(value, Symbol.toStringTag) === "Uint8Array";
}

export function toHex(bytes: Uint8Array): string {
  // Joined, and not added one by one, which would keep a chain of thirty strings for each hash.
  const pairs = new Array<string | undefined>(bytes.length);
  for (let index = 0; index < bytes.length; index++)
    pairs[index] = HEX_PAIRS[bytes[index] as number];
  return pairs.join("");
}

export function littleEndian(bytes: Uint8Array): bigint {
  return BigInt(`0x${toHex(bytes.toReversed())}`);
}

export function totalLength(chunks: readonly Uint8Array[]): number {
  return chunks.reduce((length, chunk) => length + chunk.length, 0);
}

export function concat(chunks: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(totalLength(chunks));
  let offset = 0;
  for (const chunk of chunks) {
    whole.set(chunk, offset);
    offset += chunk.length;
  }
  return whole;
}

/** Takes the same time wherever the first difference lies. Lengths are not secret. */
export function equalBytes(a: Uint8Array, b: Uint8Array): boolean {
  if (a.length !== b.length) return false;
  return a.reduce((difference, byte, index) => difference | (byte ^ (b[index] ?? 0)), 0) === 0;
}

export function randomBytes(length: number): Uint8Array<ArrayBuffer> {
  return crypto.getRandomValues(new Uint8Array(length));
}
