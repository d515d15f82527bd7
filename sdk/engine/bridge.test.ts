import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { coreBinary, isolatedEngine, noise } from "../../testing/engine/component.ts";
import { toHex, utf8 } from "../base/bytes.ts";
import { WINDOW_SIZE } from "./bridge.ts";

const ABC_DIGEST = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
const MiB = 1024 * 1024;
const key = noise(32);
const nonce = noise(12);

/** Each job on secret data, as a function of the engine, the data and a key. */
const JOBS = {
  sha256: (engine, data) => engine.sha256(data),
  hmac: (engine, data, key) => engine.hmacSha256(key, data),
  "hmac with a long key": (engine, data, key) => engine.hmacSha256(data, key),
  seal: (engine, data, key) => engine.seal(key, nonce, data, data),
  "open with a wrong tag": (engine, data, key) => engine.open(key, nonce, data, data, noise(16)),
  async open(engine, data, key) {
    const { ciphertext, tag } = await engine.seal(key, nonce, key, data);
    return engine.open(key, nonce, key, ciphertext, tag);
  },
  encode: (engine, data) => engine.encodeBase64(data),
  decode: (engine, data) => engine.decodeBase64(engine.encodeBase64(data)),
  zstd: (engine, data) =>
    engine.decompress(engine.compress(data.map((byte) => byte & 15)), data.length),
  "lent decoder": (engine, data) =>
    engine.withDecoder((decoder) => decoder.call(engine.encodeBase64(data.subarray(0, 3000)))),
  search: (engine, data) => engine.findMarkers(data, 10),
  "decode that fails late": (engine, data) =>
    engine.decodeBase64(engine.encodeBase64(data).fill(0x21, -5, -4)),
};

test("the module imports nothing", () => {
  expect(WebAssembly.Module.imports(new WebAssembly.Module(coreBinary()))).toEqual([]);
});

describe("memory", () => {
  test.each(Object.entries(JOBS))(
    "after %s holds nothing of the key or the data",
    async (_, job) => {
      for (const length of [33, 3000, WINDOW_SIZE + 100]) {
        const [first, second] = [isolatedEngine(), isolatedEngine()];
        await job(first.engine, noise(length, 1), noise(32, 1));
        await job(second.engine, noise(length, 2), noise(32, 2));
        expect(first.memory().equals(second.memory())).toBe(true);
      }
    },
  );

  test("stays flat over 100,000 calls", async () => {
    const { engine, core, memory } = isolatedEngine();
    const data = noise(100);
    const text = engine.encodeBase64(data);
    const round = async () => {
      await engine.sha256(data);
      await engine.hmacSha256(key, data);
      await engine.seal(key, nonce, data, data);
      engine.encodeBase64(data);
      engine.decodeBase64(text);
    };
    await round();
    const [instance, size] = [core.memory, memory().length];
    for (let calls = 0; calls < 100_000; calls += 5) await round();
    expect(core.memory).toBe(instance);
    expect(memory().length).toBe(size);
  });

  const size = Number(process.env.AMPOULE_LARGE_MIB ?? 8);
  test(`is no larger for ${size} MiB of data than for one window`, async () => {
    const memoryAfter = async (data) => {
      const { engine, memory } = isolatedEngine();
      for (const job of [JOBS.hmac, JOBS.decode, JOBS.open]) await job(engine, data, key);
      return memory().length;
    };
    expect(await memoryAfter(noise(size * MiB))).toBe(await memoryAfter(noise(WINDOW_SIZE)));
  });

  test("that has grown large is let go", async () => {
    const { engine, core } = isolatedEngine();
    core.run(({ sha256 }) => sha256.update(new Uint8Array(33 * MiB)));
    expect(core.memory).toBeUndefined();
    expect(toHex(await engine.sha256(utf8("abc")))).toBe(ABC_DIGEST);
  });
});

test("arbitrary bytes never trap", async () => {
  const { engine } = isolatedEngine();
  await fc.assert(
    fc.asyncProperty(fc.uint8Array({ maxLength: 3000, size: "max" }), async (data) => {
      for (const job of Object.values(JOBS)) await job(engine, data, key);
    }),
  );
});

describe("a failure", () => {
  const failures = {
    "running out of memory": [
      (core) => core.stream("base64#encode", 2 ** 31, () => {}),
      { code: "LIMIT_EXCEEDED", cause: expect.any(WebAssembly.RuntimeError) },
    ],
    "an exception halfway through a stream": [
      (core) =>
        core.run(({ aesGcm }) => {
          aesGcm.begin(key, nonce);
          throw new Error("halfway");
        }),
      { message: "halfway" },
    ],
  };

  test.each(Object.entries(failures))(
    "by %s wipes the instance and spares later calls",
    async (_, [fail, error]) => {
      const { engine, core } = isolatedEngine();
      await engine.sha256(key);
      const failed = core.memory;
      expect(() => fail(core)).toThrow(expect.objectContaining(error));
      expect(new Uint8Array(failed.buffer).some(Boolean)).toBe(false);
      expect(toHex(await engine.sha256(utf8("abc")))).toBe(ABC_DIGEST);
    },
  );
});

describe("the component itself refuses", () => {
  const text = noise(32);

  test.each([
    ["decrypting before the tag is checked", (gcm) => [gcm.authenticate(text), gcm.decrypt(text)]],
    [
      "decrypting after a wrong tag",
      (gcm) => [gcm.authenticate(text), gcm.verify(noise(16)), gcm.decrypt(text)],
    ],
    ["telling the right tag while opening", (gcm) => [gcm.authenticate(text), gcm.tag()]],
    ["more text after a ragged piece", (gcm) => [gcm.encrypt(noise(5)), gcm.encrypt(text)]],
    ["associated data after text", (gcm) => [gcm.encrypt(text), gcm.associate(text)]],
    ["a short key", (gcm) => gcm.begin(noise(16), nonce)],
  ])("%s", (_, misuse) => {
    isolatedEngine().core.run(({ aesGcm }) => {
      aesGcm.begin(key, nonce);
      expect(() => misuse(aesGcm)).toThrow(WebAssembly.RuntimeError);
    });
  });
});

describe("the functions that only other hosts call", () => {
  test("find markers and split headers, in packed words", () => {
    isolatedEngine().core.run(({ search }) => {
      expect([...search.findMarkers(utf8("é -----PAYLOAD-----END AGENT CAPSULE-----"))]).toEqual([
        4 * 3 + 1,
        4 * 15 + 2,
      ]);
      expect([...search.splitHeaders(utf8(" 😀 : a:b \n\nbare\nthird: x"), 2)]).toEqual([
        1, 3, 6, 9, 12, 16, 0, 0,
      ]);
    });
  });

  test("pass over base64 as if it had been fed", () => {
    isolatedEngine().core.run(({ survey }) => {
      const spansAfter = (symbols) => {
        survey.start(10);
        symbols();
        return [...survey.feed(utf8("\n"))];
      };
      const fed = spansAfter(() => survey.feed(utf8("A".repeat(100))));
      expect(fed).toHaveLength(7);
      expect(spansAfter(() => survey.passSymbols(100))).toEqual(fed);
    });
  });
});
