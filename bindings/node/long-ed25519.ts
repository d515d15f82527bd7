/**
 * Ed25519 verification of a message in pieces. node:crypto takes only one array, and to join the
 * pieces of a long capsule would double its memory. Here the message goes through Node's SHA-512 alone.
 * Every value is public, so nothing needs to take constant time.
 */
import { ed25519 } from "@noble/curves/ed25519.js";
import { bytesToNumberLE } from "@noble/curves/utils.js";
import { equalBytes } from "../../sdk/base/bytes.ts";
import { crypto } from "./cryptography.ts";

const { Point } = ed25519;

/**
 * RFC 8032 section 5.1.7, in the form without the cofactor, which node:crypto uses too: the signature
 * holds if [S]B - [k]A is spelled exactly as R.
 */
export function verifyInPieces(
  publicKey: Uint8Array,
  pieces: readonly Uint8Array[],
  signature: Uint8Array,
): boolean {
  const [r, s] = [signature.subarray(0, 32), bytesToNumberLE(signature.subarray(32))];
  if (s >= Point.Fn.ORDER || !ed25519.utils.isValidPublicKey(publicKey, false)) return false;
  const hash = crypto().createHash("sha512");
  for (const piece of [r, publicKey, ...pieces]) hash.update(piece);
  const k = bytesToNumberLE(hash.digest()) % Point.Fn.ORDER;
  const point = Point.BASE.multiplyUnsafe(s).subtract(Point.fromBytes(publicKey).multiplyUnsafe(k));
  return equalBytes(point.toBytes(), r);
}
