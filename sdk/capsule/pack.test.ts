import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { codeOf, noise, refusal, sha256, signer } from "../../testing/receiver/capsules.ts";
import { fingerprint, generateIdentity, inspect, pack, verify } from "../index.ts";

const K = Uint8Array.from({ length: 32 }, (_, index) => index);
const example = { name: "payload.txt", data: "data" };
const createdAt = new Date("2026-05-09T00:00:00Z");

describe.each(["auto", "wasm"])("on the %s engine", (engine) => {
  const expectRoundTrip = async (data, options = {}, keys = {}) => {
    const text = await pack({ name: "a.bin", data }, { engine, ...options });
    const { files } = await verify(text, { engine, ...keys });
    expect(files.map((file) => [file.name, sha256(file.data)])).toEqual([["a.bin", sha256(data)]]);
  };

  test("every length from 0 to 300 makes the round trip", async () => {
    for (let length = 0; length <= 300; length++) await expectRoundTrip(noise(length, length));
  });

  test("large payloads make it with any compression, signature and encryption", async () => {
    const { identity, recipient } = await generateIdentity();
    const signings = fc.constantFrom([], [{ signingKey: K }], [{ hmacKey: "s" }, { hmacKey: "s" }]);
    const encryptions = fc.constantFrom(
      [],
      [{ encryptionKey: K }, { encryptionKey: K }],
      [{ recipients: [recipient] }, { identities: [identity] }],
    );
    const compressions = fc.constantFrom("none", "zstd");
    await fc.assert(
      fc.asyncProperty(
        fc.nat(600_000),
        compressions,
        signings,
        encryptions,
        (size, compression, sign, encrypt) =>
          expectRoundTrip(
            noise(size),
            { compression, ...sign[0], ...encrypt[0] },
            { ...sign[1], ...encrypt[1] },
          ),
      ),
      { numRuns: 20 },
    );
  });

  test("known answers come out exactly", async () => {
    const options = { createdAt, engine };
    const plain = await pack(example, options);
    expect(sha256(plain)).toBe("636bbf435e7b72ff36f00aa742e109c09c6e3230803c688bdd12a8ca7eda2ab7");
    expect(await pack(example, { ...options, hmacKey: "shared secret" })).toContain(
      "signature_value: 0e9582b600ace03e1ef9f602b07f64a2a6cdb065b4cbb8f66cbb455384b3c010\n",
    );
    expect(await pack(example, { ...options, signingKey: K })).toContain(
      "signature_value: Ud/CHyUPJ6lHFDWCT6fYksS4m8KL3WIM3wNci3kdPJGQrMnZIBzmDt/436P4Kd7txBCZ50UnK5YJpbSyvoEvCQ==\n",
    );
    expect(await fingerprint("A6EHv/POEL4dcN0Y50vAmWfk1jCbpQ1fHdyGZBJVMbg=")).toBe(
      "56475aa75463474c0285df5dbf2bcab73da651358839e9b77481b2eab107708c",
    );
    const tree = [
      { name: "a/é.txt", data: "" },
      { name: "z.txt", data: "1" },
    ];
    expect(await inspect(await pack(tree, options))).toMatchObject({
      payload_bytes: 301,
      payload_sha256: "8e706ec8cd2cde82156caaa4491e6f8b70ee09a574b9eef88a177b2e21ea450a",
    });
    vi.spyOn(crypto, "getRandomValues").mockImplementationOnce((zeros) => zeros);
    const sealed = await pack(example, { ...options, encryptionKey: K });
    expect(sealed).toContain("encryption_tag: TP4YHD51AmPBAAVzrYURjQ==\n");
    expect(sealed).toContain("\nat3Bvw==\n");
  });
});

test("a bundle lists each directory's files before its subdirectories", async () => {
  const names = ["b.txt", "z.txt", "\uffff", "😀", "a/z.txt", "a/b/c.txt", "a-b/x", "a.d/x"];
  const { files } = await verify(
    await pack(names.toReversed().map((name) => ({ name, data: name }))),
  );
  expect(files.map(({ name }) => name)).toEqual(names);
  expect((await verify(await pack([]))).files).toEqual([]);
});

test("bytes without a name come back as payload.bin", async () => {
  const text = await pack({ data: "x" });
  expect(text).not.toContain("filename:");
  expect((await verify(text)).files[0].name).toBe("payload.bin");
});

test("two encryptions of the same file differ", async () => {
  const options = { encryptionKey: K, createdAt };
  expect(await pack(example, options)).not.toBe(await pack(example, options));
});

test.each([
  { createdBy: "me\nsignature: none" },
  { createdBy: " me" },
  { createdBy: "me\u00a0" },
  { createdBy: "" },
  { createdBy: "a\u2028b" },
  { createdBy: "\ud800" },
  { taskId: "-----END AGENT CAPSULE-----" },
  { hmacKey: "s", keyId: "a\rb" },
  { hmacKey: "s", signingKey: K },
  { keyId: "no key" },
  { encryptionKeyId: "no key" },
  { encryptionKey: K, recipients: [K] },
  { recipients: [] },
  { compression: "gzip" },
  { delivery: { mode: "reference" } },
  { createdAt: new Date(Number.NaN) },
  { signingkey: K },
  { hmacKey: null },
  { engine: "native" },
])("refuses to pack with %j", async (options) => {
  expect(await codeOf(pack(example, options))).toBe("INVALID_ARGUMENT");
});

test.each([
  [{ name: "a\nb", data: "" }, "PATH_UNSAFE"],
  [{ name: " a", data: "" }, "INVALID_ARGUMENT"],
  [{ name: "a/b", data: "" }, "INVALID_ARGUMENT"],
  [{ name: "a", data: [1] }, "INVALID_ARGUMENT"],
  [null, "INVALID_ARGUMENT"],
  [[{ data: "" }], "INVALID_ARGUMENT"],
  [[{ name: "../a", data: "" }], "PATH_UNSAFE"],
])("refuses to pack %j", async (input, code) => {
  expect(await codeOf(pack(input))).toBe(code);
});

test("refuses more files or bytes than any receiver would take", async () => {
  expect(await codeOf(pack(Array(100_001).fill(example)))).toBe("LIMIT_EXCEEDED");
  expect(await codeOf(pack({ data: new Uint8Array(2 ** 28 + 1) }))).toBe("LIMIT_EXCEEDED");
});

describe("keys", () => {
  test("are read from their files however those were saved", async () => {
    const { privateKey, publicKey } = await signer("me");
    const text = await pack(example, { signingKey: `\ufeff${privateKey}\r\n\r\n` });
    const saved = Buffer.from(`\ufeff${publicKey}\r\n`, "utf16le");
    expect((await verify(text, { publicKey: saved })).signature.status).toBe("trusted");
  });

  test("that are overwritten in place sign as what they now hold", async () => {
    const signingKey = noise(32);
    const before = await pack(example, { signingKey, createdAt });
    signingKey.set(K);
    expect(await pack(example, { signingKey, createdAt })).not.toBe(before);
  });

  test("may be 32 letters and digits, for encryption", async () => {
    const raw = "abcdefghijklmnopqrstuvwxyz012345";
    const text = await pack(example, { encryptionKey: raw });
    expect((await verify(text, { encryptionKey: `${btoa(raw)}\n` })).files).toHaveLength(1);
  });

  test.each([{ hmacKey: "" }, { encryptionKey: "top-secret" }, { signingKey: "top-secret" }])(
    "such as %j are refused without being shown",
    async (options) => {
      const { code, message, hint } = await refusal(pack(example, options));
      expect(code).toBe("KEY_INVALID");
      expect(`${message} ${hint}`).not.toContain("top-secret");
    },
  );
});
