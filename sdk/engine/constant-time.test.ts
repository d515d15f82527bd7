// The compiled module is rewritten to fold every branch condition and every address into a running
// hash. Code is constant-time, at the level of WebAssembly, if that hash does not depend on secrets.

import { parse, print } from "@bytecodealliance/jco";
import { expect, test } from "vitest";
import { coreBinary, isolatedEngine, noise } from "../../testing/engine/component.ts";

/** Below the module's static data. */
const TRACE_ADDRESS = 8;

const PROBES = `
  (func $top (param i32) (result i32)
    (i64.store (i32.const ${TRACE_ADDRESS})
      (i64.mul (i64.const 0x9e3779b97f4a7c15)
        (i64.rotl (i64.add (i64.load (i32.const ${TRACE_ADDRESS})) (i64.extend_i32_u (local.get 0))) (i64.const 29))))
    (local.get 0))
  (func $three (param i32 i32 i32) (result i32 i32 i32)
    (call $top (local.get 0)) (call $top (local.get 1)) (call $top (local.get 2)))
  ${["i32", "i64", "f32", "f64", "v128"].map((type) => `(func $under_${type} (param i32 ${type}) (result i32 ${type}) (call $top (local.get 0)) (local.get 1))`).join("\n")}`;

/** The probe for an instruction, by where on the stack the operand that matters is. */
function probeFor(instruction) {
  const [, type] = instruction.match(/^(\w+)\.(?:store|load\d+_lane)/) ?? [];
  if (type) return `$under_${type}`;
  if (/^(if|br_if|br_table|select|call_indirect|\w+\.load\w*)$/.test(instruction)) return "$top";
  return /^memory\.(copy|fill)$/.test(instruction) ? "$three" : undefined;
}

const text = (await print(coreBinary())).replace(/^ +([\w.]+)/gm, (line, instruction) => {
  const probe = probeFor(instruction);
  return probe ? `call ${probe}\n${line}` : line;
});
const traced = await parse(text.replace(/\)\s*$/, () => `${PROBES})`));

/** How many different traces the job leaves, over extreme and random secrets. */
async function distinctTraces(job, length) {
  const fills = [0x00, 0xff].map((byte) => (size) => new Uint8Array(size).fill(byte));
  const noises = [1, 2, 3].map((seed) => (size) => noise(size, seed));
  const traces = new Set();
  for (const secret of [...fills, ...noises]) {
    const { engine, memory } = isolatedEngine(traced);
    await job(engine, secret(length), secret(32), secret(12));
    traces.add(memory().readBigUInt64LE(TRACE_ADDRESS));
  }
  return traces.size;
}

test.each([
  ["HMAC", (engine, data, key) => engine.hmacSha256(key, data)],
  ["base64", (engine, data) => engine.decodeBase64(engine.encodeBase64(data))],
  [
    "sealing and opening",
    async (engine, data, key, nonce) => {
      const { ciphertext, tag } = await engine.seal(key, nonce, data, data);
      await engine.open(key, nonce, data, ciphertext, tag);
    },
  ],
  [
    "refusing a tag, wherever it is wrong",
    async (engine, data, key, nonce) => {
      const { ciphertext, tag } = await engine.seal(key, nonce, data, data);
      await engine.open(key, nonce, data, ciphertext, tag.with(key[0] % 16, ~tag[key[0] % 16]));
    },
  ],
])("no branch or address depends on a secret in %s", async (_, job) => {
  for (const length of [32, 77, 2100]) expect(await distinctTraces(job, length)).toBe(1);
});

test("the trace does notice code that depends on its data", async () => {
  expect(await distinctTraces((engine, data) => engine.compress(data), 2100)).toBeGreaterThan(2);
});
