import { toHex } from "../base/bytes.ts";
import { checkOptions, invalidArgument, withOwnBytes } from "../base/options.ts";
import { decodeText } from "../base/text.ts";
import { importSigningKey, readEncryptionKey, readHmacKey } from "../crypto/keys.ts";
import { type Engine, loadEngine } from "../engine/index.ts";
import { AES_GCM, encrypt } from "./encryption.ts";
import {
  CAPSULE_VERSION,
  type CapsuleHeaders,
  checkHeaderValue,
  encodePayload,
  renderEnvelope,
} from "./envelope.ts";
import { headLastWriter, type WriteAt } from "./head-last.ts";
import { type Manifest, type ManifestFile, writeManifest } from "./manifest.ts";
import { type Given, type PackInput, payloadOf, readInput } from "./pack-input.ts";
import { checkConflicts, PACK_OPTIONS, type PackOptions } from "./pack-options.ts";
import { newContentKey, RECIPIENTS_HEADER } from "./recipients.ts";
import { ed25519Signing, hmacSigning, type Signing } from "./signature.ts";

/** What went into a capsule. */
export interface CapsuleFacts {
  headers: CapsuleHeaders;
  manifest: Manifest;
  payloadBytes: number;
}

/** The same, with the capsule's text as bytes. */
export interface Packed extends CapsuleFacts {
  text: Uint8Array;
}

/** A capsule that is yet to be written, once, in one of two ways. */
export interface PendingCapsule {
  toBytes(): Promise<Packed>;
  /** Never holds the text. Only a long capsule has it, if it is not compressed, signed or encrypted. */
  writeHeadLast?: ((write: WriteAt) => Promise<CapsuleFacts>) | undefined;
}

/**
 * Packs exact bytes into a text capsule.
 *
 * @example
 * const text = await pack({ name: "handoff.json", data }, { compression: "zstd", signingKey });
 */
export async function pack(input: PackInput, options: PackOptions = {}): Promise<string> {
  const given = readInput(input);
  // A file is read to be hashed and again to be encoded, and the caller could change it in between.
  for (const file of given.files) file.data = new Uint8Array(file.data);
  const { text } = await (await beginGiven(given, options)).toBytes();
  return decodeText(text);
}

/** For input that nothing changes during the call. `claims` are added to the manifest. */
export async function packBytes(
  input: PackInput,
  options: PackOptions,
  claims?: Pick<Manifest, "parcel">,
): Promise<Packed> {
  return (await beginGiven(readInput(input), options, claims)).toBytes();
}

/** Nothing may change the input until the capsule is written. */
export async function beginCapsule(
  input: PackInput,
  options: PackOptions,
): Promise<PendingCapsule> {
  return beginGiven(readInput(input), options);
}

async function beginGiven(
  given: Given,
  callersOptions: PackOptions,
  claims?: Pick<Manifest, "parcel">,
): Promise<PendingCapsule> {
  checkOptions(callersOptions, PACK_OPTIONS);
  const options = withOwnBytes(callersOptions, PACK_OPTIONS);
  checkConflicts(options);
  const engine = await loadEngine(options.engine);
  const signing = await chooseSigning(options, engine);
  const encryption = await chooseEncryption(options, engine);
  const createdAt = timestamp(options.createdAt ?? new Date());
  const payload = await payloadOf(given, engine);

  /** A bundle lists the same files whatever its hash, and a long list is dear to write twice. */
  let listed: { files: ManifestFile[]; manifest: Manifest; json: string } | undefined;

  function factsFor(payloadSha256: string): CapsuleFacts {
    const { files, headers: payloadHeaders } = payload.describe(payloadSha256);
    if (listed?.files !== files) {
      const manifest = Object.assign(manifestOf(files, options), claims);
      listed = { files, manifest, json: writeManifest(manifest, engine) };
    }
    const { manifest, json } = listed;
    const headers: CapsuleHeaders = {
      capsule_version: CAPSULE_VERSION,
      codec: "base64",
      capsule_manifest: json,
      compression: options.compression ?? "none",
      encryption: encryption ? AES_GCM : "none",
      encryption_key_id: options.encryptionKeyId,
      [RECIPIENTS_HEADER]: encryption?.wrapped,
      signature: "none",
      signature_key_id: options.keyId,
      created_by: manifest.created_by,
      created_at: createdAt,
      policy: "inspect-before-use",
      ...payloadHeaders,
      ...signing?.headers,
    };
    for (const name in headers)
      if (headers[name] !== undefined) checkHeaderValue(name, headers[name]);
    return { headers, manifest, payloadBytes: payload.size };
  }

  async function toBytes(): Promise<Packed> {
    const { bytes, digest } = payload.whole();
    const plaintext = options.compression === "zstd" ? engine.compress(bytes) : bytes;
    const encode = (body: Uint8Array) => encodePayload(body, roomForHead(given), engine);
    // Only encryption ties the payload's text to the headers. Any other is written during the hashing.
    const encodedEarly = encryption ? undefined : encode(plaintext);
    const facts = factsFor(toHex(await digest()));
    const { headers } = facts;
    const body = encryption ? await encrypt(headers, plaintext, encryption.key, engine) : plaintext;
    const encoded = encodedEarly ?? encode(body);
    await signing?.sign(headers, encoded.payloadText);
    return Object.assign(facts, { text: renderEnvelope(headers, encoded) });
  }

  const isPlain = options.compression !== "zstd" && !signing && !encryption;
  return {
    toBytes,
    writeHeadLast: isPlain ? headLastWriter(payload, factsFor, engine) : undefined,
  };
}

/** Enough for the usual headers, and for a manifest in which every character of a path is escaped. */
function roomForHead({ files }: Given): number {
  return files.reduce((room, { path }) => room + 128 + 6 * path.length, 2048);
}

async function chooseSigning(options: PackOptions, engine: Engine): Promise<Signing | undefined> {
  const { signingKey, hmacKey, inlinePublicKey = true } = options;
  if (hmacKey !== undefined) return hmacSigning(readHmacKey(hmacKey), engine);
  if (signingKey === undefined) return undefined;
  return ed25519Signing(await importSigningKey(signingKey), inlinePublicKey, engine);
}

async function chooseEncryption(
  { encryptionKey, recipients }: PackOptions,
  engine: Engine,
): Promise<{ key: Uint8Array; wrapped?: string } | undefined> {
  if (encryptionKey !== undefined) return { key: readEncryptionKey(encryptionKey, engine) };
  return recipients && newContentKey(recipients);
}

function manifestOf(files: readonly ManifestFile[], options: PackOptions): Manifest {
  return {
    capsule_type: options.capsuleType ?? "agent_handoff",
    created_by: options.createdBy ?? "local",
    task_id: options.taskId ?? "",
    delivery: options.delivery ?? { mode: "inline" },
    files: files.map(({ path, bytes, sha256 }) => ({ path, bytes, sha256 })),
    requested_capabilities: [...(options.requestedCapabilities ?? [])],
    policy_hints: { network_egress: false, sandbox_required: true, ...options.policyHints },
  };
}

function timestamp(date: Date): string {
  if (!(date instanceof Date) || Number.isNaN(date.getTime())) {
    throw invalidArgument("createdAt must be a valid Date");
  }
  return date.toISOString().replace(/\.\d+Z$/, "Z");
}
