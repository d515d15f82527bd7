import type { Engine } from "../engine/index.ts";
import type { Block } from "./blocks.ts";
import { lessOuterBreaks } from "./envelope.ts";

/** Below this, a second pass over the text costs less than trying to save it. */
const WORTHWHILE_BYTES = 2 ** 17;
const TAIL_BYTES = 2 ** 12;

/**
 * The usual large text is one capsule and little else. Its markers are near its ends, and decoding
 * what lies between proves that it holds no more of them, so the payload is read once, not twice.
 * Undefined for any other text, and for a payload of more than `maxBytes`.
 */
export function findLoneBlock(
  text: Uint8Array,
  engine: Engine,
  maxBytes: number,
): Block[] | undefined {
  if (text.length < WORTHWHILE_BYTES) return undefined;
  const [begin, divider, ...early] = engine.findMarkers(text, 1);
  if (begin?.kind !== "begin" || divider?.kind !== "payload" || early.length > 0) return undefined;
  const tailStart = Math.max(divider.end, text.length - TAIL_BYTES);
  const [end, ...late] = engine.findMarkers(text.subarray(tailStart), 1);
  if (end?.kind !== "end" || late.length > 0) return undefined;

  const bodyEnd = tailStart + end.start;
  const payloadText = lessOuterBreaks(text, divider.end, bodyEnd);
  if (payloadText.length > 4 * Math.ceil(maxBytes / 3)) return undefined;
  const decoded = engine.decodeBase64(payloadText);
  if (!decoded) return undefined;
  const start = payloadText.byteOffset - text.byteOffset;
  const symbols = { start, end: start + Math.ceil((4 * decoded.length) / 3) };
  const extent = { start: begin.start, end: tailStart + end.end, divider, bodyEnd };
  return [{ ...extent, lost: undefined, decoded, symbols }];
}
