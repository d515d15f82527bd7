/** From what a sender gives to a payload: one file's bytes, or a bundle. */
import { toBytes } from "../base/bytes.ts";
import { grouped } from "../base/characters.ts";
import { AmpouleError } from "../base/errors/index.ts";
import { invalidArgument } from "../base/options.ts";
import type { Engine } from "../engine/index.ts";
import type { PendingDigest } from "../engine/platform.ts";
import { bundleText, hashFiles, inTreeOrder, writeBundle } from "./bundle.ts";
import type { CapsuleHeaders } from "./envelope.ts";
import type { ManifestFile } from "./manifest.ts";
import { checkFileCount, checkPaths } from "./paths.ts";
import { BUNDLE_TYPE, FILE_TYPE, MAX_PAYLOAD_BYTES, UNNAMED_FILE } from "./payload.ts";
import { type Tree, treeOf } from "./tree/bundle-tree.ts";
import {
  checkEntryShape,
  type DirectoryEntry,
  type FileInput,
  isFileInput,
  type LinkEntry,
} from "./tree/entries.ts";

/** One file, or a list of files, folders and links, which becomes a bundle. A string is UTF-8. */
export type PackInput =
  | { name?: string | undefined; data: string | Uint8Array }
  | readonly (FileInput | DirectoryEntry | LinkEntry)[];

type EntryList = Extract<PackInput, readonly unknown[]>;

interface GivenFile {
  path: string;
  data: Uint8Array;
}

/** Input whose shape, paths and size have been checked. */
export type Given =
  | { isBundle: false; files: [GivenFile]; filename: string | undefined }
  | { isBundle: true; files: GivenFile[]; tree: Tree | undefined };

/** It is to be taken once, either whole or in pieces. */
export interface Payload {
  size: number;
  /** Another thread may be making the digest, so ask for that late. */
  whole(): { bytes: Uint8Array; digest: PendingDigest };
  /** Each piece may be overwritten by the next. */
  pieces(): Iterable<Uint8Array>;
  describe(sha256: string): Description;
}

interface Description {
  files: ManifestFile[];
  headers: Pick<CapsuleHeaders, "content_type" | "payload_sha256"> & {
    filename?: string | undefined;
  };
}

export function readInput(input: PackInput): Given {
  if (isList(input)) return readEntries(input);
  const file = readFile(input, UNNAMED_FILE);
  if (file.path.includes("/")) {
    throw invalidArgument("a single file's name must not hold a /: pass a list");
  }
  checkPaths([file.path]);
  checkPayloadSize(file.data.length);
  return { isBundle: false, files: [file], filename: input.name };
}

function isList(input: PackInput): input is EntryList {
  return Array.isArray(input);
}

function readEntries(entries: EntryList): Given {
  for (const entry of entries) checkEntryShape(entry);
  const files = entries.flatMap((entry) => (isFileInput(entry) ? readFile(entry) : []));
  checkFileCount(files.length);
  checkPaths(files.map(({ path }) => path));
  const tree = treeOf(entries);
  checkPayloadSize(files.reduce((size, { data }) => size + (data.length * 4) / 3, 0));
  return { isBundle: true, files, tree };
}

function readFile(file: Exclude<PackInput, EntryList>, unnamed?: string): GivenFile {
  const path = file?.name ?? unnamed;
  if (typeof path !== "string") throw invalidArgument("a file's name must be a string");
  return { path, data: toBytes(file?.data, "a file's data") };
}

export async function payloadOf(given: Given, engine: Engine): Promise<Payload> {
  if (!given.isBundle) {
    const [{ path, data }] = given.files;
    return {
      size: data.length,
      whole: () => ({ bytes: data, digest: engine.sha256InParallel(data) }),
      pieces: () => [data],
      describe: (sha256) => ({
        files: [{ path, bytes: data.length, sha256 }],
        headers: { content_type: FILE_TYPE, payload_sha256: sha256, filename: given.filename },
      }),
    };
  }
  const files = await hashFiles(inTreeOrder(given.files), engine);
  const bundle = bundleText(files, given.tree, engine);
  checkPayloadSize(bundle.size);
  return {
    ...bundle,
    whole: () => writeBundle(bundle, engine),
    describe: (sha256) => ({
      files,
      headers: { content_type: BUNDLE_TYPE, payload_sha256: sha256 },
    }),
  };
}

export function checkPayloadSize(bytes: number): void {
  if (bytes <= MAX_PAYLOAD_BYTES) return;
  throw new AmpouleError(
    "LIMIT_EXCEEDED",
    `a payload may be at most ${grouped(MAX_PAYLOAD_BYTES)} bytes`,
    {
      hint: "a bundle's payload is a third larger than its files; a parcel holds any size",
    },
  );
}
