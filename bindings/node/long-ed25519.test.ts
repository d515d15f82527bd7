import { createHash } from "node:crypto";
import { ED25519_TORSION_SUBGROUP, ed25519 } from "@noble/curves/ed25519.js";
import { bytesToNumberLE, numberToBytesLE } from "@noble/curves/utils.js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { nodeCurves } from "./curves.ts";
import { verifyInPieces } from "./long-ed25519.ts";

const { Point } = ed25519;
const { ORDER } = Point.Fn;
const scalar = fc.bigInt(1n, ORDER - 1n);
const pieces = fc.array(fc.uint8Array(), { maxLength: 3 });
const smallOrder = fc.constantFrom(...ED25519_TORSION_SUBGROUP.map((hex) => Point.fromHex(hex)));

/** Its key and its R may each be moved by a point of small order, where verifiers tend to differ. */
function sign(secret, nonce, message, keyShift = Point.ZERO, rShift = Point.ZERO) {
  const key = Point.BASE.multiply(secret).add(keyShift).toBytes();
  const r = Point.BASE.multiplyUnsafe(nonce).add(rShift).toBytes();
  const digest = createHash("sha512")
    .update(Buffer.concat([r, key, ...message]))
    .digest();
  const s = (nonce + bytesToNumberLE(digest) * secret) % ORDER;
  return { key, r, s, signature: Buffer.concat([r, numberToBytesLE(s, 32)]) };
}

async function verdictOfBoth(key, message, signature) {
  const verdict = verifyInPieces(key, message, signature);
  expect(verdict).toBe(await nodeCurves.verifyEd25519(key, message, signature));
  return verdict;
}

test("takes a signature, and nothing that is one bit or one group order away", () =>
  fc.assert(
    fc.asyncProperty(scalar, scalar, pieces, fc.nat(511), async (secret, nonce, message, bit) => {
      const { key, r, s, signature } = sign(secret, nonce, message);
      const flipped = (bytes) =>
        bytes.map((byte, at) =>
          at === (bit >> 3) % bytes.length ? byte ^ (1 << (bit % 8)) : byte,
        );
      const unreduced = Buffer.concat([r, numberToBytesLE(s + ORDER, 32)]);
      expect(await verdictOfBoth(key, message, signature)).toBe(true);
      expect(await verdictOfBoth(key, [...message, Uint8Array.of(0)], signature)).toBe(false);
      expect(await verdictOfBoth(key, message, flipped(signature))).toBe(false);
      expect(await verdictOfBoth(flipped(key), message, signature)).toBe(false);
      expect(await verdictOfBoth(key, message, unreduced)).toBe(false);
    }),
    { numRuns: 25 },
  ));

test("agrees with node:crypto on points outside the main group", async () => {
  const nonce = fc.oneof(scalar, fc.constant(0n));
  const cases = fc.sample(fc.tuple(scalar, nonce, pieces, smallOrder, smallOrder), 100);
  const verdicts = new Set();
  for (const [secret, nonce, message, ...shifts] of cases) {
    const { key, signature } = sign(secret, nonce, message, ...shifts);
    verdicts.add(await verdictOfBoth(key, message, signature));
  }
  expect(verdicts).toEqual(new Set([true, false]));
});
