import { readdirSync } from "node:fs";
import { afterEach, describe, expect, test, vi } from "vitest";
import { codeOf, handMade, refusal, signer } from "../../testing/receiver/capsules.ts";
import { describeVectors, readVector, vectorPath } from "../../testing/vectors.ts";
import { pack, parsePolicy, parseRegistry, verify } from "../index.ts";

const file = { data: "hello" };
const [known, stranger] = [await signer("known"), await signer("known")];
const [signed, impostor, unsigned, shared] = await Promise.all(
  [known.signing, stranger.signing, {}, { hmacKey: "secret" }].map((options) =>
    pack(file, options),
  ),
);
const registryOf = (fields = {}) => ({ keys: [{ ...known.entry, ...fields }] });
const statusOf = async (text, options) => (await verify(text, options)).signature.status;
const PAST = "2020-01-01T00:00:00Z";

afterEach(() => vi.useRealTimers());

describe("a policy", () => {
  test.each([
    [{ allow_unsigned: false }, unsigned, "SIGNATURE_REQUIRED"],
    [{ required_signature_modes: ["hmac-sha256"] }, signed, "SIGNATURE_REQUIRED"],
    [{ allow_inline_public_keys: false }, signed, "SIGNER_UNTRUSTED"],
    [{ require_signature_registry: true }, signed, "SIGNER_UNTRUSTED"],
    [{ require_signature_registry: true }, unsigned, "SIGNER_UNTRUSTED"],
    [{ trusted_signature_key_ids: ["other"] }, signed, "SIGNER_NOT_LISTED"],
    [
      { trusted_signature_key_fingerprints: [known.entry.fingerprint] },
      impostor,
      "SIGNER_NOT_LISTED",
    ],
    [{ allowed_content_types: [] }, unsigned, "CONTENT_REFUSED"],
    [{ max_payload_bytes: 4 }, unsigned, "PAYLOAD_TOO_LARGE"],
    [{}, handMade("x", { codec: "rot13" }), "CONTENT_REFUSED"],
    [{ require_known_codec: false }, handMade("x", { codec: "rot13" }), "CAPSULE_UNSUPPORTED"],
  ])("of %j refuses what it should", async (policy, text, code) => {
    expect(await codeOf(verify(text, { policy }))).toBe(code);
  });

  test("counts a key id only when something of the receiver's binds it", async () => {
    const policy = { trusted_signature_key_ids: ["known"] };
    const claimed = handMade("x", { signature_key_id: "known" });
    for (const text of [signed, impostor, claimed])
      expect(await codeOf(verify(text, { policy }))).toBe("SIGNER_NOT_LISTED");
    expect(await codeOf(verify(impostor, { policy, registry: registryOf() }))).toBe(
      "SIGNER_NOT_LISTED",
    );
    expect(await statusOf(signed, { policy, registry: registryOf() })).toBe("trusted");
    expect(await statusOf(signed, { policy, publicKey: known.publicKey })).toBe("trusted");
  });

  test("pins a fingerprint, which an unsigned capsule cannot borrow", async () => {
    const { fingerprint } = known.entry;
    const policy = { trusted_signature_key_fingerprints: [fingerprint.toUpperCase()] };
    expect(await statusOf(signed, { policy })).toBe("trusted");
    const borrowed = handMade("x", { signature_public_key_fingerprint: fingerprint });
    expect(await codeOf(verify(borrowed, { policy }))).toBe("SIGNER_NOT_LISTED");
  });

  test("is read from its file however that was saved", () => {
    const text = '\ufeff{\r\n  "required_signature_modes": ["b", "a", "b"]\r\n}\r\n';
    for (const input of [text, Buffer.from(text), Buffer.from(text, "utf16le")]) {
      expect(parsePolicy(input)).toEqual({ required_signature_modes: ["a", "b"] });
    }
  });

  test.each([
    ['{"zeta":1,"__proto__":1}', "unknown policy fields: __proto__, zeta"],
    ['{"allow_unsigned":"false"}', "allow_unsigned"],
    ['{"allow_unsigned":null}', "allow_unsigned"],
    ['{"allow_unsigned":false,"allow_unsigned":true}', "invalid policy JSON"],
    ['{"max_payload_bytes":4.0}', "max_payload_bytes"],
    ['{"max_payload_bytes":268435457}', "268,435,456"],
    ['{"allowed_content_types":"text/plain"}', "allowed_content_types"],
    ["[]", "JSON object"],
    ["", "invalid policy JSON"],
  ])("of %j is invalid", async (policy, message) => {
    expect(await refusal(verify(unsigned, { policy }))).toMatchObject({
      code: "POLICY_INVALID",
      message: expect.stringContaining(message),
    });
  });
});

describe("a key given for verification", () => {
  test("cannot be sidestepped by removing or replacing the signature", async () => {
    expect(await codeOf(verify(unsigned, { publicKey: known.publicKey }))).toBe(
      "SIGNATURE_REQUIRED",
    );
    expect(await codeOf(verify(unsigned, { hmacKey: "secret" }))).toBe("SIGNATURE_REQUIRED");
    expect(await codeOf(verify(impostor, { hmacKey: "secret" }))).toBe("SIGNER_UNTRUSTED");
    expect(await codeOf(verify(shared, { publicKey: known.publicKey }))).toBe("HMAC_KEY_MISSING");
  });

  test("is optional when the policy expressly allows unsigned capsules", async () => {
    expect(await statusOf(unsigned, { hmacKey: "secret", policy: { allow_unsigned: true } })).toBe(
      "unsigned",
    );
  });
});

describe("a registry", () => {
  test("trusts a key under its own id, and no other key under that id", async () => {
    const registry = registryOf({ organization: "Example" });
    expect((await verify(signed, { registry })).report.signature_trust).toMatchObject({
      status: "trusted",
      organization: "Example",
    });
    expect(await statusOf(impostor, { registry })).toBe("untrusted");
    expect(
      await statusOf(await pack(file, { ...known.signing, keyId: "other" }), { registry }),
    ).toBe("untrusted");
    expect(await statusOf(await pack(file, { signingKey: known.privateKey }), { registry })).toBe(
      "trusted",
    );
  });

  test("supplies the key that a capsule leaves out", async () => {
    const bare = await pack(file, { ...known.signing, inlinePublicKey: false });
    expect(await statusOf(bare, { registry: registryOf({ public_key: known.publicKey }) })).toBe(
      "trusted",
    );
  });

  test.each([
    [{ status: "revoked" }, "SIGNER_REVOKED"],
    [{ revoked_at: "2999-01-01T00:00:00Z" }, "SIGNER_REVOKED"],
    [{ expires_at: PAST }, "SIGNER_EXPIRED"],
    [{ expires_at: "20200101 0000+0530" }, "SIGNER_EXPIRED"],
  ])("with %j refuses the key under any id, even when it is also given", async (fields, code) => {
    const registry = registryOf(fields);
    const renamed = await pack(file, { ...known.signing, keyId: "fresh" });
    expect(await codeOf(verify(renamed, { registry }))).toBe(code);
    expect(await codeOf(verify(signed, { registry, publicKey: known.publicKey }))).toBe(code);
  });

  test("that revokes outranks one that trusts, in either order", async () => {
    const both = [registryOf(), JSON.stringify(registryOf({ key_id: "old", status: "revoked" }))];
    for (const registry of [both, both.toReversed()]) {
      expect(await codeOf(verify(signed, { registry }))).toBe("SIGNER_REVOKED");
    }
  });

  test("from a snapshot stops working when that expires, even if it was loaded before", async () => {
    const expires_at = new Date(Date.now() + 60_000).toISOString();
    const registry = await parseRegistry([
      registryOf(),
      { keys: [], source_snapshot: { expires_at } },
    ]);
    expect(await statusOf(signed, { registry })).toBe("trusted");
    vi.setSystemTime(Date.now() + 61_000);
    expect(await codeOf(verify(signed, { registry }))).toBe("REGISTRY_EXPIRED");
  });

  test.each([
    { key_id: "" },
    { fingerprint: "abc" },
    { status: "Revoked" },
    { expires_at: "2030-01-01T00:00:00" },
    { expires_at: "2030-02-30T00:00:00Z" },
    { public_key: stranger.publicKey },
    { public_key_path: "me.pub" },
    { publisher: 7 },
    { revoked: true },
    { Status: "revoked" },
    { expiresAt: "2020-01-01T00:00:00Z" },
  ])("with an entry of %j is invalid", async (fields) => {
    expect(await codeOf(parseRegistry(registryOf(fields)))).toBe("REGISTRY_INVALID");
  });
});

test("a capsule posted again for another task, or much later, is refused", async () => {
  const madeAgo = (seconds) =>
    pack(file, { taskId: "T-1", createdAt: new Date(Date.now() - 1000 * seconds) });
  const options = { expectTaskId: "T-1", maxAgeSeconds: 600 };
  expect(await statusOf(await madeAgo(500), options)).toBe("unsigned");
  expect(await codeOf(verify(await madeAgo(0), { expectTaskId: "T-2" }))).toBe("TASK_MISMATCH");
  expect(await codeOf(verify(handMade("x"), options))).toBe("TASK_MISMATCH");
  expect(await codeOf(verify(await madeAgo(700), options))).toBe("CAPSULE_STALE");
  expect(await codeOf(verify(await madeAgo(-3600), options))).toBe("CAPSULE_STALE");
  expect(await codeOf(verify(handMade("x", { created_at: "today" }), { maxAgeSeconds: 1 }))).toBe(
    "CAPSULE_STALE",
  );
});

describeVectors("the Python package's published files", () => {
  test("load", async () => {
    const policies = readdirSync(vectorPath("agent-capsule")).filter((name) =>
      name.startsWith("policy-"),
    );
    expect(policies).toHaveLength(5);
    for (const name of policies)
      expect(parsePolicy(readVector("agent-capsule", name))).not.toEqual({});
    expect(
      (await parseRegistry(readVector("agent-capsule/registry-example.json"))).keys,
    ).toHaveLength(3);
  });
});
