/** Whether a directory already is the tree that would be written to it. */
import * as fs from "node:fs";
import { join, sep } from "node:path";
import type { ParcelEntry, ParcelFile } from "../../../sdk/capsule/parcel/index.ts";
import { type Entries, isSmall } from "./source.ts";
import { codeOf, isStage } from "./staging.ts";

/** Empty folders that the tree does not have are overlooked. `note` sees each entry that is held. */
export async function holdsExactly(
  directory: string,
  entries: Entries,
  note: (entry: ParcelEntry) => void,
): Promise<boolean> {
  const wanted = new Set<string>();
  try {
    for await (const entry of entries) {
      if (!(await holdsEntry(join(directory, entry.name), entry))) return false;
      note(entry);
      if (entry.type !== "directory") wanted.add(entry.name);
    }
    // This walk follows no link, so it also finds a link that stands in for a folder.
    return holdsOnly(directory, "", wanted);
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "ELOOP"].includes(codeOf(error) ?? "")) return false;
    throw error;
  }
}

async function holdsEntry(path: string, entry: ParcelEntry): Promise<boolean> {
  const stats = fs.lstatSync(path);
  if (entry.type === "directory") return stats.isDirectory();
  if (entry.type === "link") {
    return stats.isSymbolicLink() && fs.readlinkSync(path).replaceAll(sep, "/") === entry.target;
  }
  // Some file systems show every file as executable, and Windows shows none.
  const lostItsMode = entry.executable && process.platform !== "win32" && !(stats.mode & 0o100);
  return stats.isFile() && stats.size === entry.size && !lostItsMode && holdsContent(path, entry);
}

async function holdsContent(path: string, entry: ParcelFile): Promise<boolean> {
  const file = fs.openSync(path, "r");
  try {
    for await (const piece of isSmall(entry) ? [entry.bytes()] : entry.stream()) {
      const held = Buffer.allocUnsafe(piece.length);
      if (fs.readSync(file, held) !== piece.length || !held.equals(piece)) return false;
    }
    return true;
  } finally {
    fs.closeSync(file);
  }
}

/** A rival's stage is not part of the tree. */
function holdsOnly(directory: string, prefix: string, wanted: ReadonlySet<string>): boolean {
  return fs.readdirSync(join(directory, prefix), { withFileTypes: true }).every((entry) => {
    const name = prefix + entry.name;
    if (!entry.isDirectory()) return wanted.has(name);
    return isStage(name) || holdsOnly(directory, `${name}/`, wanted);
  });
}
