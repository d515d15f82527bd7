import { createCipheriv } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  codeOf,
  handMade,
  handMadeBundle,
  noise,
  refusal,
  sha256,
  signer,
  textOf,
} from "../../testing/receiver/capsules.ts";
import { describeVectors, readVector } from "../../testing/vectors.ts";
import { AmpouleError, auditEvent, inspect, pack, split, verify } from "../index.ts";

const file = { name: "note.txt", data: "hello" };
const sender = await signer("sender");

describe("a signed capsule", () => {
  test.each([
    ["Ed25519", sender.signing, { publicKey: sender.publicKey }],
    ["HMAC", { hmacKey: "secret" }, { hmacKey: "secret" }],
  ])("by %s yields nothing else after any one byte is changed", async (_, signing, keys) => {
    const text = Buffer.from(await pack(file, signing));
    const original = await inspect(text, keys);
    for (let at = 0; at < text.length; at++) {
      const changed = Buffer.from(text);
      changed[at] = at % 3 ? changed[at] ^ (1 << (at % 8)) : [0x20, 0x0a, 0x2d, 0x3d, 0xff][at % 5];
      const result = await verify(changed, keys).catch((error) => error);
      if (result instanceof AmpouleError) continue;
      expect(result.files.map((found) => [found.name, textOf(found)])).toEqual([
        ["note.txt", "hello"],
      ]);
      expect({ ...(await inspect(changed, keys)), repairs: [] }).toEqual(original);
    }
  });

  test("stays valid with other line ends, and with headers reordered or indented", async () => {
    const [begin, ...rest] = (await pack(file, sender.signing)).trimEnd().split("\n");
    const tail = rest.splice(-3);
    const lines = [
      `prose ${begin}`,
      ...rest.toReversed().map((line) => `\u3000 ${line}\t`),
      "",
      ...tail,
    ];
    for (const lineEnd of ["\n", "\r\n", "\r"]) {
      expect((await verify(lines.join(lineEnd), { repair: false })).signature.status).toBe(
        "untrusted",
      );
    }
  });

  test("covers headers that the format does not know", async () => {
    const text = (await pack(file, sender.signing)).replace("codec:", "__proto__: x\ncodec:");
    expect(await codeOf(verify(text))).toBe("SIGNATURE_INVALID");
  });

  test("needs the right key", async () => {
    const bare = await pack(file, { ...sender.signing, inlinePublicKey: false });
    const other = await signer("other");
    expect(await codeOf(verify(bare))).toBe("PUBLIC_KEY_MISSING");
    expect(await codeOf(verify(bare, { publicKey: other.publicKey }))).toBe("PUBLIC_KEY_MISMATCH");
    const shared = await pack(file, { hmacKey: "secret" });
    expect(await codeOf(verify(shared))).toBe("HMAC_KEY_MISSING");
    expect(await codeOf(verify(shared, { hmacKey: "secret\n" }))).toBe("SIGNATURE_INVALID");
  });
});

test("an encrypted capsule opens only with its key and its own headers", async () => {
  const encryptionKey = noise(32);
  const text = await pack(file, { encryptionKey });
  expect(await codeOf(verify(text))).toBe("ENCRYPTION_KEY_MISSING");
  expect(await codeOf(verify(text, { encryptionKey: noise(32, 1) }))).toBe("DECRYPTION_FAILED");
  const renamed = text.replace("created_by: local", "created_by: boss");
  expect(await codeOf(verify(renamed, { encryptionKey }))).toBe("DECRYPTION_FAILED");
  const untagged = text.replace(/encryption_tag.*\n/, "");
  expect(await codeOf(verify(untagged, { encryptionKey }))).toBe("ENCRYPTION_MALFORMED");
});

test("a payload that was encrypted without its headers is never opened", async () => {
  const [encryptionKey, nonce] = [noise(32), Buffer.alloc(12)];
  const cipher = createCipheriv("aes-256-gcm", encryptionKey, nonce);
  const text = handMade(Buffer.concat([cipher.update("data"), cipher.final()]), {
    payload_sha256: sha256("data"),
    encryption: "aes-256-gcm",
    encryption_nonce: nonce.toString("base64"),
    encryption_tag: cipher.getAuthTag().toString("base64"),
  });
  expect(await codeOf(verify(text, { encryptionKey }))).toBe("DECRYPTION_FAILED");
});

test("arbitrary bytes give a refusal and never a trap", async () => {
  const pieces = (await pack(file, sender.signing))
    .split(/(?<=[\n:])/)
    .map((piece) => Buffer.from(piece));
  const texts = fc.array(
    fc.oneof(
      fc.uint8Array(),
      fc.constantFrom(...pieces),
      fc.constantFrom(pieces[0], ...pieces.slice(-3)),
    ),
    { maxLength: 30, size: "max" },
  );
  await fc.assert(
    fc.asyncProperty(texts, async (chunks) => {
      expect((await refusal(verify(Buffer.concat(chunks)))).cause).not.toBeInstanceOf(
        WebAssembly.RuntimeError,
      );
    }),
    { numRuns: 400 },
  );
});

describe("a malformed capsule", () => {
  const good = handMade("x");
  const manifest = (fields, entry = {}) =>
    JSON.stringify({
      capsule_type: "t",
      created_by: "me",
      task_id: "",
      files: [{ path: "payload.bin", bytes: 1, sha256: sha256("x"), ...entry }],
      requested_capabilities: [],
      policy_hints: {},
      ...fields,
    });
  const withManifest = (text, headers) => handMade("x", { capsule_manifest: text, ...headers });

  test.each([
    ["missing capsule begin marker", "just prose"],
    ["missing capsule payload marker", good.replace("-----PAYLOAD-----", "")],
    ["missing capsule end marker", good.replace("-----END", "")],
    ["malformed header line: oops", good.replace("codec", "oops\ncodec")],
    ["empty capsule header key or value", handMade("x", { filename: "" })],
    ["duplicate capsule header: codec", good.replace("codec", "codec: base64\ncodec")],
    [
      "missing required capsule headers: codec, policy",
      handMade("x", { policy: undefined, codec: undefined }),
    ],
    ["unsupported capsule version", handMade("x", { capsule_version: "0.2" })],
    ["invalid payload SHA256", handMade("x", { payload_sha256: `0x${"a".repeat(62)}` })],
    ["capsule headers are not UTF-8", Buffer.from(handMade("x", { filename: "é" }), "latin1")],
    [
      "at most 256 headers",
      handMade("x", Object.fromEntries(Array.from({ length: 250 }, (_, n) => [`h${n}`, "v"]))),
    ],
    ["invalid base64 payload", good.replace("eA==", "eA=")],
    ["payload SHA256 mismatch", good.replace("eA==", "eQ==")],
    ["unsupported signature mode: rsa", handMade("x", { signature: "rsa" })],
    ["unsupported compression mode: gzip", handMade("x", { compression: "gzip" })],
    ["invalid capsule manifest JSON", withManifest(manifest().replace("{", '{"task_id":"",'))],
    [
      "missing capsule manifest fields: files, task_id",
      withManifest(manifest({ task_id: undefined, files: undefined })),
    ],
    ["non-negative integer", withManifest(manifest({}, { bytes: true }))],
    ["non-negative integer", withManifest(manifest().replace('"bytes":1', '"bytes":1.0'))],
    [
      "reference delivery requires a uri",
      withManifest(manifest({ delivery: { mode: "reference" } })),
    ],
    ["manifest", withManifest(manifest({}, { bytes: 2 }))],
    ["manifest", withManifest(manifest({}, { sha256: sha256("y") }))],
    ["manifest", withManifest(manifest(), { filename: "other.txt" })],
    ["manifest", withManifest(manifest({ files: [] }))],
    ["size mismatch", handMadeBundle(["a"], (entry) => ({ ...entry, size: 2 }))],
    ["SHA256 mismatch", handMadeBundle(["a"], (entry) => ({ ...entry, content_base64: "eQ==" }))],
    ["content encoding", handMadeBundle(["a"], (entry) => ({ ...entry, content_base64: "eA== " }))],
    ["bundle format", handMade("[]", { content_type: "application/vnd.agent.bundle+json" })],
  ])("is refused with %j", async (message, text) => {
    expect((await refusal(verify(text))).message).toContain(message);
  });

  test("is not what hand-made capsules are otherwise", async () => {
    const loose = withManifest(manifest({ extra: 1 }, { sha256: sha256("x").toUpperCase() }), {
      filename: "/tmp/payload.bin",
    });
    expect(
      (await verify(loose.replace("eA==", "e A\n=\u00a0="), { repair: false })).files[0].name,
    ).toBe("payload.bin");
    expect(
      (await verify(handMadeBundle(["a", "A.txt", "b/c", "B/d", "console", ".git/x"]))).files,
    ).toHaveLength(6);
  });
});

test("a bundle means the same however its JSON is spelled", async () => {
  const entry = (path, text) => ({
    content_base64: btoa(text),
    path,
    sha256: sha256(text),
    size: text.length,
  });
  const bundle = { files: [entry("a", "???"), entry("b", "")], format: "agent-capsule-bundle-v0" };
  const canonical = JSON.stringify(bundle);
  const read = (json) =>
    verify(handMade(json, { content_type: "application/vnd.agent.bundle+json" }));
  const decoy = JSON.stringify({ decoy: entry("c", "???"), ...bundle });
  for (const json of [
    canonical,
    JSON.stringify(bundle, null, 1),
    canonical.replaceAll("/", "\\/"),
    decoy,
  ]) {
    expect((await read(json)).files.map((found) => [found.name, textOf(found)])).toEqual([
      ["a", "???"],
      ["b", ""],
    ]);
  }
  const borrowing = decoy.replace(
    '[{"content_base64":"Pz8/","path":',
    '[{"content_base64": "", "path":',
  );
  expect(await codeOf(read(borrowing))).toBe("BUNDLE_INVALID");
});

describe("paths", () => {
  test.each([
    "../x",
    "a/../../x",
    "/etc/x",
    "./a",
    "a//b",
    "a/",
    "",
    "a\\b",
    "C:x",
    "a:stream",
    "a\0b",
    "a\x1bb",
    "NUL",
    "d/com1.txt",
    "aux .c",
    "a.",
    "a /b",
    "\ud800",
    "é".repeat(128),
    `${"a/".repeat(600)}b`,
  ])("such as %.30j fail verification", async (path) => {
    expect(await codeOf(verify(handMadeBundle(["fine", path])))).toBe("PATH_UNSAFE");
  });

  test.each(["..", "a\\..\\b", "con"])(
    "such as %j fail for a single file too",
    async (filename) => {
      expect(await codeOf(verify(handMade("x", { filename })))).toBe("PATH_UNSAFE");
    },
  );

  test.each([
    ["a", "a"],
    ["a", "A"],
    ["é", "e\u0301"],
    ["ß", "SS"],
    ["a/b", "a.txt", "a"],
    ["A", "a!", "a/b/c"],
    [".git", ".g\u200cit"],
  ])("%j and %j collide", async (...paths) => {
    expect(await codeOf(verify(handMadeBundle(paths)))).toBe("PATH_COLLISION");
  });
});

test("decompression stops at the policy's limit", async () => {
  const text = await pack({ data: new Uint8Array(2 ** 20) }, { compression: "zstd" });
  expect(await codeOf(verify(text, { policy: { max_payload_bytes: 2 ** 20 - 1 } }))).toBe(
    "PAYLOAD_TOO_LARGE",
  );
  expect(
    (await verify(text, { policy: { max_payload_bytes: 2 ** 20 } })).report.payload_bytes,
  ).toBe(2 ** 20);
});

test("frames that are far larger than the limit are refused undecoded", async () => {
  const emptyBlocks = (count) => {
    const frame = Buffer.concat([
      Buffer.from("28b52ffd0000", "hex"),
      Buffer.alloc(3 * count),
      Buffer.of(1, 0, 0),
    ]);
    return handMade(frame, { compression: "zstd", payload_sha256: sha256("") });
  };
  const policy = { max_payload_bytes: 1000 };
  expect((await verify(emptyBlocks(10), { policy })).report.payload_bytes).toBe(0);
  expect(await codeOf(verify(emptyBlocks(1000), { policy }))).toBe("PAYLOAD_TOO_LARGE");
  const incompressible = await pack({ data: noise(1000) }, { compression: "zstd" });
  expect((await verify(incompressible, { policy })).report.payload_bytes).toBe(1000);
});

test("only the first whole capsule is read, and the others are counted", async () => {
  const [first, second] = [await pack(file), await pack({ data: "second" })];
  expect((await verify(first)).report.other_capsules).toBe(0);
  const { files, report } = await verify(second.slice(0, 200) + first + second);
  expect([textOf(files[0]), report.other_capsules]).toEqual(["hello", 2]);
});

test("a large text gives the same answers, whatever lies between its outermost markers", async () => {
  const [large, small] = [await pack({ data: noise(200_000) }, sender.signing), await pack(file)];
  const middle = large.length / 2;
  expect((await verify(`${large}Thanks`.replaceAll("\n", "\r\n"))).repairs).toEqual([]);
  expect((await verify(large + small)).report.other_capsules).toBe(1);
  const { files, report } = await verify(large.slice(0, middle) + small + large.slice(middle));
  expect([textOf(files[0]), report.other_capsules]).toEqual(["hello", 2]);
  expect(await codeOf(verify(large, { policy: { max_payload_bytes: 199_999 } }))).toBe(
    "PAYLOAD_TOO_LARGE",
  );
});

test("a capsule's parts verify as the capsule does", async () => {
  const parts = await split(await pack(file), { maxChars: 300 });
  expect(textOf((await verify(parts.join("\n"))).files[0])).toBe("hello");
  expect(await codeOf(verify(parts.slice(1).join("\n")))).toBe("PART_MISSING");
});

test("a misspelt or mistyped option is refused, not ignored", async () => {
  const text = await pack(file);
  for (const options of [
    { publickey: "x" },
    { publicKey: null },
    { repair: "no" },
    { expectTaskId: "" },
    null,
    Promise.resolve({ hmacKey: "x" }),
    new Map([["hmacKey", "x"]]),
  ]) {
    expect(await codeOf(verify(text, options))).toBe("INVALID_ARGUMENT");
  }
  expect(await codeOf(verify(text, { policy: Promise.resolve({}) }))).toBe("POLICY_INVALID");
  expect(await codeOf(verify(text, { identities: ["not a key"] }))).toBe("KEY_INVALID");
  expect(await codeOf(verify(42))).toBe("INVALID_ARGUMENT");
});

describe("inspect", () => {
  const audit = (outcome) => auditEvent(outcome, { operation: "inspect", subject: "x" });

  test("reports a failed check instead of throwing", async () => {
    const report = await inspect(
      (await pack(file, sender.signing)).replace("aGVsbG8=", "amVsbG8="),
    );
    expect(report).toMatchObject({
      verification_status: "failed",
      signature_verification: "not_checked",
    });
    expect(audit(report)).toMatchObject({
      disposition: "block",
      reasons: ["signature verification failed"],
    });
  });

  test("says so when it could not check a signature", async () => {
    const text = await pack(file, { hmacKey: "secret" });
    const unchecked = await inspect(text);
    expect(unchecked.risk_notes.at(-1)).toContain("was not checked");
    expect(audit(unchecked).disposition).toBe("review");
    expect(audit(await inspect(text, { hmacKey: "secret" })).disposition).toBe("allow");
  });

  test("throws for what the policy refuses outright", async () => {
    expect(await codeOf(inspect(await pack(file), { policy: { allow_unsigned: false } }))).toBe(
      "SIGNATURE_REQUIRED",
    );
  });
});

describeVectors("the Python package's published capsules", () => {
  test.each([
    ["chat-thread.txt", "handoff note"],
    ["protocol-example.capsule.txt", "data"],
    ["protocol-example-no-manifest.capsule.txt", "data"],
  ])("%s verifies", async (name, content) => {
    const { files } = await verify(readVector("agent-capsule", name));
    expect([files[0].name, textOf(files[0])]).toEqual(["payload.txt", content]);
  });
});
