/** From a payload's text to its bytes, within the limit on their size. */
import type { Budget } from "../base/budget.ts";
import { clip, grouped } from "../base/characters.ts";
import { AmpouleError } from "../base/errors/index.ts";
import { decodedLength } from "../engine/base64.ts";
import type { Engine } from "../engine/index.ts";
import type { PendingDigest, Sha256Stream } from "../engine/platform.ts";
import { type DecryptionKeys, prepareDecryption } from "./encryption.ts";
import type { Envelope } from "./envelope.ts";

/** The copies of a shorter payload stay in the processor's cache, and cost next to nothing. */
const LONG_TEXT = 2 ** 19;

/** What it takes to open a payload, besides its envelope. */
export interface PayloadSettings extends DecryptionKeys {
  engine: Engine;
  maxPayloadBytes: number;
  /** The caller only reports on the capsule, so its file may be checked and left out of the result. */
  isReportOnly?: boolean;
}

/**
 * Lets `read` go once through a long, plain payload, which is hashed on the way and never held. This
 * refuses nothing: where it finds nothing, `recover` starts afresh and names any fault.
 */
export function skim<Found>(
  envelope: Envelope,
  settings: PayloadSettings,
  budget: Budget,
  read: (hash: Sha256Stream, size: number) => Found | false | undefined,
): { found: Found; size: number; digest: PendingDigest } | undefined {
  const { payloadText: text } = envelope;
  if (text.length < LONG_TEXT || !isPlainAndFits(envelope, settings)) return undefined;
  const size = decodedLength(text);
  const hash = size && settings.engine.streamSha256?.(size);
  if (!hash) return undefined;
  let found: Found | false | undefined;
  let digest: PendingDigest;
  try {
    found = read(hash, size);
  } finally {
    digest = hash.end();
  }
  if (!found) return undefined;
  budget.spend("bytes", size);
  return { found, size, digest };
}

/** Whether the payload's text is nothing but its base64, and too short for it to pass the limit. */
function isPlainAndFits({ headers, payloadText }: Envelope, settings: PayloadSettings): boolean {
  const { codec, compression, encryption } = headers;
  const isPlain = codec === "base64" && compression === "none" && encryption === "none";
  return isPlain && payloadText.length <= (settings.maxPayloadBytes * 4) / 3;
}

interface Recovered {
  payload: Uint8Array;
  /** Only if the payload could be hashed while it was decoded. */
  earlyDigest: PendingDigest | undefined;
}

/** Decodes, decrypts and decompresses the payload, and checks its size. */
export async function recover(
  envelope: Envelope,
  settings: PayloadSettings,
  budget: Budget,
): Promise<Recovered> {
  const { headers, payloadText } = envelope;
  const { engine, maxPayloadBytes } = settings;
  const decrypt =
    headers.encryption === "none" ? undefined : await prepareDecryption(headers, settings, engine);
  if (headers.codec !== "base64") {
    throw unsupported(`unknown capsule codec: ${clip(headers.codec)}`);
  }
  const mayHashEarly = isPlainAndFits(envelope, settings);
  const hash = mayHashEarly ? engine.beginSha256(payloadText.length) : undefined;
  // One unbroken line, as it is written, passes through a window. Any other text is copied in whole.
  const unbroken = engine.decodeBase64(payloadText, hash);
  const earlyDigest = hash?.end();
  const decoded = unbroken ?? engine.decodePayload(payloadText);
  const decrypted = decrypt ? await decrypt(decoded) : decoded;
  const payload = decompress(headers.compression, decrypted, settings, budget);
  budget.spend("bytes", payload.length);
  if (payload.length > maxPayloadBytes) throw tooLarge(maxPayloadBytes);
  return { payload, earlyDigest: unbroken && earlyDigest };
}

function decompress(
  mode: string,
  bytes: Uint8Array,
  { engine, maxPayloadBytes: limit }: PayloadSettings,
  budget: Budget,
): Uint8Array {
  if (mode === "none") return bytes;
  if (mode !== "zstd") throw unsupported(`unsupported compression mode: ${clip(mode)}`);
  // No compressor grows its input by this much, and frames that are mostly framing decode slowly.
  if (bytes.length > limit + limit / 64 + 1024) throw tooLarge(limit);
  let inflated = 0;
  try {
    return engine.decompress(bytes, limit, (size) => {
      inflated = size;
    });
  } catch (error) {
    // The work is charged although it gave nothing, or a thread of bad capsules would have no bound.
    const isFull = error instanceof AmpouleError && error.code === "LIMIT_EXCEEDED";
    budget.spend("bytes", isFull ? limit : inflated);
    throw isFull ? tooLarge(limit) : error;
  }
}

function tooLarge(limit: number): AmpouleError {
  return new AmpouleError("PAYLOAD_TOO_LARGE", "payload exceeds maximum allowed size", {
    hint: `the policy's max_payload_bytes is ${grouped(limit)}`,
  });
}

export function unsupported(message: string): AmpouleError {
  return new AmpouleError("CAPSULE_UNSUPPORTED", message);
}
