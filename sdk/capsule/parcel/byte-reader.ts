import { platform } from "#platform";

/** Reads a sequence of byte arrays in lengths of the caller's choosing. */
export class ByteReader {
  /** How many bytes have been read. */
  position = 0;
  readonly #pieces: AsyncIterator<Uint8Array>;
  readonly #cutOff: () => Error;
  #piece: Uint8Array = new Uint8Array();
  #offset = 0;

  /** `cutOff` makes the error for a sequence that ends before a read is satisfied. */
  constructor(pieces: AsyncIterator<Uint8Array>, cutOff: () => Error) {
    this.#pieces = pieces;
    this.#cutOff = cutOff;
  }

  async isAtEnd(): Promise<boolean> {
    while (this.#offset === this.#piece.length) {
      const { done, value } = await this.#pieces.next();
      if (done) return true;
      [this.#piece, this.#offset] = [value, 0];
    }
    return false;
  }

  /** A view of at least one byte, and at most `length`. */
  async readSome(length: number): Promise<Uint8Array> {
    if (this.#offset === this.#piece.length && (await this.isAtEnd())) throw this.#cutOff();
    return this.#take(length);
  }

  /** Exactly `length` bytes: a view, if they lie in one piece. */
  read(length: number): Uint8Array | Promise<Uint8Array> {
    return this.#offset + length <= this.#piece.length ? this.#take(length) : this.readCopy(length);
  }

  /** Exactly `length` bytes, in a buffer of their own. */
  async readCopy(length: number): Promise<Uint8Array> {
    const bytes = platform.allocateUnzeroed(length);
    for (let filled = 0; filled < length; ) {
      const piece = await this.readSome(length - filled);
      bytes.set(piece, filled);
      filled += piece.length;
    }
    return bytes;
  }

  /** Goes as far as it can without waiting, and says whether that was all the way. */
  trySkipTo(position: number): boolean {
    this.#advance(position - this.position);
    return this.position === position;
  }

  async skipTo(position: number): Promise<void> {
    while (this.position < position) await this.readSome(position - this.position);
  }

  #take(length: number): Uint8Array {
    const start = this.#offset;
    this.#advance(length);
    return this.#piece.subarray(start, this.#offset);
  }

  /** No further than the end of the piece at hand. */
  #advance(length: number): void {
    const step = Math.min(length, this.#piece.length - this.#offset);
    this.#offset += step;
    this.position += step;
  }
}
