/**
 * The headers of a POSIX pax archive (IEEE Std 1003.1, "pax", "ustar Interchange Format"), for
 * files, folders and symbolic links. Tar libraries on web streams make a stream for each entry,
 * which for small files costs several times all the other work.
 */
import { concat, utf8 } from "../../base/bytes.ts";
import type { EntryHeader } from "../tree/entries.ts";
import { invalid } from "./format.ts";

export const BLOCK_BYTES = 512;

type Field = readonly [offset: number, length: number];

const NAME: Field = [0, 100];
const MODE: Field = [100, 8];
const USER: Field = [108, 8];
const GROUP: Field = [116, 8];
const SIZE: Field = [124, 12];
const TIME: Field = [136, 12];
const CHECKSUM: Field = [148, 8];
/** A space follows their zero byte. */
const CHECKSUM_DIGITS: Field = [148, 7];
const TYPE = 156;
const LINK_NAME: Field = [157, 100];
const MAGIC: Field = [257, 6];
const PREFIX: Field = [345, 155];

const TYPE_FLAGS = { file: 0x30, link: 0x32, directory: 0x35, extended: 0x78 } as const;
const MAX_PLAIN_SIZE = 8 ** 11 - 1;
/** Room for the longest path and target, and for the times that other writers add. */
const MAX_EXTENDED_BYTES = 8192;
const SPACE = 0x20;
const DIGIT_ZERO = 0x30;
const USTAR = /* @__PURE__ */ utf8("ustar\0");

const encoder = /* @__PURE__ */ new TextEncoder();
const decoder = /* @__PURE__ */ new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** Copying a header here costs far less than making a view of its words. */
const copy = /* @__PURE__ */ new Uint8Array(BLOCK_BYTES);
const wordsOfCopy = /* @__PURE__ */ new DataView(copy.buffer);

/** How many zeros follow content of this size, to fill its last block. */
export function paddingAfter(size: number): number {
  return (BLOCK_BYTES - (size % BLOCK_BYTES)) % BLOCK_BYTES;
}

/**
 * Makes headers. Owners and times are all zero. The checksum is added up from the few bytes in which
 * a header differs from a blank one.
 */
export class HeaderWriter {
  readonly #blank = new Uint8Array(BLOCK_BYTES);
  readonly #blankSum: number;
  readonly #block = new Uint8Array(BLOCK_BYTES);
  readonly #name = fieldOf(this.#block, NAME);
  readonly #linkName = fieldOf(this.#block, LINK_NAME);
  #sum = 0;

  constructor() {
    for (const [start, length] of [MODE, USER, GROUP, SIZE, TIME, CHECKSUM_DIGITS]) {
      this.#blank.fill(DIGIT_ZERO, start, start + length - 1);
    }
    this.#blank[CHECKSUM[0] + CHECKSUM[1] - 1] = SPACE;
    this.#blank.set(concat([USTAR, utf8("00")]), MAGIC[0]);
    this.#blankSum = checksumOf(this.#blank);
  }

  /** The result is valid until the next call. */
  write(entry: EntryHeader): Uint8Array {
    const path = entry.type === "directory" ? `${entry.name}/` : entry.name;
    const target = entry.type === "link" ? entry.target : "";
    const size = entry.type === "file" ? entry.size : 0;
    const mode = entry.type === "file" && !entry.executable ? 0o644 : 0o755;

    let records = "";
    this.#begin();
    if (!this.#fits(path, this.#name)) records += recordOf("path", path);
    if (target && !this.#fits(target, this.#linkName)) records += recordOf("linkpath", target);
    if (size > MAX_PLAIN_SIZE) records += recordOf("size", String(size));
    this.#finish(TYPE_FLAGS[entry.type], mode, size > MAX_PLAIN_SIZE ? 0 : size);
    return records === "" ? this.#block : this.#extend(utf8(records));
  }

  /** Puts an extended header with these records before the header at hand. */
  #extend(records: Uint8Array): Uint8Array {
    const plain = this.#block.slice();
    this.#begin();
    this.#fits("PaxHeader", this.#name);
    this.#finish(TYPE_FLAGS.extended, 0o644, records.length);
    return concat([this.#block, records, new Uint8Array(paddingAfter(records.length)), plain]);
  }

  #begin(): void {
    this.#block.set(this.#blank);
    this.#sum = this.#blankSum;
  }

  /** Writes as much of the text as the field holds. */
  #fits(text: string, field: Uint8Array): boolean {
    const { read, written } = encoder.encodeInto(text, field);
    for (let at = 0; at < written; at++) this.#sum += field[at] as number;
    return read === text.length;
  }

  #finish(typeFlag: number, mode: number, size: number): void {
    this.#block[TYPE] = typeFlag;
    const digits = writeOctal(this.#block, MODE, mode) + writeOctal(this.#block, SIZE, size);
    writeOctal(this.#block, CHECKSUM_DIGITS, this.#sum + typeFlag + digits);
  }
}

/** A record starts with its own length, which counts the digits that spell it. */
function recordOf(keyword: string, value: string): string {
  const rest = ` ${keyword}=${value}\n`;
  const bytes = utf8(rest).length;
  return `${bytes + String(bytes + String(bytes).length).length}${rest}`;
}

/** The sum of the bytes, with those of the checksum itself taken as spaces. */
function checksumOf(block: Uint8Array): number {
  const [start, length] = CHECKSUM;
  copy.set(block);
  let sum = sumOf(wordsOfCopy);
  for (let at = start; at < start + length; at++) sum += SPACE - (block[at] as number);
  return sum;
}

/** Adds up at most a block of bytes, a word at a time. */
function sumOf(words: DataView): number {
  // Two sums of 16 bits lie side by side, and neither can pass 256 * 255.
  let sums = 0;
  for (let at = 0, end = words.byteLength; at < end; at += 4) {
    const word = words.getInt32(at, true);
    sums = (sums + (word & 0x00ff00ff) + ((word >>> 8) & 0x00ff00ff)) | 0;
  }
  return (sums & 0xffff) + (sums >>> 16);
}

/** Into a field that holds zeros. Returns the sum of the digits, by which the checksum grows. */
function writeOctal(block: Uint8Array, field: Field, value: number): number {
  let sum = 0;
  // A size has up to 33 bits, which is one too many for a shift.
  for (let at = field[0] + field[1] - 2, rest = value; rest > 0; at--, rest = (rest / 8) >>> 0) {
    block[at] = DIGIT_ZERO + (rest & 7);
    sum += rest & 7;
  }
  return sum;
}

/** The length of the records that follow, if this is an extended header. */
export function extendedLength(block: Uint8Array): number | undefined {
  if (block[TYPE] !== TYPE_FLAGS.extended) return undefined;
  checkBlock(block);
  const length = readOctal(block, SIZE);
  if (length > MAX_EXTENDED_BYTES) throw invalid("an extended tar header is too long");
  return length;
}

export function readRecords(content: Uint8Array): Map<string, string> {
  const records = new Map<string, string>();
  for (let rest = content; rest.length > 0; ) {
    const length = Number(decode(rest.subarray(0, Math.max(rest.indexOf(SPACE), 0))));
    const record = length > 0 && length <= rest.length ? decode(rest.subarray(0, length)) : "";
    const [, keyword, value = ""] = /^\d+ ([^=]+)=(.*)\n$/s.exec(record) ?? [];
    if (keyword === undefined || records.has(keyword)) throw malformed();
    records.set(keyword, value);
    rest = rest.subarray(length);
  }
  return records;
}

/** `records` are those of the extended header that came before, if one did. */
export function readHeader(block: Uint8Array, records?: Map<string, string>): EntryHeader {
  checkBlock(block);
  const prefix = readText(block, PREFIX);
  const name = records?.get("path") ?? (prefix && `${prefix}/`) + readText(block, NAME);
  const size = readSize(block, records?.get("size"));
  if (block[TYPE] === TYPE_FLAGS.file) {
    return { type: "file", name, size, executable: (readOctal(block, MODE) & 0o100) > 0 };
  }
  if (size > 0) throw malformed();
  if (block[TYPE] === TYPE_FLAGS.directory) {
    return { type: "directory", name: name.replace(/\/$/, "") };
  }
  if (block[TYPE] === TYPE_FLAGS.link) {
    return { type: "link", name, target: records?.get("linkpath") ?? readText(block, LINK_NAME) };
  }
  throw invalid("a tar entry is not a file, folder or symbolic link");
}

function checkBlock(block: Uint8Array): void {
  if (readOctal(block, CHECKSUM) !== checksumOf(block)) throw malformed();
  if (USTAR.some((byte, index) => block[MAGIC[0] + index] !== byte)) throw malformed();
}

function readSize(block: Uint8Array, extended: string | undefined): number {
  if (extended === undefined) return readOctal(block, SIZE);
  if (!/^\d{1,15}$/.test(extended)) throw malformed();
  return Number(extended);
}

/** Octal digits, up to a space or a zero byte. */
function readOctal(block: Uint8Array, [offset, length]: Field): number {
  let value = 0;
  for (let at = offset; at < offset + length && block[at] !== 0 && block[at] !== SPACE; at++) {
    const digit = (block[at] as number) - 0x30;
    if (digit < 0 || digit > 7) throw malformed();
    value = 8 * value + digit;
  }
  return value;
}

function readText(block: Uint8Array, [offset, length]: Field): string {
  let end = offset;
  while (end < offset + length && block[end] !== 0) end++;
  return end === offset ? "" : decode(block.subarray(offset, end));
}

function decode(bytes: Uint8Array): string {
  try {
    return decoder.decode(bytes);
  } catch {
    throw invalid("a tar header is not UTF-8");
  }
}

function fieldOf(block: Uint8Array, [offset, length]: Field): Uint8Array {
  return block.subarray(offset, offset + length);
}

function malformed(): Error {
  return invalid("a tar header is malformed");
}
