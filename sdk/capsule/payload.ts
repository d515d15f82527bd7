/** From a parsed envelope to the files that it holds. */
import { platform } from "#platform";
import type { Budget } from "../base/budget.ts";
import { toHex } from "../base/bytes.ts";
import { clip, grouped } from "../base/characters.ts";
import { AmpouleError } from "../base/errors/index.ts";
import { decodedLength } from "../engine/base64.ts";
import type { Engine } from "../engine/index.ts";
import type { Bundle } from "../engine/parser.ts";
import type { PendingDigest } from "../engine/platform.ts";
import { checkEntries } from "./bundle.ts";
import { type DecryptionKeys, prepareDecryption } from "./encryption.ts";
import type { CapsuleHeaders, Envelope } from "./envelope.ts";
import { checkPaths } from "./paths.ts";
import { readTree, type Tree } from "./tree/bundle-tree.ts";
import { readAsWritten } from "./written-bundle.ts";

export const FILE_TYPE = "application/octet-stream";
export const BUNDLE_TYPE = "application/vnd.agent.bundle+json";
export const UNNAMED_FILE = "payload.bin";
export const MAX_PAYLOAD_BYTES: number = 256 * 2 ** 20;
/** The copies of a shorter payload stay in the processor's cache, and cost next to nothing. */
const LONG_TEXT = 2 ** 19;

/** A file that came out of a capsule. Its name is relative, separated by `/`, and safe to create. */
export interface CapsuleFile {
  name: string;
  data: Uint8Array;
}

/** What it takes to open a payload, besides its envelope. */
export interface PayloadSettings extends DecryptionKeys {
  engine: Engine;
  maxPayloadBytes: number;
}

export interface Contents {
  payloadBytes: number;
  files: CapsuleFile[];
  tree: Tree | undefined;
}

/** The payload's files, once its hash is right, their paths are safe and the manifest agrees. */
export async function openPayload(
  envelope: Envelope,
  settings: PayloadSettings,
  budget: Budget,
): Promise<Contents> {
  const { headers } = envelope;
  const { engine } = settings;
  if (headers.content_type !== BUNDLE_TYPE) {
    const { payload, earlyDigest } = await recover(envelope, settings, budget);
    checkHash(await (earlyDigest?.() ?? engine.sha256(payload)), headers);
    return singleFile(payload, envelope, engine);
  }
  const { size, digest, bundle } =
    readPlainBundle(envelope, settings, budget) ??
    (await recoverBundle(envelope, settings, budget));
  try {
    return { payloadBytes: size, ...(await bundledFiles(bundle, headers, engine)) };
  } finally {
    // A wrong hash overrides any other outcome: it says that the capsule was damaged on its way.
    checkHash(await digest(), headers);
  }
}

/** What a payload that is a bundle holds. None of its hashes has been compared yet. */
interface BundlePayload {
  size: number;
  digest: PendingDigest;
  bundle: Bundle;
}

/** A quicker way for a long, plain bundle. It refuses nothing: `recoverBundle` names any fault. */
function readPlainBundle(
  envelope: Envelope,
  settings: PayloadSettings,
  budget: Budget,
): BundlePayload | undefined {
  const { payloadText: text, manifest } = envelope;
  const { engine } = settings;
  if (text.length < LONG_TEXT || !manifest || !isPlainAndFits(envelope, settings)) return undefined;
  const size = decodedLength(text);
  const hash = size && engine.streamSha256?.(size);
  if (!hash) return undefined;
  let bundle: Bundle | undefined;
  let digest: PendingDigest;
  try {
    bundle = readAsWritten({ text, size, claims: manifest.files }, hash, engine);
  } finally {
    digest = hash.end();
  }
  if (bundle) budget.spend("bytes", size);
  return bundle && { size, digest, bundle };
}

async function recoverBundle(
  envelope: Envelope,
  settings: PayloadSettings,
  budget: Budget,
): Promise<BundlePayload> {
  const { engine } = settings;
  const { payload, earlyDigest } = await recover(envelope, settings, budget);
  const digest = earlyDigest ?? engine.sha256InParallel(payload);
  try {
    return { size: payload.length, digest, bundle: engine.readBundle(payload) };
  } catch (error) {
    checkHash(await digest(), envelope.headers);
    throw error;
  } finally {
    platform.release?.(payload);
  }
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
async function recover(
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

function checkHash(digest: Uint8Array, headers: CapsuleHeaders): void {
  if (toHex(digest) === headers.payload_sha256.toLowerCase()) return;
  throw new AmpouleError("PAYLOAD_HASH_MISMATCH", "payload SHA256 mismatch");
}

function singleFile(data: Uint8Array, envelope: Envelope, engine: Engine): Contents {
  const { headers } = envelope;
  const { capsule_manifest: manifest, content_type: type, filename = "" } = headers;
  if (manifest && type !== FILE_TYPE) {
    throw unsupported(`unsupported content type for manifest verification: ${clip(type)}`);
  }
  const path = filename.slice(filename.lastIndexOf("/") + 1) || UNNAMED_FILE;
  checkPaths([path]);
  const sha256 = headers.payload_sha256.toLowerCase();
  const [claim, another] = envelope.manifest?.files ?? [];
  const isListed = claim?.path === path && claim.bytes === data.length && claim.sha256 === sha256;
  // The component would read the manifest anew, so it is asked only to judge a difference.
  if (manifest && (!isListed || another)) {
    engine.matchFile(manifest, { path, size: data.length, sha256 });
  }
  return { payloadBytes: data.length, files: [{ name: path, data }], tree: undefined };
}

async function bundledFiles(
  bundle: Bundle,
  headers: CapsuleHeaders,
  engine: Engine,
): Promise<Pick<Contents, "files" | "tree">> {
  const { files, tree } = await checkEntries(bundle, engine);
  const paths = files.map(({ path }) => path);
  checkPaths(paths);
  if (headers.capsule_manifest) {
    const held = files.map(({ path, bytes, sha256 }) => ({ path, size: bytes, sha256 }));
    engine.matchBundle(headers.capsule_manifest, held);
  }
  return {
    files: files.map(({ path, data }) => ({ name: path, data })),
    tree: tree === undefined ? undefined : readTree(tree, paths),
  };
}

function tooLarge(limit: number): AmpouleError {
  return new AmpouleError("PAYLOAD_TOO_LARGE", "payload exceeds maximum allowed size", {
    hint: `the policy's max_payload_bytes is ${grouped(limit)}`,
  });
}

function unsupported(message: string): AmpouleError {
  return new AmpouleError("CAPSULE_UNSUPPORTED", message);
}
