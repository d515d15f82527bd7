import { equalBytes, toHex, utf8 } from "../../base/bytes.ts";
import { grouped } from "../../base/characters.ts";
import { AmpouleError } from "../../base/errors/index.ts";
import { checkOptions, invalidArgument, type OptionKinds } from "../../base/options.ts";
import { withDeadline } from "../../base/timers.ts";
import { type EngineName, loadEngine } from "../../engine/index.ts";
import type { EntryHeader } from "../tree/entries.ts";
import { ByteReader } from "./byte-reader.ts";
import type { OpenJob, Release } from "./chunks.ts";
import {
  DEFAULT_MAX_SECONDS,
  type Descriptor,
  readDescriptor,
  type VouchingCapsule,
} from "./descriptor.ts";
import {
  altered,
  CHUNK_BYTES,
  chunkKeyOf,
  damaged,
  FRAME_BYTES,
  headOf,
  invalid,
  MAGIC,
  readFrame,
} from "./format.ts";
import type { ParcelProgress } from "./pack.ts";
import { runInOrder } from "./pipeline.ts";
import { readPiece } from "./streams.ts";
import { type EntryCounts, Tally } from "./tally.ts";
import { type ParcelEntry, tarEntries } from "./tar-reader.ts";

/** Options of {@link readParcel}. The limits on size are options of `verify`, which comes first. */
export interface ReadParcelOptions {
  /** How long reading may take in all. One hour by default. */
  maxParcelSeconds?: number | undefined;
  onProgress?: ((progress: ParcelProgress) => void) | undefined;
  signal?: AbortSignal | undefined;
  engine?: EngineName | undefined;
}

const READ_PARCEL_OPTIONS: OptionKinds<ReadParcelOptions> = {
  maxParcelSeconds: "count",
  onProgress: "function",
  signal: "object",
  engine: "string",
};

/**
 * Gives the entries of the parcel that a verified capsule vouches for. Every byte that it hands on
 * is proven to be the sender's, but only a loop that runs to its end has seen the whole parcel. A
 * stream that is not read to its end is cancelled, with the error as the reason if there was one.
 *
 * @example
 * const capsule = await verify(text, { publicKey, identities });
 * for await (const entry of readParcel(capsule, response.body)) {
 *   if (entry.type === "file") await save(entry.name, entry.stream());
 * }
 */
export function readParcel(
  capsule: VouchingCapsule,
  parcel: ReadableStream<Uint8Array>,
  options: ReadParcelOptions = {},
): AsyncGenerator<ParcelEntry, void, undefined> {
  return readEntries(capsule, parcel, options);
}

/** `release` is for a caller that keeps no content: it is told of each chunk that has been passed. */
export async function* readEntries(
  capsule: VouchingCapsule,
  parcel: ReadableStream<Uint8Array>,
  options: ReadParcelOptions,
  release?: Release,
): AsyncGenerator<ParcelEntry, void, undefined> {
  if (!(parcel instanceof ReadableStream) || parcel.locked) {
    throw invalidArgument("a parcel is read from a ReadableStream that is not locked");
  }
  const reader = parcel.getReader();
  let chunks: AsyncGenerator<Uint8Array> | undefined;
  let failure: unknown;
  try {
    checkOptions(options, READ_PARCEL_OPTIONS);
    const descriptor = readDescriptor(Object(capsule), await loadEngine(options.engine));
    if (!descriptor) throw invalidArgument("this is not the verified capsule of a parcel");
    chunks = provenChunks(timedPieces(reader, options), descriptor, options, release);
    const { facts } = descriptor;
    const tally = new Tally();
    yield* tarEntries(chunks, facts.tar_bytes, (header) => admit(header, tally, facts));
    checkComplete(tally, facts);
  } catch (error) {
    failure = error;
    throw error;
  } finally {
    reader.cancel(failure).catch(() => {});
    await chunks?.return(undefined);
  }
}

/** The receiver has judged the parcel by its descriptor, so it may hold nothing more. */
function admit(header: EntryHeader, tally: Tally, facts: EntryCounts): void {
  tally.add(header);
  const { entries, links, executables } = tally;
  if (entries > facts.entries || links > facts.links || executables > facts.executables) {
    throw miscounted();
  }
}

function checkComplete({ entries, links, executables }: Tally, facts: EntryCounts): void {
  if (entries < facts.entries || links < facts.links || executables < facts.executables) {
    throw miscounted();
  }
}

function miscounted(): Error {
  return invalid("it holds other entries than its capsule says");
}

async function* provenChunks(
  pieces: AsyncIterator<Uint8Array>,
  descriptor: Descriptor,
  options: ReadParcelOptions,
  release: Release | undefined,
): AsyncGenerator<Uint8Array> {
  const engine = await loadEngine(options.engine);
  const totalBytes = descriptor.facts.tar_bytes;
  let digest = await engine.sha256(headOf(descriptor.publicKey));
  for await (const { place, statement, data } of runInOrder(jobsIn(pieces, descriptor, options))) {
    digest = await engine.sha256(digest, statement);
    if (place.isLast && toHex(digest) !== descriptor.facts.digest) {
      throw invalid("its sender signed it, but packed another with this capsule");
    }
    options.onProgress?.({ doneBytes: place.index * CHUNK_BYTES + data.length, totalBytes });
    yield data;
    release?.(data);
  }
}

async function* jobsIn(
  pieces: AsyncIterator<Uint8Array>,
  { facts, publicKey, secret }: Descriptor,
  { engine }: ReadParcelOptions,
): AsyncGenerator<OpenJob> {
  const key = secret && (await chunkKeyOf(secret, await loadEngine(engine)));
  const parcel: ByteReader = new ByteReader(pieces, () =>
    damaged(
      `the parcel is cut off after ${grouped(parcel.position)} of ${grouped(facts.bytes)} bytes`,
    ),
  );
  await checkHead(parcel, publicKey);
  for (let index = 0, left = facts.tar_bytes; ; index++, left -= CHUNK_BYTES) {
    const { place, length, signature } = readFrame(await parcel.readCopy(FRAME_BYTES), index);
    const end = parcel.position + length;
    const isLast = left <= CHUNK_BYTES;
    if (place.isLast !== isLast || (isLast ? end !== facts.bytes : end >= facts.bytes)) {
      throw altered(index);
    }
    const data = await parcel.readCopy(length);
    if (isLast && !(await parcel.isAtEnd())) throw damaged("the parcel goes on after its end");
    const size = Math.min(left, CHUNK_BYTES);
    yield { kind: "open", place, data, signature, publicKey, key, size, engine };
    if (isLast) return;
  }
}

async function checkHead(parcel: ByteReader, publicKey: Uint8Array): Promise<void> {
  const magic = await parcel.readCopy(MAGIC.length);
  if (!equalBytes(magic, utf8(MAGIC))) throw damaged("this is not a parcel");
  if (!equalBytes(await parcel.readCopy(publicKey.length), publicKey)) {
    throw damaged("this parcel belongs to another capsule");
  }
}

async function* timedPieces(
  reader: ReadableStreamDefaultReader<Uint8Array>,
  { maxParcelSeconds = DEFAULT_MAX_SECONDS, signal }: ReadParcelOptions,
): AsyncGenerator<Uint8Array> {
  const deadline = Date.now() + 1000 * maxParcelSeconds;
  for (let left = 1000 * maxParcelSeconds; left > 0; left = deadline - Date.now()) {
    const outcome = await withDeadline(left, signal, async (stop) => {
      try {
        return await readPiece(reader, stop);
      } catch (error) {
        if (stop.aborted && !signal?.aborted) return "late";
        throw error;
      }
    });
    if (outcome === undefined) return;
    if (outcome === "late") break;
    yield outcome;
  }
  const limit = grouped(maxParcelSeconds);
  throw new AmpouleError("LIMIT_EXCEEDED", `reading the parcel took over ${limit} seconds`, {
    hint: "to allow more, pass --max-parcel-seconds or maxParcelSeconds",
  });
}
