/** Several files as one payload: canonical JSON with each file's bytes in base64. */

import { platform } from "#platform";
import { toHex, utf8 } from "../base/bytes.ts";
import { byCodePoint, clip } from "../base/characters.ts";
import { AmpouleError } from "../base/errors/index.ts";
import { canonicalJson, type Json, parseJson } from "../base/json.ts";
import { encodedLength } from "../engine/base64.ts";
import { WINDOW_SIZE } from "../engine/bridge.ts";
import type { Engine } from "../engine/index.ts";
import type { Bundle } from "../engine/parser.ts";
import type { PendingDigest } from "../engine/platform.ts";
import type { ManifestFile } from "./manifest.ts";
import type { Tree } from "./tree/bundle-tree.ts";

const BUNDLE_FORMAT = "agent-capsule-bundle-v0";

/** A file with the size and hash that were computed from it. */
export interface HashedFile extends ManifestFile {
  data: Uint8Array;
}

export async function hashFiles(
  files: readonly { path: string; data: Uint8Array }[],
  engine: Engine,
): Promise<HashedFile[]> {
  const digests = await engine.sha256Each(files.map(({ data }) => data));
  return files.map(({ path, data }, index) => {
    return { path, data, bytes: data.length, sha256: toHex(digests[index] as Uint8Array) };
  });
}

/** The order of a walk that takes each directory's files by name, and then its subdirectories. */
export function inTreeOrder<File extends { path: string }>(files: readonly File[]): File[] {
  // A directory's name is marked to sort after every file's, and ended to sort before any longer one.
  const rank = (path: string): string =>
    path
      .split("/")
      .map((name, index, names) => (index < names.length - 1 ? `\x02${name}\0` : `\x01${name}`))
      .join("");
  return files
    .map((file) => ({ file, rank: rank(file.path) }))
    .sort((a, b) => byCodePoint(a.rank, b.rank))
    .map(({ file }) => file);
}

const CONTENT_OPENS = '{"content_base64":"';
const CONTENT_CLOSES = '","path":';

/** The JSON around the files' contents, which is all ASCII. */
interface Framing<File> {
  beforeEach: { before: string; file: File }[];
  /** It leaves the bundle's object open, for a tree to follow. */
  afterLast: string;
  /** Of all that, with the contents between. */
  length: number;
}

export function framing<File extends ManifestFile>(files: readonly File[]): Framing<File> {
  let text = '{"files":[';
  const beforeEach: Framing<File>["beforeEach"] = [];
  let length = 0;
  for (const file of files) {
    const { path, sha256, bytes } = file;
    const before = `${text}${beforeEach.length > 0 ? "," : ""}${CONTENT_OPENS}`;
    beforeEach.push({ before, file });
    length += before.length + encodedLength(bytes);
    text = `${CONTENT_CLOSES}${canonicalJson(path)},"sha256":"${sha256}","size":${bytes}}`;
  }
  const afterLast = `${text}],"format":"${BUNDLE_FORMAT}"`;
  return { beforeEach, afterLast, length: length + afterLast.length };
}

/** A bundle that is yet to be written. */
export interface BundleText {
  size: number;
  /** Each piece is overwritten by the next. */
  pieces(): Iterable<Uint8Array>;
}

export function bundleText(
  files: readonly HashedFile[],
  tree: Tree | undefined,
  engine: Engine,
): BundleText {
  const { beforeEach, afterLast, length } = framing(files);
  const rest = tree === undefined ? "}" : `,"tree_v1":${canonicalJson(tree)}}`;
  const size = length + rest.length;
  return { size, pieces: () => spell(beforeEach, afterLast + rest, size, engine) };
}

function* spell(
  beforeEach: Framing<HashedFile>["beforeEach"],
  ending: string,
  size: number,
  engine: Engine,
): Generator<Uint8Array> {
  const encoder = new TextEncoder();
  // It also holds the text between two files, of which the longest part is a path.
  const room = platform.allocateUnzeroed(Math.min(size, encodedLength(WINDOW_SIZE)));
  for (const { before, file } of beforeEach) {
    yield room.subarray(0, encoder.encodeInto(before, room).written);
    for (let read = 0; read < file.bytes; read += WINDOW_SIZE) {
      yield engine.encodeBase64(file.data.subarray(read, read + WINDOW_SIZE), room);
    }
  }
  yield utf8(ending);
}

/** The bundle is hashed while it is written. */
export function writeBundle(
  { size, pieces }: BundleText,
  engine: Engine,
): { bytes: Uint8Array; digest: PendingDigest } {
  const bytes = platform.allocateUnzeroed(size);
  const hash = engine.beginSha256(size);
  let offset = 0;
  let hashed = 0;
  for (const piece of pieces()) {
    bytes.set(piece, offset);
    offset += piece.length;
    if (offset - hashed < WINDOW_SIZE) continue;
    hash.update(bytes.subarray(hashed, offset));
    hashed = offset;
  }
  hash.update(bytes.subarray(hashed));
  return { bytes, digest: hash.end() };
}

interface CheckedBundle {
  files: HashedFile[];
  /** The member `tree_v1`, unchecked. */
  tree: Json | undefined;
}

/** Each entry is checked against its own hash. Paths are the caller's to check. */
export async function checkEntries(bundle: Bundle, engine: Engine): Promise<CheckedBundle> {
  const { files: entries, tree } = bundle;
  const files = await hashFiles(entries, engine);
  const wrong = files.find(({ sha256 }, index) => sha256 !== entries[index]?.sha256);
  if (wrong)
    throw new AmpouleError("BUNDLE_INVALID", `bundle SHA256 mismatch: ${clip(wrong.path)}`);
  return { files, tree: tree === undefined ? undefined : parseJson(tree, "bundle") };
}
