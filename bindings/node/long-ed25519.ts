/**
 * Ed25519 verification of a message in pieces. node:crypto takes only one array, and to join the
 * pieces of a long capsule would double its memory. Here the message goes through Node's SHA-512 alone.
 * Every value is public, so nothing needs to take constant time.
 */
import { Point } from "@noble/ed25519";
import { equalBytes, littleEndian } from "../../sdk/base/bytes.ts";
import { crypto } from "./cryptography.ts";

const GROUP_ORDER = Point.CURVE().n;

/**
 * RFC 8032 section 5.1.7, in the form without the cofactor, which node:crypto uses too: the signature
 * holds if [S]B - [k]A is spelled exactly as R.
 */
export function verifyInPieces(
  publicKey: Uint8Array,
  pieces: readonly Uint8Array[],
  signature: Uint8Array,
): boolean {
  const [r, s] = [signature.subarray(0, 32), littleEndian(signature.subarray(32))];
  const a = pointOf(publicKey);
  if (!a || s >= GROUP_ORDER) return false;
  const hash = crypto().createHash("sha512");
  for (const piece of [r, publicKey, ...pieces]) hash.update(piece);
  const k = littleEndian(hash.digest()) % GROUP_ORDER;
  return equalBytes(Point.BASE.multiplyUnsafe(s).subtract(a.multiplyUnsafe(k)).toBytes(), r);
}

/** Undefined for bytes that name no point of the curve. */
function pointOf(bytes: Uint8Array): Point | undefined {
  try {
    return Point.fromBytes(bytes);
  } catch {
    return undefined;
  }
}
