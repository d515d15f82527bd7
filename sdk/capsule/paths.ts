/** A capsule's file names must mean the same harmless thing on every platform. */
import { utf8 } from "../base/bytes.ts";
import { clip, grouped } from "../base/characters.ts";
import { AmpouleError } from "../base/errors/index.ts";

/** Also in core/assembly/capsule/bundle.ts, which holds a bundle that is read to it. */
export const MAX_FILES = 100_000;
const MAX_NAME_BYTES = 255;
export const MAX_PATH_LENGTH = 1024;

const UNSAFE: readonly (readonly [pattern: RegExp, cause: string])[] = [
  [/^\//, "it is absolute"],
  [/(^|\/)\.\.(\/|$)/, "it has a .. component"],
  [/(^|\/)\.?(\/|$)/, "it has an empty or . component"],
  [/[\p{Cc}\p{Cs}]/u, "it holds a control character"],
  [/[\\:]/, "a backslash or colon has another meaning on Windows"],
  [/[. ](\/|$)/, "Windows drops a trailing dot or space"],
  [
    /(^|\/)(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[1-9\xb9\xb2\xb3]) *(\.|\/|$)/i,
    "it is a device on Windows",
  ],
];

/** Most paths are words joined by single dots and slashes, and start no name like a device's. */
const PLAIN = /^(?:\.?(?!con|prn|aux|nul|com|lpt)[\w-]+(?:\.[\w-]+)*(?:\/(?!$)|$))+$/i;

/** The root of a tree is the folder "". */
export function pathIn(folder: string, name: string): string {
  return folder === "" ? name : `${folder}/${name}`;
}

export function checkPaths(paths: readonly string[]): void {
  for (const path of paths) checkPath(path);
  if (paths.length > 1) checkCollisions(paths);
}

export function checkPath(path: string): void {
  const hint = unsafeBecause(path);
  if (hint) throw new AmpouleError("PATH_UNSAFE", `unsafe bundle path: ${clip(path)}`, { hint });
}

/** A script has a bundle's limit, so that whatever it writes can be packed. */
export function checkFileCount(count: number, holder = "a bundle"): void {
  if (count <= MAX_FILES) return;
  const message = `${holder} may hold at most ${grouped(MAX_FILES)} files`;
  throw new AmpouleError("LIMIT_EXCEEDED", message);
}

export function unsafeBecause(path: string): string | undefined {
  if (path.length > MAX_PATH_LENGTH) return `it is longer than ${MAX_PATH_LENGTH} characters`;
  if (3 * path.length > MAX_NAME_BYTES && path.split("/").some(isTooLong)) {
    return `a name in it is longer than ${MAX_NAME_BYTES} bytes`;
  }
  if (PLAIN.test(path)) return undefined;
  return UNSAFE.find(([pattern]) => pattern.test(path))?.[1];
}

function isTooLong(name: string): boolean {
  return 3 * name.length > MAX_NAME_BYTES && utf8(name).length > MAX_NAME_BYTES;
}

/** Sorted by place, a path is followed at once by its twins and by anything beneath it. */
function checkCollisions(paths: readonly string[]): void {
  const placed = paths
    .map((path) => ({ path, place: `${placeOf(path)}/` }))
    .sort((a, b) => (a.place < b.place ? -1 : Number(a.place > b.place)));
  placed.reduce((before, next) => {
    if (!next.place.startsWith(before.place)) return next;
    throw collision(before.path, next.path);
  });
}

export function collision(path: string, other: string): AmpouleError {
  const both = `${clip(path)} and ${clip(other)}`;
  return new AmpouleError("PATH_COLLISION", `colliding bundle paths: ${both}`, {
    hint: "some file systems ignore letter case and Unicode form, and none lets a file be a directory",
  });
}

/**
 * What is left of a path on a file system that ignores case, Unicode form and zero-width marks. Its
 * ASCII letters are small, so that most names are their own place and need no second string.
 */
export function placeOf(path: string): string {
  if (!/[^ -~]/.test(path)) return path.toLowerCase();
  const folded = path.normalize("NFD").toLowerCase().toUpperCase().normalize("NFD");
  return folded
    .replace(/[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g, "")
    .replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}
