import { randomBytes, toHex } from "../../base/bytes.ts";
import { grouped } from "../../base/characters.ts";
import {
  checkOptions,
  invalidArgument,
  type OptionKinds,
  withOwnBytes,
} from "../../base/options.ts";
import { decodeText } from "../../base/text.ts";
import { throwIfAborted } from "../../base/timers.ts";
import { ed25519Signer } from "../../crypto/ed25519.ts";
import { KEY_BYTES } from "../../crypto/keys.ts";
import { loadEngine } from "../../engine/index.ts";
import { type Packed, packBytes } from "../pack.ts";
import { PACK_OPTIONS, type PackOptions } from "../pack-options.ts";
import type { SealJob } from "./chunks.ts";
import {
  DESCRIPTOR_NAME,
  type Descriptor,
  MAX_URI_LENGTH,
  PARCEL_VERSION,
  type ParcelFacts,
  writeDescriptor,
} from "./descriptor.ts";
import { chunkKeyOf, headOf, writeFrame } from "./format.ts";
import { type ParcelInput, sourceOf } from "./inputs.ts";
import { runInOrder } from "./pipeline.ts";
import { onStream } from "./streams.ts";
import { type TarSource, TarWriter } from "./tar-writer.ts";

/** How far packing or reading a parcel has come, in bytes of its tar stream. */
export interface ParcelProgress {
  doneBytes: number;
  /** Unknown while packing. */
  totalBytes: number | undefined;
}

/** Options of {@link packParcel}. Compression and encryption apply to the parcel. */
export interface PackParcelOptions extends PackOptions {
  /** Where the parcel will be hosted. In an encrypted capsule, only recipients can read it. */
  uri?: string | undefined;
  onProgress?: ((progress: ParcelProgress) => void) | undefined;
  signal?: AbortSignal | undefined;
}

const PACK_PARCEL_OPTIONS: OptionKinds<PackParcelOptions> = {
  ...PACK_OPTIONS,
  uri: "string",
  onProgress: "function",
  signal: "object",
};

/** The random values of one parcel. */
export interface ParcelKeys {
  signingSeed: Uint8Array;
  secret: Uint8Array;
}

/**
 * Writes a parcel of any size to a stream, and returns the small capsule that vouches for it. The
 * stream is closed once the parcel is whole, and aborted if anything fails.
 *
 * @example
 * const entries = [{ name: "model.bin", size: blob.size, data: blob.stream() }];
 * const capsule = await packParcel(entries, upload, { signingKey, recipients, uri });
 */
export async function packParcel(
  entries: Iterable<ParcelInput> | AsyncIterable<ParcelInput>,
  destination: WritableStream<Uint8Array>,
  options: PackParcelOptions = {},
): Promise<string> {
  return decodeText((await packParcelBytes(sourceOf(entries), destination, options)).text);
}

export async function packParcelBytes(
  source: TarSource,
  destination: WritableStream<Uint8Array>,
  given: PackParcelOptions,
  keys: ParcelKeys = { signingSeed: randomBytes(KEY_BYTES), secret: randomBytes(KEY_BYTES) },
): Promise<Packed & { parcel: ParcelFacts }> {
  if (!(destination instanceof WritableStream) || destination.locked) {
    throw invalidArgument("a parcel is written to a WritableStream that is not locked");
  }
  const writer = destination.getWriter();
  try {
    checkOptions(given, PACK_PARCEL_OPTIONS);
    const options = withOwnBytes(given, PACK_PARCEL_OPTIONS);
    await checkArguments(options);
    const descriptor = await writeParcel(source, writer, keys, options);
    const text = writeDescriptor(descriptor, await loadEngine(options.engine));
    const capsule = await packCapsule(text, options);
    await onStream(writer.close(), options.signal);
    return { ...capsule, parcel: descriptor.facts };
  } catch (error) {
    writer.abort(error).catch(() => {});
    throw error;
  }
}

async function checkArguments(options: PackParcelOptions): Promise<void> {
  const { uri, compression = "none" } = options;
  if (uri !== undefined && (uri.length > MAX_URI_LENGTH || !URL.canParse(uri))) {
    throw invalidArgument(`uri must be a URL of at most ${grouped(MAX_URI_LENGTH)} characters`);
  }
  // A bad key or label should not come to light only after gigabytes.
  await packCapsule("", options, compression);
}

function packCapsule(
  descriptor: string,
  { uri: _uri, onProgress: _onProgress, signal: _signal, ...options }: PackParcelOptions,
  compression: PackOptions["compression"] = "none",
): Promise<Packed> {
  const file = { name: DESCRIPTOR_NAME, data: descriptor };
  return packBytes(file, { ...options, compression }, { parcel: PARCEL_VERSION });
}

async function writeParcel(
  source: TarSource,
  writer: WritableStreamDefaultWriter<Uint8Array>,
  keys: ParcelKeys,
  options: PackParcelOptions,
): Promise<Descriptor> {
  const { signal, onProgress } = options;
  const engine = await loadEngine(options.engine);
  const signer = await ed25519Signer(keys.signingSeed);
  const secret = (options.encryptionKey ?? options.recipients) ? keys.secret : undefined;
  const key = secret && (await chunkKeyOf(secret, engine));
  const tar = new TarWriter();
  const chunks = source.writeTo(tar, signal);
  let [bytes, tarBytes] = [0, 0];

  async function* jobs(): AsyncGenerator<SealJob> {
    const compress = options.compression === "zstd";
    let index = 0;
    for await (const chunk of chunks) {
      throwIfAborted(signal);
      tarBytes += chunk.data.length;
      onProgress?.({ doneBytes: tarBytes, totalBytes: undefined });
      yield { kind: "seal", index: index++, ...chunk, compress, key, engine: options.engine };
    }
  }
  const write = (piece: Uint8Array): Promise<void> => {
    bytes += piece.length;
    return onStream(writer.write(piece), signal);
  };

  const head = headOf(signer.publicKey);
  let digest = await engine.sha256(head);
  await write(head);
  for await (const { place, statement, data, spare } of runInOrder(jobs())) {
    if (spare) tar.reuse(spare);
    digest = await engine.sha256(digest, statement);
    await write(writeFrame(place, data.length, await signer.sign(statement)));
    await write(data);
  }
  const { entries, links, executables } = source.counts;
  const counts = { bytes, tar_bytes: tarBytes, entries, links, executables };
  const facts = { uri: options.uri ?? null, ...counts, digest: toHex(digest) };
  return { facts, publicKey: signer.publicKey, secret };
}
