/** Writing a tree so that a directory gets all of it or none. */
import * as fs from "node:fs";
import { join, sep } from "node:path";
import { clip } from "../../../sdk/base/characters.ts";
import { AmpouleError } from "../../../sdk/base/errors/index.ts";
import type { ParcelEntry } from "../../../sdk/capsule/parcel/index.ts";
import type { LinkEntry } from "../../../sdk/capsule/tree/entries.ts";
import { isGitHook } from "../../../sdk/capsule/tree/git-hooks.ts";
import { diskError, writeAll } from "../files.ts";
import { holdsExactly } from "./compare.ts";
import { type Entries, isSmall, type TreeSource } from "./source.ts";
import { codeOf, INCOMPLETE, placeTree } from "./staging.ts";

/** Absolute paths. */
export interface WrittenTree {
  files: string[];
  gitHooks: string[];
}

const RESERVED_NAME = new RegExp(`(^|/)${INCOMPLETE}(/|$)`, "i");
const NAME_REFUSALS = ["ENAMETOOLONG", "EILSEQ", "EINVAL"];

/** Makes `target`, which the caller has checked, hold exactly what `source` gives. See {@link placeTree}. */
export async function writeTree(
  target: string,
  source: TreeSource,
  replace = false,
): Promise<WrittenTree> {
  const prefix = join(target, sep);
  let written: WrittenTree = { files: [], gitHooks: [] };
  const note = (entry: ParcelEntry): void => {
    if (entry.type === "file") written.files.push(pathIn(prefix, entry.name));
    if (isGitHook(entry)) written.gitHooks.push(pathIn(prefix, entry.name));
  };
  /** Each reading of the source starts the lists afresh. */
  const entries = (): ReturnType<TreeSource> => {
    written = { files: [], gitHooks: [] };
    return source();
  };
  const tree = {
    writeTo: async (stage: string) => writeEntries(join(stage, sep), await entries(), note),
    isHeldBy: async (directory: string) => holdsExactly(directory, await entries(), note),
  };
  try {
    await placeTree(target, tree, replace);
  } catch (error) {
    throw diskError(`write ${target}`, error);
  }
  return written;
}

/** Names are known to be plain, so they need none of the tidying that makes `join` slow. */
function pathIn(prefix: string, name: string): string {
  return prefix + (sep === "/" ? name : name.replaceAll("/", sep));
}

/** Links are made last, so that nothing can be written through one, however names are folded. */
async function writeEntries(
  prefix: string,
  entries: Entries,
  note: (entry: ParcelEntry) => void,
): Promise<void> {
  const made = new Set([""]);
  const makeFolder = (name: string): void => {
    if (made.has(name)) return;
    makeFolder(parentOf(name));
    if (!fs.existsSync(pathIn(prefix, name))) fs.mkdirSync(pathIn(prefix, name));
    made.add(name);
  };
  const links: LinkEntry[] = [];
  let name = "";
  try {
    for await (const entry of entries) {
      note(entry);
      name = entry.name;
      if (RESERVED_NAME.test(name)) throw unusable(name, "it marks a tree that is half unpacked");
      makeFolder(entry.type === "directory" ? name : parentOf(name));
      if (entry.type === "link") links.push(entry);
      if (entry.type !== "file") continue;
      // The receiver's umask has the last word on the mode.
      const file = fs.openSync(pathIn(prefix, name), "wx", entry.executable ? 0o777 : 0o666);
      try {
        if (isSmall(entry)) writeAll(file, await entry.bytes());
        else for await (const piece of entry.stream()) writeAll(file, piece);
      } finally {
        fs.closeSync(file);
      }
    }
    for (const link of links) {
      name = link.name;
      fs.symlinkSync(link.target, pathIn(prefix, name));
    }
  } catch (error) {
    const isNameRefused = NAME_REFUSALS.includes(codeOf(error) ?? "");
    throw isNameRefused ? unusable(name, "the file system refuses it") : error;
  }
}

function parentOf(name: string): string {
  return name.slice(0, Math.max(name.lastIndexOf("/"), 0));
}

function unusable(name: string, hint: string): AmpouleError {
  return new AmpouleError("PATH_UNSAFE", `the name cannot be used here: ${clip(name)}`, { hint });
}
