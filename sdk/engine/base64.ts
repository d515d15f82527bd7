import { platform } from "#platform";
import { AmpouleError } from "../base/errors/index.ts";
import { type Bridge, WINDOW_SIZE, type Window } from "./bridge.ts";
import type { Sha256Stream } from "./platform.ts";

const DECODE = "base64#decode-prefix";
const PAD = 0x3d;

/** Base64 with the standard alphabet and padding, as ASCII bytes. */
export interface Base64Kernels {
  /** Writes to the start of `target` when it is given, and returns the part that it wrote. */
  encodeBase64(bytes: Uint8Array, target?: Uint8Array): Uint8Array;
  /**
   * `undefined` for white space or any other byte outside the alphabet, for missing padding, and
   * for data after padding. Like Python, it lets spare bits and `=` after a full group pass.
   * `hash` is given each part of the result in turn, as soon as it is written.
   */
  decodeBase64(text: Uint8Array, hash?: Sha256Stream): Uint8Array | undefined;
  /** The same, but keeps nothing: it says only whether all of the text went to `hash`. */
  hashBase64(text: Uint8Array, hash: Sha256Stream): boolean;
  /** Lends a task the decoder itself. It takes a window of text at most, and stops at a fault. */
  withDecoder<T>(task: (decoder: Window) => T): T;
}

export function base64Kernels(bridge: Bridge): Base64Kernels {
  return {
    encodeBase64: (bytes, target) => encode(bridge, bytes, target),
    decodeBase64: (text, hash) => decode(bridge, text, hash),
    hashBase64: (text, hash) =>
      bridge.stream(DECODE, WINDOW_SIZE, (decoder) =>
        decodeInto(undefined, text, decoder, hash),
      ) === decodedLength(text),
    withDecoder: (task) => bridge.stream(DECODE, WINDOW_SIZE, task),
  };
}

/** How many symbols, padding included, spell this many bytes. */
export function encodedLength(length: number): number {
  return Math.ceil(length / 3) * 4;
}

function encode(bridge: Bridge, bytes: Uint8Array, target?: Uint8Array): Uint8Array {
  const length = encodedLength(bytes.length);
  if (target && target.length < length) {
    throw new AmpouleError("INVALID_ARGUMENT", `the target must hold ${length} bytes`);
  }
  const text = target?.subarray(0, length) ?? platform.allocateUnzeroed(length);
  const capacity = Math.min(length, encodedLength(WINDOW_SIZE));
  bridge.stream("base64#encode", capacity, (encoder) => encodeInto(text, bytes, encoder));
  return text;
}

function encodeInto(text: Uint8Array, bytes: Uint8Array, encoder: Window): void {
  for (let read = 0; read < bytes.length; read += WINDOW_SIZE) {
    text.set(encoder.call(bytes.subarray(read, read + WINDOW_SIZE)), encodedLength(read));
  }
}

function decode(bridge: Bridge, text: Uint8Array, hash?: Sha256Stream): Uint8Array | undefined {
  const length = decodedLength(text);
  if (length === undefined) return undefined;
  const bytes = platform.allocateUnzeroed(length);
  const written = bridge.stream(DECODE, Math.min(text.length, WINDOW_SIZE), (decoder) =>
    decodeInto(bytes, text, decoder, hash),
  );
  return written === length ? bytes : undefined;
}

/** Returns how many bytes there were before the first fault. */
function decodeInto(
  bytes: Uint8Array | undefined,
  text: Uint8Array,
  decoder: Window,
  hash: Sha256Stream | undefined,
): number {
  let written = 0;
  // A window that gives less than three bytes for every four has met padding or a fault.
  for (let read = 0; read < text.length && read * 3 === written * 4; read += WINDOW_SIZE) {
    const decoded = decoder.call(text.subarray(read, read + WINDOW_SIZE));
    bytes?.set(decoded, written);
    hash?.update(bytes?.subarray(written, written + decoded.length) ?? decoded);
    written += decoded.length;
  }
  return written;
}

/** How many bytes the text holds if its symbols are valid; `undefined` if its padding is wrong. */
export function decodedLength(text: Uint8Array): number | undefined {
  const symbols = text.findLastIndex((byte) => byte !== PAD) + 1;
  const length = Math.floor((symbols * 3) / 4);
  const endsWithFullGroup = symbols > 0 && symbols % 4 === 0;
  const isPadded = symbols % 4 !== 1 && text.length === encodedLength(length);
  return endsWithFullGroup || isPadded ? length : undefined;
}
