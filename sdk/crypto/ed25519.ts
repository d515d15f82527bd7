/** Ed25519 (RFC 8032), with the same verdicts on every host. */
import { platform } from "#platform";
import { littleEndian } from "../base/bytes.ts";
import type { Ed25519Signer } from "../engine/curves.ts";

const FIELD_PRIME = 2n ** 255n - 19n;
const ORDER_8_Y = 0x05fc536d880238b13933c6d305acdfd5f098eff289f4c345b027b2c28f95e826n;
const SMALL_ORDER_YS = [0n, 1n, FIELD_PRIME - 1n, ORDER_8_Y, FIELD_PRIME - ORDER_8_Y];

export function ed25519Signer(seed: Uint8Array): Promise<Ed25519Signer> {
  return platform.curves.ed25519Signer(seed);
}

export async function ed25519PublicKey(seed: Uint8Array): Promise<Uint8Array> {
  return (await ed25519Signer(seed)).publicKey;
}

export async function signEd25519(seed: Uint8Array, message: Uint8Array): Promise<Uint8Array> {
  return (await ed25519Signer(seed)).sign(message);
}

/** False for a wrong signature, and for any key or signature that is not well formed. */
export async function verifyEd25519(
  publicKey: Uint8Array,
  message: Uint8Array | Uint8Array[],
  signature: Uint8Array,
): Promise<boolean> {
  if (publicKey.length !== 32 || signature.length !== 64 || isWeakKey(publicKey)) return false;
  return platform.curves.verifyEd25519(publicKey, message, signature);
}

/** Anyone can sign for a point of small order, and hosts disagree on unreduced encodings. */
function isWeakKey(publicKey: Uint8Array): boolean {
  const y = BigInt.asUintN(255, littleEndian(publicKey));
  return y >= FIELD_PRIME || SMALL_ORDER_YS.includes(y);
}
