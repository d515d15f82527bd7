import { AmpouleError } from "../../sdk/base/errors/index.ts";
import { checkOptions, invalidArgument, type OptionKinds } from "../../sdk/base/options.ts";
import { throwIfAborted } from "../../sdk/base/timers.ts";
import type { ReadParcelOptions } from "../../sdk/capsule/parcel/index.ts";
import type { EntryHeader } from "../../sdk/capsule/tree/entries.ts";
import { VERIFY_OPTIONS, type VerifyOptions } from "../../sdk/receiver/receiver.ts";
import type { VerifyResult } from "../../sdk/receiver/report/verify.ts";
import { verify } from "../../sdk/receiver/verify.ts";
import { checkPath } from "./files.ts";
import { OutputDirectory } from "./output-directory.ts";
import { readParcelFile } from "./parcel/file.ts";
import { capsuleSource, parcelSource, selecting, type TreeSource } from "./tree/source.ts";

/** Options of {@link unpackToDirectory} and {@link listContents}. */
export interface UnpackOptions extends VerifyOptions, ReadParcelOptions {
  /** The parcel that the capsule vouches for. It is not touched until the capsule has passed. */
  parcel?: string | ReadableStream<Uint8Array> | undefined;
  /** Takes only these files or folders. All of a parcel is still read and checked. */
  only?: readonly string[] | undefined;
}

const UNPACK_OPTIONS: OptionKinds<UnpackOptions> = {
  ...VERIFY_OPTIONS,
  parcel: "stream",
  only: "list",
  maxParcelSeconds: "count",
  onProgress: "function",
  signal: "object",
};

/** What {@link unpackToDirectory} returns. */
export interface UnpackResult extends VerifyResult {
  /** The files that were written: absolute, with links resolved. */
  paths: string[];
  /** The executable hooks among them, which git runs unasked. */
  gitHooks: string[];
}

/** What {@link listContents} returns. */
export interface ListResult extends VerifyResult {
  entries: EntryHeader[];
}

/**
 * Verifies the first capsule in a text and writes all that it or its parcel holds, or nothing. The
 * directory must be absent, empty, or hold just that already.
 *
 * @example
 * await unpackToDirectory(text, "got", { parcel: "build.parcel", publicKey, identities });
 */
export async function unpackToDirectory(
  text: string | Uint8Array,
  directory: string,
  options: UnpackOptions = {},
): Promise<UnpackResult> {
  const output = new OutputDirectory(checkPath(directory));
  const { verified, source } = await openContents(text, options);
  const { files, gitHooks } = await output.writeTree("", source);
  return { ...verified, paths: files, gitHooks };
}

/** Checks all that {@link unpackToDirectory} checks, and lists what it would write. */
export async function listContents(
  text: string | Uint8Array,
  options: UnpackOptions = {},
): Promise<ListResult> {
  const { verified, source } = await openContents(text, options);
  const entries: EntryHeader[] = [];
  for await (const entry of await source()) {
    const { type, name } = entry;
    entries.push(
      type === "file" ? { type, name, size: entry.size, executable: entry.executable } : entry,
    );
  }
  return { ...verified, entries };
}

async function openContents(
  text: string | Uint8Array,
  options: UnpackOptions,
): Promise<{ verified: VerifyResult; source: TreeSource }> {
  checkOptions(options, UNPACK_OPTIONS);
  const { parcel, only, maxParcelSeconds, onProgress, signal, ...checks } = options;
  const verified = await verify(text, checks);
  throwIfAborted(signal);
  if (!verified.parcel) {
    if (parcel !== undefined) throw invalidArgument("a parcel was given, but the capsule has none");
    return { verified, source: selecting(only, capsuleSource(verified)) };
  }
  if (parcel === undefined) throw parcelMissing(verified.parcel.uri !== null);
  const reading = { maxParcelSeconds, onProgress, signal, engine: checks.engine };
  return { verified, source: selecting(only, parcelSource(verified, opener(parcel), reading)) };
}

function opener(parcel: string | ReadableStream<Uint8Array>): () => ReadableStream<Uint8Array> {
  if (typeof parcel === "string") return () => readParcelFile(checkPath(parcel));
  const unread = [parcel];
  return () => {
    const stream = unread.pop();
    if (stream) return stream;
    throw new AmpouleError("TARGET_OCCUPIED", "another process wrote to the directory meanwhile");
  };
}

function parcelMissing(isHosted: boolean): AmpouleError {
  return new AmpouleError(
    "PARCEL_MISSING",
    "the capsule's files are in a parcel, and none was given",
    {
      hint: `pass --parcel or parcel${isHosted ? ", or let ingest download it" : ""}`,
    },
  );
}
