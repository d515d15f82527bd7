/**
 * Writing a plain capsule without ever holding its text. The head names the payload's hash, but its
 * length does not depend on it. So the payload goes first, is hashed on its way, and the head follows.
 */
import { platform } from "#platform";
import { toHex, utf8 } from "../base/bytes.ts";
import { encodedLength } from "../engine/base64.ts";
import type { Engine } from "../engine/index.ts";
import type { PendingDigest, Sha256Stream } from "../engine/platform.ts";
import { type CapsuleHeaders, renderHead, TAIL } from "./envelope.ts";
import type { Payload } from "./pack-input.ts";

/** Puts bytes at a position in a capsule's text. They are overwritten once it returns. */
export type WriteAt = (bytes: Uint8Array, position: number) => void;

/** A shorter one is written whole, which costs less than to work out its head twice. */
const LONG_PAYLOAD = 2 ** 19;
/** Whole groups of base64, and few enough to stay in the processor's cache. */
const RUN_BYTES = 3 * 2 ** 16;
const ANY_SHA256 = /* @__PURE__ */ "0".repeat(64);

/** Undefined for a short payload, and where the engine cannot hash one as it passes. */
export function headLastWriter<Facts extends { headers: CapsuleHeaders }>(
  payload: Payload,
  factsFor: (payloadSha256: string) => Facts,
  engine: Engine,
): ((write: WriteAt) => Promise<Facts>) | undefined {
  const { streamSha256 } = engine;
  if (payload.size < LONG_PAYLOAD || !streamSha256) return undefined;
  return async (write) => {
    const headBytes = renderHead(factsFor(ANY_SHA256).headers).length;
    const hash = streamSha256(payload.size);
    let digest: PendingDigest;
    try {
      writePayload(payload, hash, headBytes, write, engine);
    } finally {
      digest = hash.end();
    }
    const facts = factsFor(toHex(await digest()));
    write(renderHead(facts.headers), 0);
    return facts;
  };
}

function writePayload(
  payload: Payload,
  hash: Sha256Stream,
  start: number,
  write: WriteAt,
  engine: Engine,
): void {
  const room = platform.allocateUnzeroed(encodedLength(RUN_BYTES));
  let position = start;
  for (const run of inRuns(payload.pieces())) {
    hash.update(run);
    const text = engine.encodeBase64(run, room);
    write(text, position);
    position += text.length;
  }
  write(utf8(TAIL), position);
}

/** The same bytes, cut so that all runs but the last are full. Each may be overwritten by the next. */
function* inRuns(pieces: Iterable<Uint8Array>): Generator<Uint8Array> {
  const run = platform.allocateUnzeroed(RUN_BYTES);
  let length = 0;
  for (let piece of pieces) {
    while (length + piece.length >= RUN_BYTES) {
      const ending = piece.subarray(0, RUN_BYTES - length);
      if (length > 0) run.set(ending, length);
      yield length > 0 ? run : ending;
      piece = piece.subarray(ending.length);
      length = 0;
    }
    run.set(piece, length);
    length += piece.length;
  }
  yield run.subarray(0, length);
}
