import { createHash } from "node:crypto";
import { Point } from "@noble/ed25519";
import fc from "fast-check";
import { expect, test } from "vitest";
import { nodeCurves } from "./curves.ts";
import { verifyInPieces } from "./long-ed25519.ts";

const ORDER = Point.CURVE().n;
const OF_ORDER_8 = Point.fromHex(
  "26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05",
);
const numberOf = (bytes) => BigInt(`0x${Buffer.from(bytes).reverse().toString("hex")}`);
const bytesOf = (number) => Buffer.from(number.toString(16).padStart(64, "0"), "hex").reverse();
const scalar = fc.bigInt(1n, ORDER - 1n);
const pieces = fc.array(fc.uint8Array(), { maxLength: 3 });
const smallOrder = fc.bigInt(0n, 7n).map((times) => OF_ORDER_8.multiplyUnsafe(times));

/** Its key and its R may each be moved by a point of small order, where verifiers tend to differ. */
function sign(secret, nonce, message, keyShift = Point.ZERO, rShift = Point.ZERO) {
  const key = Point.BASE.multiply(secret).add(keyShift).toBytes();
  const r = Point.BASE.multiplyUnsafe(nonce).add(rShift).toBytes();
  const digest = createHash("sha512")
    .update(Buffer.concat([r, key, ...message]))
    .digest();
  const s = (nonce + numberOf(digest) * secret) % ORDER;
  return { key, r, s, signature: Buffer.concat([r, bytesOf(s)]) };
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
      const unreduced = Buffer.concat([r, bytesOf(s + ORDER)]);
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
