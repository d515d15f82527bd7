/** Listing what is to be packed from a directory, without opening any file. */
import { isUtf8 } from "node:buffer";
import * as fs from "node:fs";
import { basename, join, sep } from "node:path";
import { fromUtf8 } from "../../../sdk/base/bytes.ts";
import { AmpouleError } from "../../../sdk/base/errors/index.ts";
import { invalidArgument } from "../../../sdk/base/options.ts";
import { pathIn } from "../../../sdk/capsule/paths.ts";
import { TreeCheck } from "../../../sdk/capsule/tree/check.ts";
import type { DirectoryEntry, LinkEntry } from "../../../sdk/capsule/tree/entries.ts";
import type { IgnoreRules } from "./gitignore.ts";
import type { Obstacles } from "./obstacles.ts";
import { INCOMPLETE, isStage } from "./staging.ts";

/** Which files of a directory to pack. */
export interface Selection {
  /** Globs to leave out. One without a `/` matches a name at any depth, as in `.gitignore`. */
  exclude?: readonly string[] | undefined;
  /** Leaves out what `.gitignore` files and `.git/info/exclude` name. */
  gitignore?: boolean | undefined;
}

export interface Listing {
  /** Those that are empty on disk, and not merely once something is left out. */
  directories: DirectoryEntry[];
  /** The names of the files, by their folder. Its path is then held and checked only once. */
  files: Map<string, string[]>;
  links: LinkEntry[];
  /** How many there are, with the folders that their names imply. */
  count: number;
}

/** `skipped` are names in the tree that hold the output. No link is followed. */
export async function walk(
  root: string,
  { exclude = [], gitignore }: Selection,
  skipped: readonly string[],
  obstacles: Obstacles,
): Promise<Listing> {
  const isExcluded = exclude.length > 0 ? await matcherFor(exclude) : undefined;
  const outputNames = skipped.map((path) => basename(path));
  const isOutput = (folder: string, name: string): boolean =>
    outputNames.includes(name) && skipped.includes(pathIn(folder, name));
  const listing: Listing = { directories: [], files: new Map(), links: [], count: 0 };

  function visit(folder: string, rules: IgnoreRules | undefined): void {
    const entries = fs.readdirSync(join(root, folder), { withFileTypes: true });
    if (folder !== "" && entries.length === 0) {
      listing.directories.push({ type: "directory", name: folder });
    }
    const files: string[] = [];
    listing.files.set(folder, files);
    for (const entry of entries) {
      const { name } = entry;
      const isDirectory = entry.isDirectory();
      if (isStage(name) || (isDirectory && name === "__pycache__")) continue;
      if (isOutput(folder, name) || rules?.ignores(name, isDirectory)) continue;
      if (isExcluded?.(pathIn(folder, name), isDirectory)) continue;
      try {
        checkListed(root, folder, name);
        if (entry.isFile()) files.push(name);
        else if (isDirectory) visit(pathIn(folder, name), rules?.inside(name));
        else if (entry.isSymbolicLink()) listing.links.push(readLink(root, pathIn(folder, name)));
        else throw specialFile(pathIn(folder, name));
      } catch (cause) {
        obstacles.add(pathIn(folder, name), cause);
      }
    }
  }

  const rules = gitignore ? (await import("./gitignore.ts")).IgnoreRules : undefined;
  obstacles.attempt(root, () => visit("", rules?.at(root)));
  listing.count = checkNames(listing, obstacles);
  return listing;
}

export function* filePaths({ files }: Listing): Generator<string> {
  for (const [folder, names] of files) for (const name of names) yield pathIn(folder, name);
}

function checkNames({ directories, files, links }: Listing, obstacles: Obstacles): number {
  const check = new TreeCheck();
  for (const entry of directories) obstacles.attempt(entry.name, () => check.add(entry));
  for (const [folder, names] of files) {
    if (check.tryAddingFiles(folder, names)) continue;
    for (const name of names.map((name) => pathIn(folder, name))) {
      obstacles.attempt(name, () => check.add({ type: "file", name }));
    }
  }
  for (const entry of links) obstacles.attempt(entry.name, () => check.add(entry));
  return check.count;
}

function checkListed(root: string, folder: string, name: string): void {
  // The runtime gives U+FFFD for bytes that are not UTF-8, and that name then leads nowhere.
  if (
    name.includes("\ufffd") &&
    !fs.lstatSync(join(root, folder, name), { throwIfNoEntry: false })
  ) {
    throw unpackable(pathIn(folder, name), "its name is not UTF-8", "rename it");
  }
  if (name === INCOMPLETE) {
    throw unpackable(
      pathIn(folder, name),
      "it marks a half unpacked tree",
      "run that unpack again",
    );
  }
}

function readLink(root: string, name: string): LinkEntry {
  const target = fs.readlinkSync(join(root, name), { encoding: "buffer" });
  if (!isUtf8(target)) throw unpackable(name, "its target is not UTF-8", "link it afresh");
  return { type: "link", name, target: fromUtf8(target).replaceAll(sep, "/") };
}

async function matcherFor(
  globs: readonly string[],
): Promise<(path: string, isDirectory: boolean) => boolean> {
  if (!globs.every((glob) => typeof glob === "string" && glob !== "")) {
    throw invalidArgument("a glob to exclude must be a string that is not empty");
  }
  const { default: picomatch } = await import("picomatch");
  const anchored = globs.map((glob) =>
    /\/./.test(glob) ? glob.replace(/^\.?\//, "") : `**/${glob}`,
  );
  const matches = picomatch(anchored, { dot: true, nonegate: true });
  return (path, isDirectory) => matches(path) || (isDirectory && matches(`${path}/`));
}

export function specialFile(path: string): AmpouleError {
  return unpackable(path, "it is a special file", "put a regular file in its place");
}

function unpackable(path: string, fault: string, remedy: string): AmpouleError {
  return new AmpouleError("PATH_UNSAFE", `cannot pack ${path}: ${fault}`, {
    hint: `exclude it, or ${remedy}`,
  });
}
