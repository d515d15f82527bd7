import {
  generateIdentity,
  generateSigningKeys,
  ingest,
  inspect,
  pack,
  scan,
  verify,
} from "ampoule";
import { assert, assertBytes, assertRefuses, test } from "#suite";
import { signEd25519 } from "../../sdk/crypto/ed25519.ts";
import { CARRIERS, REVERSIBLE } from "../../testing/receiver/channels.ts";

const SEED = Uint8Array.from({ length: 32 }, (_, index) => index);
const createdAt = new Date("2026-05-09T00:00:00Z");
const pattern = (length) =>
  Uint8Array.from({ length }, (_, index) => (index * index * 2654435761) >>> 11);
const hex = (buffer) =>
  [...new Uint8Array(buffer)].map((byte) => byte.toString(16).padStart(2, "0")).join("");

test("files survive every signature, compression and encryption", async ({ engine }) => {
  const { privateKey, publicKey } = await generateSigningKeys();
  const { identity, recipient } = await generateIdentity();
  const data = pattern(150_000);
  for (const [sign, check] of [
    [],
    [{ signingKey: privateKey }, { publicKey }],
    [{ hmacKey: "s" }, { hmacKey: "s" }],
  ]) {
    for (const [seal, open] of [
      [],
      [{ encryptionKey: SEED }, { encryptionKey: SEED }],
      [{ recipients: [recipient] }, { identities: [identity] }],
    ]) {
      for (const [input, compression] of [
        [{ data }, "none"],
        [[{ name: "é/a.bin", data }], "zstd"],
      ]) {
        const text = await pack(input, { engine, compression, ...sign, ...seal });
        const { files, signature } = await verify(text, { engine, ...check, ...open });
        assertBytes(files[0].data, data);
        assert.equal(signature.status, sign ? "trusted" : "unsigned");
      }
    }
  }
});

test("a long bundle opens, but not with a wrong hash", async ({ engine }) => {
  const data = pattern(600_000);
  const text = await pack([{ name: "a.bin", data }], { engine });
  assertBytes((await verify(text, { engine })).files[0].data, data);
  const wrong = text.replace(/(?<=^payload_sha256: ).*/m, "0".repeat(64));
  await assertRefuses("PAYLOAD_HASH_MISMATCH", () => verify(wrong, { engine }));
});

test("a signed capsule and its reports are the same everywhere", async ({ engine, agree }) => {
  const text = await pack(
    { name: "payload.txt", data: "data" },
    { engine, createdAt, signingKey: SEED },
  );
  assert.include(
    text,
    "Ud/CHyUPJ6lHFDWCT6fYksS4m8KL3WIM3wNci3kdPJGQrMnZIBzmDt/436P4Kd7txBCZ50UnK5YJpbSyvoEvCQ==",
  );
  const thread = `é😀\u200b\n${text}${text.replace("ZGF0YQ==", "ZGF0Yg==")}`;
  agree([
    await inspect(text, { engine }),
    await scan(thread, { engine }),
    (await ingest(thread, { engine })).report,
  ]);
});

test("tampering, weak keys and unsafe paths are refused", async ({ engine }) => {
  const text = await pack({ data: "data" }, { engine, signingKey: SEED });
  await assertRefuses("SIGNATURE_INVALID", () =>
    verify(text.replace("ZGF0YQ==", "ZGF0Yg=="), { engine }),
  );
  for (const first of [1, 2]) {
    // The neutral point, for which this signature fits any message; and a point off the curve.
    const key = Uint8Array.from({ length: 32 }, (_, index) => (index === 0 ? first : 0));
    const forged = text
      .replace(/(?<=signature_public_key: ).*/, btoa(String.fromCharCode(...key)))
      .replace(/(?<=fingerprint: ).*/, hex(await crypto.subtle.digest("SHA-256", key)))
      .replace(/(?<=signature_value: ).*/, btoa("\x01".padEnd(64, "\0")));
    await assertRefuses("SIGNATURE_INVALID", () => verify(forged, { engine }));
  }
  const twins = ["É", "e\u0301"].map((name) => ({ name, data: "" }));
  await assertRefuses("PATH_COLLISION", () => pack(twins, { engine }));
});

test("each kind of reversible damage is undone, alone and inside another", async ({ engine }) => {
  const data = pattern(700);
  const text = await pack({ name: "my notes.bin", data }, { engine, createdAt, signingKey: SEED });
  for (const damage of Object.values(REVERSIBLE)) {
    for (const carry of [(same) => same, ...Object.values(CARRIERS)]) {
      assertBytes((await verify(carry(damage(text, 1), 1), { engine })).files[0].data, data);
    }
  }
});

test("every sample from a real channel gives its expected result", async ({ engine, vectors }) => {
  const rows = (await vectors.text("channels/expected.tsv")).trim().split("\n").slice(1);
  assert.isAbove(rows.length, 0);
  for (const [name, accepted, exitCode] of rows.map((row) => row.split("\t"))) {
    const { report, capsules } = await ingest(await vectors.bytes(`channels/${name}`), { engine });
    assert.lengthOf(capsules, Number(accepted), name);
    assert.equal(report.disposition === "block", exitCode === "2", name);
    for (const { files } of capsules) {
      const digest = hex(await crypto.subtle.digest("SHA-256", files[0].data));
      assert.equal(
        digest,
        "7f072c7e48908c58f274e4d9a427b9d0d1197d37b311b61c4f7aed1bf138494c",
        name,
      );
    }
  }
});

test("the Python package's published capsules verify", async ({ engine, vectors }) => {
  for (const name of [
    "chat-thread",
    "protocol-example.capsule",
    "protocol-example-no-manifest.capsule",
  ]) {
    const { files } = await verify(await vectors.bytes(`agent-capsule/${name}.txt`), { engine });
    assert.equal(files[0].name, "payload.txt");
  }
});

test("Ed25519 gives the published keys and signatures", async ({ engine, vectors }) => {
  const none = new Uint8Array();
  for (const line of (await vectors.text("nist/ed25519-sign.input")).trim().split("\n")) {
    const [secret = none, publicKey, message = none, signed = none] = line
      .split(":")
      .map((field) =>
        Uint8Array.from(field.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16)),
      );
    const signingKey = secret.slice(0, 32);
    assertBytes(await signEd25519(signingKey, message), signed.subarray(0, 64));
    const text = await pack({ data: line }, { engine, signingKey });
    assert.equal((await verify(text, { engine, publicKey })).signature.status, "trusted");
  }
});
