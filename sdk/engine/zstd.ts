import { platform } from "#platform";
import { concat } from "../base/bytes.ts";
import { AmpouleError } from "../base/errors/index.ts";
import { type Bridge, resultOf } from "./bridge.ts";
import type { Root } from "./generated/core.js";
import type { Fault, Run, Status } from "./generated/interfaces/ampoule-core-zstd.js";

type Zstd = Root["zstd"];

/** The most that the component takes in one call. */
const PIECE_SIZE = 2 * 1024 * 1024;
/** It also takes this much to compress, if that is all of the content. */
const MAX_WHOLE_SIZE = 4 * 1024 * 1024;
const MAX_LIMIT = 1024 * 1024 * 1024;

const CAUSES: Record<Exclude<Fault, "over-limit">, string> = {
  "cut-off": "it ends before its last frame does",
  "not-a-frame": "it has bytes that do not start a frame",
  "needs-dictionary": "a frame needs a dictionary",
  "bad-frame-header": "a frame's header sets a reserved bit",
  "bad-block": "a block has a reserved type or is too large",
  "bad-literals": "a block's literals are damaged",
  "bad-sequences": "a block's sequences are damaged",
  "bad-offset": "a match lies outside the window",
  "wrong-size": "a frame's content is not of the size that it declares",
  "wrong-checksum": "a frame's content does not match its checksum",
};

/** Zstandard (RFC 8878), without dictionaries. */
export interface ZstdKernels {
  /** One frame that records its content size. The same arguments always give the same frame. */
  compress(bytes: Uint8Array, prefer?: "size" | "speed"): Uint8Array;
  /**
   * The content of one or more frames. Throws `LIMIT_EXCEEDED` as soon as it is known to be longer
   * than `limit`, and `DECOMPRESSION_FAILED` for anything but whole, valid frames.
   * `onProgress` hears how many bytes have been decoded so far, also on the way to a failure.
   */
  decompress(frames: Uint8Array, limit: number, onProgress?: (size: number) => void): Uint8Array;
}

export function zstdKernels(bridge: Bridge): ZstdKernels {
  return {
    compress: (bytes, prefer = "size") => bridge.run(({ zstd }) => compress(zstd, bytes, prefer)),
    decompress(frames, requestedLimit, onProgress) {
      const limit = Math.max(0, Math.min(requestedLimit, MAX_LIMIT));
      const result = bridge.run(({ zstd }, view) => {
        zstd.beginDecompression(frames.length, limit);
        const contentOrFault = decompress(
          zstd,
          () => view("zstd#content"),
          frames,
          limit,
          onProgress,
        );
        zstd.end();
        return contentOrFault;
      });
      if (typeof result === "string") throw refusal(result, limit);
      return result;
    },
  };
}

function compress(zstd: Zstd, bytes: Uint8Array, prefer: "size" | "speed"): Uint8Array {
  zstd.beginCompression(bytes.length);
  if (prefer === "speed") zstd.preferSpeed();
  const size = bytes.length <= MAX_WHOLE_SIZE ? MAX_WHOLE_SIZE : PIECE_SIZE;
  const parts = [zstd.compress(bytes.subarray(0, size))];
  for (let offset = size; offset < bytes.length; offset += size) {
    parts.push(zstd.compress(bytes.subarray(offset, offset + size)));
  }
  zstd.end();
  return parts.length === 1 ? (parts[0] as Uint8Array) : concat(parts);
}

function decompress(
  zstd: Zstd,
  viewContent: () => Uint8Array,
  frames: Uint8Array,
  limit: number,
  onProgress?: (size: number) => void,
): Uint8Array | Fault {
  let room: Uint8Array = new Uint8Array();
  let length = 0;
  for (let offset = 0, status: Status = "needs-input"; status !== "done"; ) {
    if (status === "needs-input") {
      zstd.feed(frames.subarray(offset, offset + PIECE_SIZE));
      offset += PIECE_SIZE;
    }
    const result = resultOf<Run, Fault>(zstd.decompress);
    const content = viewContent();
    const end = length + content.length;
    onProgress?.(end);
    if ("error" in result) return result.error;
    const run = result.ok;
    if (end > room.length) {
      room = enlarged(room, length, Math.min(Math.max(end + run.promised, 2 * length), limit));
    }
    room.set(content, length);
    length = end;
    status = run.status;
  }
  return length === room.length ? room : room.slice(0, length);
}

function enlarged(room: Uint8Array, used: number, size: number): Uint8Array {
  const larger = platform.allocateUnzeroed(size);
  if (used > 0) larger.set(room.subarray(0, used));
  return larger;
}

function refusal(fault: Fault, limit: number): AmpouleError {
  if (fault === "over-limit") {
    return new AmpouleError("LIMIT_EXCEEDED", `the payload inflates to more than ${limit} bytes`, {
      hint: "if it is meant to be this large, raise max_payload_bytes in the policy",
      details: { limit },
    });
  }
  return new AmpouleError(
    "DECOMPRESSION_FAILED",
    `the payload is not valid zstd: ${CAUSES[fault]}`,
    {
      hint: "ask the sender to pack it again",
      details: { fault },
    },
  );
}
