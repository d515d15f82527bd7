import type { Curves } from "./curves.ts";

/** Hashing and encryption, which both the component and the host can do. */
export interface Cryptography {
  /** The digest of the chunks, as if they were joined. */
  sha256(...chunks: Uint8Array[]): Promise<Uint8Array>;
  hmacSha256(key: Uint8Array, ...chunks: Uint8Array[]): Promise<Uint8Array>;
  /** AES-256-GCM, with a 32-byte key, a 12-byte nonce and a 16-byte tag. */
  seal(key: Uint8Array, nonce: Uint8Array, aad: Uint8Array, plaintext: Uint8Array): Promise<Sealed>;
  /** The plaintext, or `undefined` when the tag is wrong. */
  open(
    key: Uint8Array,
    nonce: Uint8Array,
    aad: Uint8Array,
    ciphertext: Uint8Array,
    tag: Uint8Array,
  ): Promise<Uint8Array | undefined>;
}

export interface Sealed {
  ciphertext: Uint8Array;
  tag: Uint8Array;
}

/** The host's cryptography, and the sizes in bytes from which it beats the component. */
export interface HostCryptography extends Cryptography {
  readonly fasterFrom: { readonly sha256: number; readonly hmac: number; readonly gcm: number };
  /** How many bytes a process must have handled in all, to repay the cost of the first call. */
  readonly worthLoadingAfter: number;
  /** Begins a hash that takes each piece at once, if the host has one. */
  readonly streamSha256?: () => Sha256Stream;
  /** The same on another thread, if the host has one that is free. */
  sha256OnThread?(): Sha256Stream | undefined;
}

/** The hash of bytes that come a piece at a time. `end` must be called, and only once. */
export interface Sha256Stream {
  /** The piece must stay as it is until `end` has returned. */
  update(piece: Uint8Array): void;
  end(): PendingDigest;
}

/** Gives a digest that another thread may still be working on. It need never be called. */
export type PendingDigest = () => Promise<Uint8Array>;

/** What `#platform` exports as `platform`. */
export interface Platform {
  loadCore(): Promise<WebAssembly.Module>;
  /** Absent where the host has none, as on a page that is not a secure context. */
  hostCryptography(): HostCryptography | undefined;
  readonly curves: Curves;
  /** Only where the host finds a byte faster than the component can be handed the text. */
  readonly indexOfByte?: ((text: Uint8Array, byte: number, from: number) => number) | undefined;
  /** An array with a buffer of its own, which may hold stale bytes: overwrite every one. */
  allocateUnzeroed(length: number): Uint8Array<ArrayBuffer>;
  /** May free an array's whole buffer at once, so nothing must use that buffer again. */
  release?(bytes: Uint8Array): void;
}
