/**
 * Reading a long bundle without ever holding it. Ampoule and the Python package spell a bundle in
 * one way, which its manifest foretells in all but the files' contents. So nothing is parsed here:
 * the payload is compared with that spelling, and each content is decoded into its own array.
 */
import { platform } from "#platform";
import { concat, fromUtf8, utf8 } from "../base/bytes.ts";
import { AmpouleError } from "../base/errors/index.ts";
import { isCount } from "../base/json.ts";
import { encodedLength } from "../engine/base64.ts";
import { WINDOW_SIZE, type Window } from "../engine/bridge.ts";
import type { Engine } from "../engine/index.ts";
import type { Bundle } from "../engine/parser.ts";
import type { Sha256Stream } from "../engine/platform.ts";
import { framing } from "./bundle.ts";
import type { ManifestFile } from "./manifest.ts";
import { MAX_FILES } from "./paths.ts";

/** Whole groups of base64, whose own base64 fits a window wherever in a group it starts. */
const PIECE_BYTES = (WINDOW_SIZE / 4) * 3 - 4;

/** The base64 of a payload of `size` bytes, and what its manifest says that it holds. */
export interface ClaimedBundle {
  text: Uint8Array;
  size: number;
  claims: readonly ManifestFile[];
}

/**
 * What `readBundle` would give for the payload, which goes through `hash` on the way. Undefined for
 * any other spelling, and for any fault: those are `readBundle`'s to judge.
 */
export function readAsWritten(
  { text, size, claims }: ClaimedBundle,
  hash: Sha256Stream,
  engine: Engine,
): Bundle | undefined {
  if (claims.length > MAX_FILES || !claims.every(isOrdinary)) return undefined;
  const { beforeEach, afterLast, length } = framing(claims);
  const restBytes = size - length;
  // This also keeps a false claim from costing more memory than the payload could fill.
  if (restBytes < 0 || restBytes > PIECE_BYTES) return undefined;

  const files: Bundle["files"] = [];
  const rest = engine.withDecoder((decoder) => {
    const payload = new PayloadReader(text, decoder, hash);
    for (const { before, file } of beforeEach) {
      const data = payload.goesOnWith(before) && payload.decodeContent(file.bytes);
      if (!data) return undefined;
      files.push({ path: file.path, sha256: file.sha256, data });
    }
    return payload.goesOnWith(afterLast) ? payload.take(restBytes)?.slice() : undefined;
  });
  const ending = rest && readEnding(rest, engine);
  return ending && { files, tree: ending.tree };
}

/** A manifest may also spell a size as `4.0`, or half a surrogate pair, which a bundle may not hold. */
function isOrdinary({ path, bytes }: ManifestFile): boolean {
  return isCount(bytes) && path.isWellFormed();
}

/** The manifest does not tell what follows the files. The component reads it, in a bundle of none. */
function readEnding(rest: Uint8Array, engine: Engine): Bundle | undefined {
  try {
    return engine.readBundle(concat([utf8(framing([]).afterLast), rest]));
  } catch (error) {
    if (error instanceof AmpouleError) return undefined;
    throw error;
  }
}

/** Goes through a payload from its start, decoding and hashing only as much as is asked for. */
class PayloadReader {
  readonly #text: Uint8Array;
  readonly #decoder: Window;
  readonly #hash: Sha256Stream;
  #position = 0;

  constructor(text: Uint8Array, decoder: Window, hash: Sha256Stream) {
    this.#text = text;
    this.#decoder = decoder;
    this.#hash = hash;
  }

  /** The next bytes, which last until the next call. Undefined where the text is not base64. */
  take(length: number): Uint8Array | undefined {
    if (length > PIECE_BYTES) return undefined;
    const intoGroup = this.#position % 3;
    const start = encodedLength(this.#position - intoGroup);
    this.#position += length;
    const groups = this.#decoder.call(this.#text.subarray(start, encodedLength(this.#position)));
    if (groups.length < intoGroup + length) return undefined;
    const piece = groups.subarray(intoGroup, intoGroup + length);
    this.#hash.update(piece);
    return piece;
  }

  goesOnWith(ascii: string): boolean {
    const piece = this.take(ascii.length);
    return piece !== undefined && fromUtf8(piece) === ascii;
  }

  /** The file of this size whose base64 comes next. */
  decodeContent(size: number): Uint8Array | undefined {
    const data = platform.allocateUnzeroed(size);
    for (let offset = 0; offset < size; ) {
      const expected = Math.min(size - offset, (PIECE_BYTES / 4) * 3);
      const symbols = this.take(encodedLength(expected));
      const decoded = symbols && this.#decoder.call(symbols);
      if (decoded?.length !== expected) return undefined;
      data.set(decoded, offset);
      offset += expected;
    }
    return data;
  }
}
