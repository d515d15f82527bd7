/** Whole files in and out, with the operating system's refusals put plainly. */
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { randomBytes, toHex } from "../../sdk/base/bytes.ts";
import { grouped } from "../../sdk/base/characters.ts";
import { AmpouleError } from "../../sdk/base/errors/index.ts";
import { MAX_TEXT_BYTES } from "../../sdk/receiver/read/transcript.ts";
import { checkOutput, MAX_KEY_BYTES, type OwnFile } from "./own-files.ts";

/** Runs `action`, and reports a system error as "cannot <doing>: <cause>". */
export function onDisk<T>(doing: string, action: () => T): T {
  try {
    return action();
  } catch (cause) {
    throw diskError(doing, cause);
  }
}

/** A system error as "cannot <doing>: <cause>". Any other error stays as it is. */
export function diskError(doing: string, cause: unknown): unknown {
  if (!(cause instanceof Error) || cause instanceof AmpouleError || !("code" in cause))
    return cause;
  const reason = /^E\w+: ([^,]+)/.exec(cause.message)?.[1] ?? cause.message;
  return new AmpouleError("FILE_SYSTEM", `cannot ${doing}: ${reason}`, {
    details: { errno: cause.code },
    cause,
  });
}

/** Reads a path or an open descriptor to its end. A pipe is counted as it arrives. */
export function readWhole(source: string | number, limit: number = MAX_TEXT_BYTES): Uint8Array {
  const name = typeof source === "string" ? source : "the input";
  return onDisk(`read ${name}`, () => {
    if (typeof source === "number") return readToEnd(source, name, limit);
    const descriptor = fs.openSync(source, "r");
    try {
      return readToEnd(descriptor, name, limit);
    } finally {
      fs.closeSync(descriptor);
    }
  });
}

/** `size` is only what the file reports: a pipe reports none, and a log may grow. */
export function readToEnd(
  descriptor: number,
  name: string,
  limit: number,
  size: number = fs.fstatSync(descriptor).size,
): Uint8Array {
  if (size > limit) throw tooLarge(name, limit);
  // One spare byte lets the read that finds the end happen without growing the buffer.
  let buffer = Buffer.allocUnsafeSlow(size > 0 ? size + 1 : 2 ** 16);
  let length = 0;
  for (;;) {
    const count = fs.readSync(descriptor, buffer, length, buffer.length - length, null);
    if (count === 0) return new Uint8Array(buffer.buffer, 0, length);
    length += count;
    if (length > limit) throw tooLarge(name, limit);
    if (length === buffer.length) {
      const larger = Buffer.allocUnsafeSlow(2 * length);
      larger.set(buffer);
      buffer = larger;
    }
  }
}

export function tooLarge(name: string, limit: number): AmpouleError {
  return new AmpouleError("LIMIT_EXCEEDED", `${name} is over the limit of ${grouped(limit)} bytes`);
}

export interface WriteOptions {
  /** Permission bits, which the file has from its first byte. */
  mode?: number;
  /** Refuse to replace an existing file. */
  exclusive?: boolean;
  /** Return only once the file would survive a loss of power. */
  durable?: boolean;
  /** The one kind of Ampoule's own files that this may replace. */
  replaces?: OwnFile;
}

/**
 * Creates or replaces an output file, and its parents, so that a reader sees all of it or none.
 * It never replaces Ampoule's own state or keys.
 */
export function writeWhole(
  path: string,
  data: string | Uint8Array,
  options: WriteOptions = {},
): void {
  onDisk(`write ${path}`, () => {
    const existing = fs.statSync(path, { throwIfNoEntry: false });
    if (existing && options.exclusive) throw exists(path);
    // A device or pipe, such as /dev/stdout, is written to and never replaced.
    if (existing && !existing.isFile()) return fs.writeFileSync(path, data);
    // Writing the same bytes again costs nobody a key.
    const isSame = existing?.size === data.length && existing.size <= MAX_KEY_BYTES;
    const isRepeat = isSame && fs.readFileSync(path).equals(Buffer.from(data));
    checkOutput(path, options.replaces ?? (isRepeat ? "key" : undefined));
    const target = existing ? fs.realpathSync(path) : path;
    place(target, data, { ...options, mode: options.mode ?? existing?.mode ?? 0o666 });
  });
}

/** Like {@link writeWhole}, for a file of Ampoule's own state. It is durable by default. */
export function writeState(path: string, data: string, options: WriteOptions = {}): void {
  onDisk(`write ${path}`, () => place(path, data, { durable: true, ...options }));
}

function place(target: string, data: string | Uint8Array, options: WriteOptions): void {
  const { mode = 0o666, exclusive, durable = false } = options;
  const folder = dirname(target);
  const staged = stagingPath(folder);
  makeDirectory(folder, { durable });
  try {
    const file = fs.openSync(staged, "wx", mode);
    try {
      fs.writeFileSync(file, data);
      if (durable) fs.fsyncSync(file);
    } finally {
      fs.closeSync(file);
    }
    if (exclusive) claimName(staged, target, mode);
    else fs.renameSync(staged, target);
  } finally {
    fs.rmSync(staged, { force: true });
  }
  if (durable) syncDirectory(folder);
}

/**
 * Writes at `position`, or else where the file stands. A disk that is nearly full takes part of the
 * bytes, and refuses only the rest.
 */
export function writeAll(file: number, bytes: Uint8Array, position?: number): void {
  for (let done = 0; done < bytes.length; ) {
    const at = position === undefined ? null : position + done;
    done += fs.writeSync(file, bytes, done, bytes.length - done, at);
  }
}

/** Creates a directory and its parents, if they are absent. */
export function makeDirectory(
  path: string,
  { mode = 0o777, durable = false }: Pick<WriteOptions, "mode" | "durable">,
): void {
  if (fs.existsSync(path) || dirname(path) === path) return;
  makeDirectory(dirname(path), { mode, durable });
  fs.mkdirSync(path, { recursive: true, mode });
  if (durable) syncDirectory(dirname(path));
}

/**
 * Gives a finished file a name that nothing has yet. A hard link does so in one step, which only
 * one of several processes can take, and which a kill cannot split.
 */
function claimName(staged: string, target: string, mode: number): void {
  try {
    fs.linkSync(staged, target);
    return;
  } catch {
    // Either the name is taken, which the next step finds too, or the file system has no hard
    // links, as FAT has none. Only there can a kill leave an empty file.
  }
  try {
    fs.closeSync(fs.openSync(target, "wx", mode));
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === "EEXIST" ? exists(target) : error;
  }
  fs.renameSync(staged, target);
}

function exists(path: string): AmpouleError {
  return new AmpouleError("TARGET_OCCUPIED", `${path} already exists`);
}

/** Makes the names in a directory survive a loss of power. */
export function syncDirectory(path: string): void {
  // Windows cannot open a directory, and journals its entries by itself.
  if (process.platform === "win32") return;
  const directory = fs.openSync(path, "r");
  try {
    fs.fsyncSync(directory);
  } finally {
    fs.closeSync(directory);
  }
}

/** An unused name in `directory`, from which a rename is atomic. */
export function stagingPath(directory: string): string {
  return join(directory, `.ampoule-${toHex(randomBytes(8))}`);
}

/** An empty string would quietly stand for the working directory, and a number for a descriptor. */
export function checkPath(path: string): string {
  if (typeof path === "string" && path !== "") return path;
  throw new AmpouleError("INVALID_ARGUMENT", "a path must be a string that is not empty");
}

/** Refuses to write a file over one that it is made from, under whatever name. */
export function checkDistinct(out: string, inputs: readonly string[]): void {
  const identify = (path: string): string | undefined => {
    const stats = onDisk(`read ${path}`, () =>
      fs.statSync(path, { bigint: true, throwIfNoEntry: false }),
    );
    return stats?.isFile() ? `${stats.dev}:${stats.ino}` : undefined;
  };
  const target = identify(out);
  if (target !== undefined && inputs.some((input) => identify(input) === target)) {
    throw new AmpouleError(
      "INVALID_ARGUMENT",
      `the output would overwrite ${out}, which is an input`,
    );
  }
}
