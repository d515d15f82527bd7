/** Outputs that take a while to write. Each grows under a hidden name, and one rename commits it. */
import * as fs from "node:fs";
import { dirname } from "node:path";
import type { WriteAt } from "../../sdk/capsule/head-last.ts";
import { diskError, makeDirectory, onDisk, writeAll } from "./files.ts";
import { checkOutput } from "./own-files.ts";
import { clearAbandonedStages, newStage } from "./tree/staging.ts";

/** The arguments that open a file to write to. */
type Opening = [path: string, flags: "w" | "wx", mode?: number | undefined];

/** A device or pipe, such as /dev/stdout, is never replaced, and must be written in order. */
export function isWrittenInPlace(path: string): boolean {
  const existing = onDisk(`write ${path}`, () => fs.statSync(path, { throwIfNoEntry: false }));
  return existing !== undefined && !existing.isFile();
}

/** Creates or replaces `path` with the file that `write` opens, fills and closes, unless that fails. */
export async function writeStaged<T>(
  path: string,
  write: (opening: Opening) => Promise<T>,
): Promise<T> {
  let staged: string | undefined;
  try {
    const existing = fs.statSync(path, { throwIfNoEntry: false });
    if (existing && !existing.isFile()) return await write([path, "w"]);
    checkOutput(path);
    const target = existing ? fs.realpathSync(path) : path;
    makeDirectory(dirname(target), {});
    clearAbandonedStages(dirname(target));
    staged = newStage(dirname(target));
    const result = await write([staged, "wx", existing?.mode]);
    fs.renameSync(staged, target);
    return result;
  } catch (error) {
    if (staged) fs.rmSync(staged, { force: true });
    throw diskError(`write ${path}`, error);
  }
}

/** The same, for a writer that says where each piece goes. */
export function writeInAnyOrder<T>(path: string, fill: (write: WriteAt) => Promise<T>): Promise<T> {
  return writeStaged(path, async (opening) => {
    const file = fs.openSync(...opening);
    try {
      return await fill((bytes, position) => writeAll(file, bytes, position));
    } finally {
      fs.closeSync(file);
    }
  });
}
