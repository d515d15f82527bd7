/** Reading what is to be packed from disk. */
import * as fs from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { AmpouleError } from "../../../sdk/base/errors/index.ts";
import { decodeText } from "../../../sdk/base/text.ts";
import { checkPayloadSize, type PackInput } from "../../../sdk/capsule/pack-input.ts";
import type { PackOptions } from "../../../sdk/capsule/pack-options.ts";
import type { EntryCounts } from "../../../sdk/capsule/parcel/tally.ts";
import type { TarChunk, TarSource, TarWriter } from "../../../sdk/capsule/parcel/tar-writer.ts";
import { checkFileCount, checkPath, pathIn } from "../../../sdk/capsule/paths.ts";
import { MAX_PAYLOAD_BYTES } from "../../../sdk/capsule/payload.ts";
import type { EntryHeader, FileInput } from "../../../sdk/capsule/tree/entries.ts";
import { isSigner } from "../../../sdk/crypto/keys.ts";
import { diskError, onDisk, readToEnd } from "../files.ts";
import { Obstacles } from "./obstacles.ts";
import { filePaths, type Listing, type Selection, specialFile, walk } from "./walk.ts";
import { secretWarnings, windowsWarnings } from "./warnings.ts";

/** Which files of a directory to pack, and who hears of doubtful ones. */
export interface TreeOptions extends Selection {
  /** Told of `.git` and `.env`, which often hold secrets, and of names that Windows refuses. */
  onWarning?: ((message: string) => void) | undefined;
}

const MAX_KEY_TEXT_BYTES = 256;
const { O_NOFOLLOW = 0, O_NONBLOCK = 0, O_RDONLY } = fs.constants;
/** Looked up once: in a CommonJS build, each use of `fs` goes through a getter. */
const { closeSync, fstatSync, openSync, readSync } = fs;

/** A link is followed only when it is `path` itself. The `outputs` are left out of a directory. */
export async function listTree(
  path: string,
  options: TreeOptions & Pick<PackOptions, "signingKey">,
  outputs: readonly string[],
): Promise<TreeOnDisk> {
  const { onWarning = () => {}, signingKey } = options;
  const stats = onDisk(`read ${path}`, () => fs.statSync(path));
  const obstacles = new Obstacles();
  if (stats.isFile()) {
    const files = new Map([["", [basename(path)]]]);
    const listing = { directories: [], files, links: [], count: 1 };
    for (const warning of windowsWarnings(listing)) onWarning(warning);
    return new TreeOnDisk({ file: path }, listing, obstacles, undefined);
  }
  if (!stats.isDirectory()) throw specialFile(path);
  const root = onDisk(`read ${path}`, () => fs.realpathSync(path));
  const skipped = outputs.map((output) => nameIn(root, output));
  const listing = await walk(root, options, skipped, obstacles);
  for (const warning of [...secretWarnings(listing), ...windowsWarnings(listing)])
    onWarning(warning);
  // An imported key does not give its secret back, so there is nothing to look for.
  const secret = signingKey && !isSigner(signingKey) ? decodeText(signingKey).trim() : undefined;
  return new TreeOnDisk({ prefix: join(root, sep) }, listing, obstacles, secret || undefined);
}

/** One file, or a directory's path with a separator at its end. */
type Place = { file: string } | { prefix: string };

/** An open file whose header has promised `size` bytes. */
interface Content {
  name: string;
  file: number;
  size: number;
  position: number;
}

/** A file or directory whose names have been listed, and whose files are yet to be read. */
class TreeOnDisk {
  readonly #place: Place;
  readonly #listing: Listing;
  readonly #obstacles: Obstacles;
  /** The text of the signing key. */
  readonly #secret: string | undefined;

  constructor(place: Place, listing: Listing, obstacles: Obstacles, secret: string | undefined) {
    this.#place = place;
    this.#listing = listing;
    this.#obstacles = obstacles;
    this.#secret = secret;
  }

  /** All of it, in memory, for a capsule. */
  readWhole(): PackInput {
    const { directories, links } = this.#listing;
    const files = [...filePaths(this.#listing)];
    const isOneFile = "file" in this.#place;
    const growth = isOneFile ? 1 : 4 / 3;
    const checkFits = (bytes: number): void => {
      checkFileCount(files.length);
      checkPayloadSize(bytes * growth);
    };
    try {
      this.#checkClear();
      let total = 0;
      const read = files.map((name): FileInput => {
        const { file, size, executable } = this.#open(name);
        try {
          total += size;
          checkFits(total);
          const data = onDisk(`read ${name}`, () => readToEnd(file, name, MAX_PAYLOAD_BYTES, size));
          return { name, executable, data: this.#admit(name, data) };
        } finally {
          closeSync(file);
        }
      });
      return isOneFile ? (read[0] as FileInput) : [...directories, ...read, ...links];
    } catch (error) {
      throw this.#everyObstacle(checkFits) ?? error;
    }
  }

  /** One file at a time, for a parcel. */
  asTar(): TarSource {
    const { count, links } = this.#listing;
    const counts = { entries: count, links: links.length, executables: 0 };
    return { counts, writeTo: (tar) => this.#writeEntries(tar, counts) };
  }

  *#writeEntries(tar: TarWriter, counts: EntryCounts): Generator<TarChunk> {
    const { directories, files, links } = this.#listing;
    try {
      this.#checkClear();
      // Any other name was checked when it was listed.
      if ("file" in this.#place) checkPath(basename(this.#place.file));
      yield* writeHeaders(directories, tar);
      for (const [folder, names] of files) yield* this.#writeFiles(folder, names, tar, counts);
      yield* writeHeaders(links, tar);
      yield* tar.end();
    } catch (error) {
      throw this.#everyObstacle() ?? error;
    }
  }

  *#writeFiles(
    folder: string,
    names: readonly string[],
    tar: TarWriter,
    counts: EntryCounts,
  ): Generator<TarChunk> {
    for (const ownName of names) {
      const name = pathIn(folder, ownName);
      const { file, size, executable } = this.#open(name);
      try {
        if (executable) counts.executables++;
        tar.startEntry({ type: "file", name, size, executable });
        const content = { name, file, size, position: 0 };
        while (!this.#readOn(content, tar)) yield* tar.takeChunks();
      } finally {
        closeSync(file);
      }
      if (tar.hasChunks) yield* tar.takeChunks();
    }
  }

  /** Reads into the chunk at hand, and says whether the file has ended. It must end at its size. */
  #readOn(content: Content, tar: TarWriter): boolean {
    const { name, file, size } = content;
    const { chunk, offset } = tar.room();
    const room = chunk.length - offset;
    let count: number;
    try {
      count = readSync(file, chunk, offset, room, content.position);
    } catch (error) {
      throw diskError(`read ${name}`, error);
    }
    content.position += count;
    // A read that fills the chunk does not show whether the file goes on.
    const isAtEnd = content.position === size && count < room;
    if (content.position > size || (count === 0 && !isAtEnd)) {
      throw new AmpouleError("FILE_SYSTEM", `cannot read ${name}: it changed while it was read`);
    }
    if (size <= MAX_KEY_TEXT_BYTES) this.#admit(name, chunk.subarray(offset, offset + count));
    tar.advance(count);
    return isAtEnd;
  }

  #checkClear(): void {
    if (!this.#obstacles.isEmpty) throw this.#obstacles.refusal();
  }

  /** A link or pipe that has taken the file's place since it was listed is refused. */
  #open(name: string): { file: number; size: number; executable: boolean } {
    try {
      const file =
        "file" in this.#place
          ? openSync(this.#place.file, O_RDONLY | O_NONBLOCK)
          : openSync(this.#place.prefix + name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
      const stats = fstatSync(file);
      if (stats.isFile()) return { file, size: stats.size, executable: (stats.mode & 0o100) > 0 };
      closeSync(file);
      throw specialFile(name);
    } catch (error) {
      throw diskError(`read ${name}`, error);
    }
  }

  /** `keys generate` followed by `pack .` would otherwise send the private key to the receiver. */
  #admit(name: string, data: Uint8Array): Uint8Array {
    if (this.#secret === undefined || data.length > MAX_KEY_TEXT_BYTES) return data;
    if (decodeText(data).trim() !== this.#secret) return data;
    throw new AmpouleError(
      "INVALID_ARGUMENT",
      `${name} is the private key that signs the capsule`,
      {
        hint: "exclude it, or keep it outside the directory",
      },
    );
  }

  /** Once packing has failed, every file is tried, so that the refusal leaves no surprise. */
  #everyObstacle(checkFits?: (bytes: number) => void): AmpouleError | undefined {
    let total = 0;
    for (const name of filePaths(this.#listing)) {
      this.#obstacles.attempt(name, () => {
        const { file, size } = this.#open(name);
        try {
          total += size;
          if (size <= MAX_KEY_TEXT_BYTES) this.#admit(name, fs.readFileSync(file));
        } finally {
          closeSync(file);
        }
      });
    }
    this.#obstacles.attempt(".", () => checkFits?.(total));
    return this.#obstacles.refusal();
  }
}

/** The name that `path` has in the tree at `root`, if it lies there. */
function nameIn(root: string, path: string): string {
  const folder = fs.existsSync(dirname(path)) ? fs.realpathSync(dirname(path)) : dirname(path);
  return relative(root, join(folder, basename(path))).replaceAll(sep, "/");
}

function* writeHeaders(entries: readonly EntryHeader[], tar: TarWriter): Generator<TarChunk> {
  for (const entry of entries) {
    tar.startEntry(entry);
    yield* tar.takeChunks();
  }
}
