import fc from "fast-check";
import { expect, test } from "vitest";
import { nodeCurves } from "../../bindings/node/curves.ts";
import { webCurves } from "../../bindings/web/curves.ts";

const key = fc.uint8Array({ minLength: 32, maxLength: 32 });

test("both hosts give the same Ed25519 keys, signatures and verdicts", () =>
  fc.assert(
    fc.asyncProperty(key, fc.uint8Array(), key, async (seed, message, noise) => {
      const [node, web] = [
        await nodeCurves.ed25519Signer(seed),
        await webCurves.ed25519Signer(seed),
      ];
      const signature = await node.sign(message);
      expect([node.publicKey, signature]).toEqual([web.publicKey, await web.sign(message)]);
      for (const { verifyEd25519 } of [nodeCurves, webCurves]) {
        expect(await verifyEd25519(node.publicKey, message, signature)).toBe(true);
        // About half of these are not on the curve.
        expect(await verifyEd25519(noise, message, signature)).toBe(false);
      }
    }),
    { numRuns: 40 },
  ));

test("a fresh X25519 pair on either host agrees with a stored one on the other", () =>
  fc.assert(
    fc.asyncProperty(key, async (secret) => {
      for (const [one, other] of [
        [nodeCurves, webCurves],
        [webCurves, nodeCurves],
      ]) {
        const [fresh, stored] = [await one.x25519Pair(), await other.x25519Pair(secret)];
        expect(await fresh.multiply(stored.publicKey)).toEqual(
          await stored.multiply(fresh.publicKey),
        );
      }
    }),
    { numRuns: 20 },
  ));
