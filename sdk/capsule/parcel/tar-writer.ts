/** Writing a tar stream straight into the chunks that a parcel is made of. */
import { platform } from "#platform";
import type { EntryHeader } from "../tree/entries.ts";
import { CHUNK_BYTES } from "./format.ts";
import type { EntryCounts } from "./tally.ts";
import { BLOCK_BYTES, HeaderWriter, paddingAfter } from "./tar-header.ts";

export interface TarChunk {
  data: Uint8Array;
  isLast: boolean;
  /** How many start in it. */
  entries: number;
}

/** What a parcel is packed from. It answers for its entries being safe to create. */
export interface TarSource {
  /** Writes every entry, hands on each chunk that fills, and ends the stream. */
  writeTo(tar: TarWriter, signal?: AbortSignal): Iterable<TarChunk> | AsyncIterable<TarChunk>;
  /** Complete once every entry is written. */
  readonly counts: EntryCounts;
}

/** A full chunk is kept until more is written, since only then is it known not to be the last. */
export class TarWriter {
  readonly #headers = new HeaderWriter();
  readonly #full: TarChunk[] = [];
  readonly #spares: Uint8Array[] = [];
  #chunk: Uint8Array = platform.allocateUnzeroed(CHUNK_BYTES);
  #length = 0;
  #entries = 0;

  /** Whether there is a chunk to take. Memory stays constant only if each is taken soon. */
  get hasChunks(): boolean {
    return this.#full.length > 0;
  }

  takeChunks(): TarChunk[] {
    return this.#full.splice(0);
  }

  /** Takes back a chunk that it handed on. Only the last is short, and none is begun after that. */
  reuse(chunk: Uint8Array): void {
    this.#spares.push(chunk);
  }

  /** After a file's header, exactly its size must be written. */
  startEntry(header: EntryHeader): void {
    this.#finishBlock();
    this.write(this.#headers.write(header));
    this.#entries++;
  }

  write(bytes: Uint8Array): void {
    let rest = bytes;
    while (rest.length > CHUNK_BYTES - this.#length) {
      const room = CHUNK_BYTES - this.#length;
      this.#chunk.set(rest.subarray(0, room), this.#length);
      rest = rest.subarray(room);
      this.#startChunk();
    }
    this.#chunk.set(rest, this.#length);
    this.#length += rest.length;
  }

  /** Like `write` without the copy: fill the chunk from `offset` on, and then call `advance`. */
  room(): { chunk: Uint8Array; offset: number } {
    if (this.#length === CHUNK_BYTES) this.#startChunk();
    return { chunk: this.#chunk, offset: this.#length };
  }

  advance(count: number): void {
    this.#length += count;
  }

  /** The chunks that are left. */
  end(): TarChunk[] {
    this.#finishBlock();
    this.write(new Uint8Array(2 * BLOCK_BYTES));
    const data = this.#chunk.subarray(0, this.#length);
    return [...this.takeChunks(), { data, isLast: true, entries: this.#entries }];
  }

  #startChunk(): void {
    this.#full.push({ data: this.#chunk, isLast: false, entries: this.#entries });
    this.#chunk = this.#spares.pop() ?? platform.allocateUnzeroed(CHUNK_BYTES);
    this.#length = 0;
    this.#entries = 0;
  }

  /** A chunk is a whole number of blocks, so there is always room. */
  #finishBlock(): void {
    const end = this.#length + paddingAfter(this.#length);
    this.#chunk.fill(0, this.#length, end);
    this.#length = end;
  }
}
