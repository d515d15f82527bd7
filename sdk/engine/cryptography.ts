import { isBytes, totalLength } from "../base/bytes.ts";
import { AmpouleError } from "../base/errors/index.ts";
import type { Cryptography, HostCryptography, PendingDigest, Sha256Stream } from "./platform.ts";

const KEY_SIZE = 32;
const NONCE_SIZE = 12;
const TAG_SIZE = 16;

/** Below this size, the trip to another thread costs more than it saves. */
const THREAD_FASTER_FROM = 2 ** 19;
/** The same for one of many pieces, when the thread is already at work. */
const BUSY_THREAD_FASTER_FROM = 2 ** 13;
/** As `worthLoadingAfter`, for starting that thread. */
const THREAD_WORTH_LOADING_AFTER = 2 ** 25;

export interface CryptographyKernels extends Cryptography {
  /**
   * Begins the hash of about `length` bytes, for a caller that has work to do between the pieces
   * or before it asks for the digest. Where it pays, another thread does the hashing meanwhile.
   */
  beginSha256(length: number): Sha256Stream;
  /** The same, for pieces that are overwritten once they are given. Not every host has one. */
  streamSha256: ((length: number) => Sha256Stream) | undefined;
  /** The same, for bytes that are all there. */
  sha256InParallel(bytes: Uint8Array): PendingDigest;
  /** The digest of each piece. Where it pays, two threads share them. */
  sha256Each(pieces: readonly Uint8Array[]): Promise<Uint8Array[]>;
}

/**
 * Sends each call to whichever side is faster for its size. Arguments are checked here, once, so
 * that the two sides cannot differ in what they accept.
 */
export function chooseCryptography(
  component: Cryptography,
  host?: HostCryptography,
): CryptographyKernels {
  let handled = 0;
  const sideFor = (job: keyof HostCryptography["fasterFrom"], data: Uint8Array[]): Cryptography => {
    for (const chunk of data) checkBytes(chunk, "the data");
    const length = totalLength(data);
    handled += length;
    if (!host || handled < host.worthLoadingAfter) return component;
    return length >= host.fasterFrom[job] ? host : component;
  };

  const sha256: Cryptography["sha256"] = async (...chunks) =>
    sideFor("sha256", chunks).sha256(...chunks);
  const onThread = (length: number): Sha256Stream | undefined => {
    const pays = length >= THREAD_FASTER_FROM && handled >= THREAD_WORTH_LOADING_AFTER;
    return pays ? host?.sha256OnThread?.() : undefined;
  };
  const beginSha256 = (length: number): Sha256Stream =>
    onThread(length) ?? new HashAtTheEnd(sha256);
  const streamHere = host?.streamSha256;

  return {
    sha256,
    beginSha256,
    streamSha256:
      streamHere &&
      ((length) => {
        handled += length;
        return onThread(length) ?? streamHere();
      }),
    sha256InParallel: (bytes) => hashWhole(beginSha256(bytes.length), bytes),
    async sha256Each(pieces) {
      const total = totalLength(pieces);
      const pending: PendingDigest[] = [];
      for (const piece of pieces) {
        const hash = beginSha256(piece.length >= BUSY_THREAD_FASTER_FROM ? total : 0);
        pending.push(hashWhole(hash, piece));
      }
      const digests: Uint8Array[] = [];
      for (const digest of pending) digests.push(await digest());
      return digests;
    },
    async hmacSha256(key, ...chunks) {
      checkBytes(key, "the key");
      return sideFor("hmac", chunks).hmacSha256(key, ...chunks);
    },
    async seal(key, nonce, aad, plaintext) {
      checkKeyAndNonce(key, nonce);
      return sideFor("gcm", [aad, plaintext]).seal(key, nonce, aad, plaintext);
    },
    async open(key, nonce, aad, ciphertext, tag) {
      checkKeyAndNonce(key, nonce);
      checkBytes(tag, "the tag");
      const side = sideFor("gcm", [aad, ciphertext]);
      // Some hosts accept a shortened tag, which is easier to forge.
      return tag.length === TAG_SIZE ? side.open(key, nonce, aad, ciphertext, tag) : undefined;
    },
  };
}

function hashWhole(hash: Sha256Stream, bytes: Uint8Array): PendingDigest {
  hash.update(bytes);
  return hash.end();
}

/** Pieces that lie end to end count as one, which spares some hosts a copy. */
class HashAtTheEnd implements Sha256Stream {
  readonly #sha256: Cryptography["sha256"];
  readonly #runs: Uint8Array[] = [];

  constructor(sha256: Cryptography["sha256"]) {
    this.#sha256 = sha256;
  }

  update(piece: Uint8Array): void {
    const last = this.#runs.at(-1);
    if (last?.buffer === piece.buffer && last.byteOffset + last.length === piece.byteOffset) {
      this.#runs.pop();
      this.#runs.push(new Uint8Array(last.buffer, last.byteOffset, last.length + piece.length));
    } else this.#runs.push(piece);
  }

  end(): PendingDigest {
    const digest = this.#sha256(...this.#runs);
    return () => digest;
  }
}

function checkKeyAndNonce(key: Uint8Array, nonce: Uint8Array): void {
  checkBytes(key, "the key", KEY_SIZE);
  checkBytes(nonce, "the nonce", NONCE_SIZE);
}

/** The glue would take a string for an empty list. */
function checkBytes(value: unknown, what: string, length?: number): void {
  if (!isBytes(value)) throw new AmpouleError("INVALID_ARGUMENT", `${what} must be a Uint8Array`);
  if (length !== undefined && value.length !== length) {
    throw new AmpouleError("INVALID_ARGUMENT", `${what} must be ${length} bytes long`);
  }
}
