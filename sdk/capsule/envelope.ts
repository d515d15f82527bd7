/**
 * The text form of a capsule: markers, headers and the payload line. See
 * docs/internals/capsule-format.md.
 */

import { platform } from "#platform";
import { concat, utf8 } from "../base/bytes.ts";
import { byCodePoint, grouped } from "../base/characters.ts";
import { AmpouleError } from "../base/errors/index.ts";
import { encodedLength } from "../engine/base64.ts";
import type { Engine } from "../engine/index.ts";
import { MARKERS } from "../engine/search.ts";
import { type Block, findBlocks } from "./blocks.ts";
import { type Manifest, readManifest } from "./manifest.ts";

/** The headers that the format knows, in the order in which they are written. */
export const HEADER_ORDER: readonly string[] = [
  "capsule_version",
  "codec",
  "content_type",
  "capsule_manifest",
  "payload_sha256",
  "compression",
  "encryption",
  "encryption_key_id",
  "encryption_nonce",
  "encryption_tag",
  "signature",
  "signature_key_id",
  "signature_public_key_fingerprint",
  "signature_public_key_encoding",
  "signature_public_key",
  "signature_value_encoding",
  "signature_value",
  "created_by",
  "created_at",
  "policy",
  "filename",
];

/** The component refuses a capsule that lacks any of these. */
type RequiredHeader =
  | "capsule_version"
  | "codec"
  | "content_type"
  | "payload_sha256"
  | "compression"
  | "encryption"
  | "signature"
  | "created_by"
  | "created_at"
  | "policy";

export type CapsuleHeaders = Record<RequiredHeader, string> & Record<string, string | undefined>;

export interface Envelope {
  headers: CapsuleHeaders;
  manifest: Manifest | null;
  /** Still encoded, and a view of the text that was parsed. */
  payloadText: Uint8Array;
}

export const CAPSULE_VERSION = "0.1";
export const MAX_HEADERS = 256;
const MAX_HEAD_BYTES = 64 * 2 ** 20;
/** Inherits no name, not even `__proto__`. V8 keeps its heirs small, but not a bare object like it. */
const NO_HEADERS: object = /* @__PURE__ */ Object.freeze(Object.create(null));
const LF = 0x0a;
const CR = 0x0d;

/** Reads the first capsule of a text as it stands, and verifies nothing. */
export function parseEnvelope(text: Uint8Array, engine: Engine): Envelope {
  const block = findBlocks(text, engine).find(({ lost }) => lost !== "head");
  if (!block) throw new AmpouleError("CAPSULE_NOT_FOUND", "missing capsule begin marker");
  return parseBlock(text, block, engine);
}

export function parseBlock(text: Uint8Array, block: Block, engine: Engine): Envelope {
  const { start, divider, bodyEnd, lost } = block;
  if (lost) throw truncation(block);
  if (!divider) throw new AmpouleError("CAPSULE_MALFORMED", "missing capsule payload marker");
  const head = text.subarray(start + MARKERS.begin.length, divider.start);
  // The component has this limit too, but only once it has been given a copy.
  checkHeadSize(head.length);
  const headers: CapsuleHeaders = Object.create(NO_HEADERS);
  for (const { name, value } of engine.readHeaders(head)) headers[name] = value;
  return {
    headers,
    manifest:
      headers.capsule_manifest === undefined ? null : readManifest(headers.capsule_manifest),
    payloadText: lessOuterBreaks(text, divider.end, bodyEnd),
  };
}

export function truncation({ lost, divider }: Block, hint?: string): AmpouleError {
  const marker = lost === "head" ? "begin" : divider ? "end" : "payload";
  return new AmpouleError("CAPSULE_TRUNCATED", `missing capsule ${marker} marker`, { hint });
}

function lessOuterBreaks(text: Uint8Array, start: number, end: number): Uint8Array {
  if (text[start] === CR) start++;
  if (text[start] === LF) start++;
  if (end > start && text[end - 1] === LF) end--;
  if (end > start && text[end - 1] === CR) end--;
  return text.subarray(start, end);
}

function checkHeadSize(bytes: number): void {
  if (bytes <= MAX_HEAD_BYTES) return;
  const limit = grouped(MAX_HEAD_BYTES);
  throw new AmpouleError("LIMIT_EXCEEDED", `capsule headers are over the limit of ${limit} bytes`);
}

/** Adds a signature's headers, once the payload text that it covers exists. */
export type Sign = (headers: CapsuleHeaders, payloadText: Uint8Array) => Promise<void>;

/** A payload's text, in a buffer that has room for the rest of its capsule. */
export interface EncodedPayload {
  payloadText: Uint8Array;
  buffer: Uint8Array;
}

export const TAIL: string = `\n${MARKERS.end}\n`;

/** Encodes the payload straight into its place in the capsule, so that it is never copied. */
export function encodePayload(
  payload: Uint8Array,
  roomForHead: number,
  engine: Engine,
): EncodedPayload {
  const payloadEnd = roomForHead + encodedLength(payload.length);
  const buffer = platform.allocateUnzeroed(payloadEnd + TAIL.length).fill(0, 0, roomForHead);
  buffer.set(utf8(TAIL), payloadEnd);
  return { payloadText: engine.encodeBase64(payload, buffer.subarray(roomForHead)), buffer };
}

/** A head that outgrew its room costs a copy. */
export function renderEnvelope(
  headers: CapsuleHeaders,
  { payloadText, buffer }: EncodedPayload,
): Uint8Array {
  const head = renderHead(headers);
  const room = payloadText.byteOffset;
  if (head.length > room) return concat([head, buffer.subarray(room)]);
  buffer.set(head, room - head.length);
  return buffer.subarray(room - head.length);
}

export function renderHead(headers: CapsuleHeaders): Uint8Array {
  const others = Object.keys(headers).filter((name) => !HEADER_ORDER.includes(name));
  const lines = headerLines(headers, [...HEADER_ORDER, ...others.sort(byCodePoint)]);
  const head = utf8(`${MARKERS.begin}\n${lines}${MARKERS.payload}\n`);
  checkHeadSize(head.length);
  return head;
}

/** A line for each of the names that has a value. */
export function headerLines(
  headers: CapsuleHeaders,
  names: string[] = Object.keys(headers),
): string {
  let lines = "";
  for (const name of names) if (headers[name] !== undefined) lines += `${name}: ${headers[name]}\n`;
  return lines;
}

/** Values are written raw, so one that a reader would cut or trim must never be written. */
export function checkHeaderValue(name: string, value: unknown): void {
  const fault = faultOf(value);
  if (fault) throw new AmpouleError("INVALID_ARGUMENT", `${name} must not ${fault}`);
}

function faultOf(value: unknown): string | undefined {
  if (typeof value !== "string") return "be anything but a string";
  if (value === "") return "be empty";
  if (/[\p{Cc}\p{Cs}\u2028\u2029]/u.test(value)) return "hold a control character or line break";
  if (/^\p{White_Space}/u.test(value) || /\p{White_Space}/u.test(value.slice(-1))) {
    return "start or end with white space";
  }
  if (Object.values(MARKERS).some((marker) => value.includes(marker)))
    return "hold a capsule marker";
  return undefined;
}
