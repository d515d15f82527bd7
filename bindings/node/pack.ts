import { resolve } from "node:path";
import {
  checkOptions,
  invalidArgument,
  type OptionKinds,
  withOwnBytes,
} from "../../sdk/base/options.ts";
import { decodeText } from "../../sdk/base/text.ts";
import {
  beginCapsule,
  type CapsuleFacts,
  type Packed,
  type PendingCapsule,
} from "../../sdk/capsule/pack.ts";
import { PACK_OPTIONS } from "../../sdk/capsule/pack-options.ts";
import type { PackParcelOptions } from "../../sdk/capsule/parcel/index.ts";
import type { ParcelFacts } from "../../sdk/index.ts";
import { checkDistinct, checkPath, onDisk, writeWhole } from "./files.ts";
import { checkOutput } from "./own-files.ts";
import { releaseIfWorthwhile } from "./release.ts";
import { isWrittenInPlace, writeInAnyOrder } from "./staged-file.ts";
import { listTree, type TreeOptions } from "./tree/read.ts";

/** Options of {@link packPath} and {@link packToFile}. */
export interface PackPathOptions extends PackParcelOptions, TreeOptions {
  /** Puts the files, of any size, into a parcel at this path or stream, which the capsule vouches for. */
  parcel?: string | WritableStream<Uint8Array> | undefined;
}

const PACK_PATH_OPTIONS: OptionKinds<PackPathOptions> = {
  ...PACK_OPTIONS,
  exclude: "list",
  gitignore: "boolean",
  onWarning: "function",
  parcel: "stream",
  uri: "string",
  onProgress: "function",
  signal: "object",
};

/** What went into a capsule. */
export interface PackReport {
  codec: string;
  content_type: string;
  payload_bytes: number;
  payload_sha256: string;
  delivery_mode: string | undefined;
  parcel?: ParcelFacts;
}

export type TreeFacts = CapsuleFacts & { parcel?: ParcelFacts };

/** Its parcel, if it has one, is written already. */
export interface PendingTree extends PendingCapsule {
  toBytes(): Promise<Packed & TreeFacts>;
}

/** Packs a file, or a directory as a bundle, and returns the capsule. */
export async function packPath(path: string, options: PackPathOptions = {}): Promise<string> {
  const { text } = await (await beginTree(path, options)).toBytes();
  return decodeText(text);
}

/** Like {@link packPath}, but creates or replaces the file `out`, all at once, and is faster. */
export async function packToFile(
  path: string,
  out: string,
  options: PackPathOptions = {},
): Promise<PackReport & { capsule: string }> {
  checkDistinct(checkPath(out), [checkPath(path)]);
  const facts = await writeCapsule(await beginTree(path, options, out), out);
  return { ...packReport(facts), capsule: out };
}

export async function writeCapsule(capsule: PendingTree, out: string): Promise<TreeFacts> {
  if (capsule.writeHeadLast && !isWrittenInPlace(out)) {
    return writeInAnyOrder(out, capsule.writeHeadLast);
  }
  const { text, ...facts } = await capsule.toBytes();
  writeWhole(out, text);
  releaseIfWorthwhile(text);
  return facts;
}

/** `out` is left out of a directory, so that packing it again does not pack the last capsule. */
export async function beginTree(
  path: string,
  given: PackPathOptions,
  out?: string,
): Promise<PendingTree> {
  checkOptions(given, PACK_PATH_OPTIONS);
  const options = withOwnBytes(given, PACK_PATH_OPTIONS);
  const {
    exclude: _exclude,
    gitignore: _gitignore,
    onWarning: _onWarning,
    parcel,
    ...rest
  } = options;
  const { uri, onProgress: _onProgress, signal: _signal, ...packOptions } = rest;
  if (uri !== undefined && parcel === undefined) throw invalidArgument("a uri needs a parcel");
  if (typeof parcel === "string") checkParcelPath(checkPath(parcel), checkPath(path), out);

  const outputs = [out, parcel].filter((output) => typeof output === "string");
  const list = () => listTree(checkPath(path), options, outputs);
  if (parcel === undefined) return beginCapsule((await list()).readWhole(), packOptions);

  // They start while the tree is listed.
  const threads = (await import("./parcel/threads.ts")).borrowThreads("now");
  try {
    const tree = await list();
    const { packParcelBytes } = await import("../../sdk/capsule/parcel/pack.ts");
    const write = (stream: WritableStream<Uint8Array>) =>
      packParcelBytes(tree.asTar(), stream, rest);
    const packed =
      typeof parcel === "string"
        ? await (await import("./parcel/file.ts")).writeParcelFile(parcel, write)
        : await write(parcel);
    return { toBytes: async () => packed };
  } finally {
    threads?.giveBack();
  }
}

/** A parcel is of no use without its capsule, so the capsule's place is checked first. */
function checkParcelPath(parcel: string, input: string, out: string | undefined): void {
  checkDistinct(parcel, [input]);
  if (out === undefined) return;
  if (resolve(parcel) === resolve(out))
    throw invalidArgument("the parcel and its capsule need a file each");
  checkDistinct(parcel, [out]);
  onDisk(`write ${out}`, () => checkOutput(out));
}

export function packReport({ headers, manifest, payloadBytes, parcel }: TreeFacts): PackReport {
  const { codec, content_type, payload_sha256 } = headers;
  return {
    codec,
    content_type,
    payload_sha256,
    payload_bytes: payloadBytes,
    delivery_mode: manifest.delivery?.mode,
    ...(parcel && { parcel }),
  };
}
