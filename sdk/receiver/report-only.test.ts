import fc from "fast-check";
import { expect, test } from "vitest";
import { generateSigningKeys, inspect, pack, verify } from "../index.ts";
import { verifyForReport } from "./verify.ts";

const LONG = 3 * 2 ** 17;
const capsuleOf = (size, options) =>
  pack({ name: "a.bin", data: Buffer.alloc(size, "abcde") }, options);
const refusal = ({ code, message }) => ({ code, message });

async function expectSameOutcome(text, options = {}) {
  const outcome = await verify(text, options).then(({ report }) => report, refusal);
  expect(await verifyForReport(text, options).catch(refusal)).toEqual(outcome);
  return outcome;
}

test.each([0, 1, 2])("a long file, %i past a whole group, gets the same report", async (spare) => {
  const { privateKey: signingKey, publicKey } = await generateSigningKeys();
  const text = await capsuleOf(LONG + spare, { signingKey });
  expect(await expectSameOutcome(text, { publicKey })).toMatchObject({
    payload_bytes: LONG + spare,
  });
  expect(await inspect(text)).toMatchObject({ payload_bytes: LONG + spare });
  expect(
    await expectSameOutcome(text, { policy: { max_payload_bytes: LONG + spare - 1 } }),
  ).toMatchObject({ code: "PAYLOAD_TOO_LARGE" });
});

test.each([
  [`"bytes":${LONG}`, `"bytes":${LONG + 1}`, "MANIFEST_MISMATCH"],
  ["filename: a.bin", "filename: ..", "PATH_UNSAFE"],
  ["YWJjZGVh", "YWJjZGVi", "PAYLOAD_HASH_MISMATCH"],
])("it is refused alike when %s becomes %s", async (before, after, code) => {
  const text = (await capsuleOf(LONG)).replace(before, after);
  expect(await expectSameOutcome(text)).toMatchObject({ code });
});

test("no edit to a long capsule makes the two differ", async () => {
  const text = await capsuleOf(LONG + 1);
  const nearTheEnd = fc.nat(40).map((back) => text.length - back);
  const place = fc.oneof(fc.nat(700), fc.nat(text.length), nearTheEnd);
  const inserted = fc.constantFrom("", "A", "AAAA", "=", "====", "\n", " ", "-", "é");
  await fc.assert(
    fc.asyncProperty(place, fc.nat(4), inserted, async (at, cut, added) => {
      await expectSameOutcome(text.slice(0, at) + added + text.slice(at + cut));
    }),
    { numRuns: 60 },
  );
});
