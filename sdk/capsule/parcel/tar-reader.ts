/** From the chunks of a tar stream to its entries. */
import { clip } from "../../base/characters.ts";
import { invalidArgument } from "../../base/options.ts";
import type { DirectoryEntry, EntryHeader, LinkEntry } from "../tree/entries.ts";
import { ByteReader } from "./byte-reader.ts";
import { invalid } from "./format.ts";
import {
  BLOCK_BYTES,
  extendedLength,
  paddingAfter,
  readHeader,
  readRecords,
} from "./tar-header.ts";

/** Tar programs pad an archive with zeros to a whole record, usually of 10 KiB. */
const MAX_TRAILING_BYTES = 2 ** 16;

/** A file in a parcel. Its content can be read once, and only until the next entry is asked for. */
export interface ParcelFile {
  type: "file";
  /** Relative, separated by `/`, and safe to create. */
  name: string;
  size: number;
  executable: boolean;
  stream(): ReadableStream<Uint8Array>;
  /** The whole content. Look at `size` first. */
  bytes(): Promise<Uint8Array>;
}

/** What a parcel holds. */
export type ParcelEntry = ParcelFile | DirectoryEntry | LinkEntry;

/** `admit` sees each entry before the caller does, and may throw. */
export async function* tarEntries(
  chunks: AsyncIterator<Uint8Array>,
  length: number,
  admit: (header: EntryHeader) => void,
): AsyncGenerator<ParcelEntry> {
  const cutOff = (): Error => invalid("its tar stream ends too soon");
  const tar = new ByteReader(chunks, cutOff);
  for (;;) {
    // Most headers lie within a chunk, and thousands of needless waits would add up.
    const read = tar.read(BLOCK_BYTES);
    const block = read instanceof Promise ? await read : read;
    // A block of zeros ends an archive.
    if (isZeros(block)) break;
    const extended = extendedLength(block);
    const header = extended === undefined ? readHeader(block) : await readExtended(tar, extended);
    admit(header);
    if (header.type !== "file") {
      yield header;
      continue;
    }
    const end = tar.position + header.size + paddingAfter(header.size);
    if (end > length) throw cutOff();
    const content = new Content(tar, header);
    try {
      const { name, size, executable } = header;
      const [stream, bytes] = [() => content.stream(), () => content.bytes()];
      yield { type: "file", name, size, executable, stream, bytes };
    } finally {
      const reading = content.close();
      if (reading) await reading;
    }
    content.checkIntact();
    if (!tar.trySkipTo(end)) await tar.skipTo(end);
  }
  const rest = length - tar.position;
  if (rest > MAX_TRAILING_BYTES || !isZeros(await tar.read(rest))) {
    throw invalid("its tar stream goes on after its end");
  }
}

/** The records of an extended header, and the header that they apply to. */
async function readExtended(tar: ByteReader, length: number): Promise<EntryHeader> {
  const records = readRecords((await tar.read(length + paddingAfter(length))).subarray(0, length));
  return readHeader(await tar.read(BLOCK_BYTES), records);
}

function isZeros(bytes: Uint8Array): boolean {
  return bytes.every((byte) => byte === 0);
}

/** Lends the tar stream to the reader of one file, who cannot keep it or hide a failure. */
class Content {
  readonly #tar: ByteReader;
  readonly #name: string;
  readonly #size: number;
  #state: "unread" | "taken" | "closed" = "unread";
  #reading: Promise<unknown> | undefined;
  #failure: unknown;

  constructor(tar: ByteReader, { name, size }: { name: string; size: number }) {
    this.#tar = tar;
    this.#name = name;
    this.#size = size;
  }

  async bytes(): Promise<Uint8Array> {
    this.#take();
    return this.#watch(this.#tar.read(this.#size));
  }

  stream(): ReadableStream<Uint8Array> {
    this.#take();
    let left = this.#size;
    const pull = async (controller: ReadableStreamDefaultController): Promise<void> => {
      if (left > 0) {
        if (this.#state === "closed") throw this.#gone();
        const piece = await this.#watch(this.#tar.readSome(left));
        left -= piece.length;
        controller.enqueue(piece);
      }
      if (left === 0) controller.close();
    };
    return new ReadableStream({ pull }, { highWaterMark: 0 });
  }

  /** Waits for a read that is under way, and allows no other. */
  close(): Promise<unknown> | undefined {
    this.#state = "closed";
    return this.#reading;
  }

  checkIntact(): void {
    if (this.#failure) throw this.#failure;
  }

  #take(): void {
    if (this.#state !== "unread") throw this.#gone();
    this.#state = "taken";
  }

  #watch(read: Uint8Array | Promise<Uint8Array>): Uint8Array | Promise<Uint8Array> {
    if (read instanceof Promise) {
      this.#reading = read.catch((error) => {
        this.#failure = error;
      });
    }
    return read;
  }

  #gone(): Error {
    return invalidArgument(`${clip(this.#name)} can be read only once, before the next entry`);
  }
}
