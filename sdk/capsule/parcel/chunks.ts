/** The work on one chunk, which needs nothing from any other and so can be done on any thread. */
import { concat } from "../../base/bytes.ts";
import { AmpouleError } from "../../base/errors/index.ts";
import { verifyEd25519 } from "../../crypto/ed25519.ts";
import { type Engine, type EngineName, loadEngine } from "../../engine/index.ts";
import { altered, type ChunkPlace, invalid, nonceOf, statementOf, TAG_BYTES } from "./format.ts";

const NO_ASSOCIATED_DATA = /* @__PURE__ */ new Uint8Array();
/**
 * With this many entries in a chunk, opening their files keeps a core from compressing, so a quicker
 * search is used. Such chunks have size to spare: unlike tar's, our headers are sorted and undated.
 */
const CROWDED_FROM = 1000;

/** `data` is the only array on its buffer, and whoever is handed it may take the buffer away. */
interface Job {
  data: Uint8Array;
  key: Uint8Array | undefined;
  engine: EngineName | undefined;
}

export interface SealJob extends Job {
  kind: "seal";
  index: number;
  isLast: boolean;
  compress: boolean;
  /** How many entries start in the chunk. */
  entries: number;
}

export interface OpenJob extends Job {
  kind: "open";
  place: ChunkPlace;
  publicKey: Uint8Array;
  signature: Uint8Array;
  /** How much of the tar stream it must hold. */
  size: number;
}

export type ChunkJob = SealJob | OpenJob;

export interface ChunkResult {
  place: ChunkPlace;
  statement: Uint8Array;
  /** The body of a sealed chunk, or the content of an opened one. */
  data: Uint8Array;
  /** A sealing job's own array, unless that is the body. To fill it again is quicker than a new one. */
  spare?: Uint8Array | undefined;
}

/** Told of an array whose buffer is no longer needed, and may free it. */
export type Release = (bytes: Uint8Array) => void;

export function runChunkJob(job: ChunkJob, release: Release = () => {}): Promise<ChunkResult> {
  return job.kind === "seal" ? seal(job, release) : open(job, release);
}

async function seal(job: SealJob, release: Release): Promise<ChunkResult> {
  const { index, isLast, key } = job;
  const engine = await loadEngine(job.engine);
  let { data } = job;
  let isCompressed = false;
  if (job.compress) {
    const frame = engine.compress(data, job.entries >= CROWDED_FROM ? "speed" : "size");
    isCompressed = frame.length < data.length;
    if (isCompressed) data = frame;
    else release(frame);
  }
  const place = { index, isLast, isCompressed };
  if (key) {
    const { ciphertext, tag } = await engine.seal(key, nonceOf(place), NO_ASSOCIATED_DATA, data);
    if (isCompressed) release(data);
    data = concat([ciphertext, tag]);
    release(ciphertext);
  }
  const spare = data === job.data ? undefined : job.data;
  return { place, statement: await statementOf(place, data, engine), data, spare };
}

/**
 * Every recipient knows the key, and could make a valid tag for a chunk of their own. So it is the
 * signature that proves a chunk, and nothing is decrypted or decompressed before it has.
 */
async function open(job: OpenJob, release: Release): Promise<ChunkResult> {
  const { place, key, size } = job;
  const engine = await loadEngine(job.engine);
  let { data } = job;
  const statement = await statementOf(place, data, engine);
  if (!(await verifyEd25519(job.publicKey, statement, job.signature))) throw altered(place.index);
  if (key) {
    const [ciphertext, tag] = [data.subarray(0, -TAG_BYTES), data.subarray(-TAG_BYTES)];
    const plaintext = await engine.open(key, nonceOf(place), NO_ASSOCIATED_DATA, ciphertext, tag);
    if (!plaintext) throw invalid(`chunk ${place.index} does not decrypt`);
    release(data);
    data = plaintext;
  }
  if (place.isCompressed) {
    const content = decompress(data, size, engine);
    if (!content) throw invalid(`chunk ${place.index} does not decompress`);
    release(data);
    data = content;
  }
  if (data.length !== size) throw invalid(`chunk ${place.index} does not hold ${size} bytes`);
  return { place, statement, data };
}

function decompress(frames: Uint8Array, size: number, engine: Engine): Uint8Array | undefined {
  try {
    return frames.length < size ? engine.decompress(frames, size) : undefined;
  } catch (error) {
    if (error instanceof AmpouleError) return undefined;
    throw error;
  }
}
