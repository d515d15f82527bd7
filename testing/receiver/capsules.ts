import { createHash } from "node:crypto";
import { expect } from "vitest";
import { ed25519PublicKey } from "../../sdk/crypto/ed25519.ts";
import { AmpouleError, fingerprint } from "../../sdk/index.ts";

export const sha256 = (data) => createHash("sha256").update(data).digest("hex");
export const textOf = (file) => Buffer.from(file.data).toString();

/** Bytes that look random and are the same each time. */
export const noise = (length, seed = 0) =>
  new Uint8Array(createHash("shake256", { outputLength: length }).update(String(seed)).digest());

const base64 = (bytes) => Buffer.from(bytes).toString("base64");
/** By test file, since files share a process, in an order that varies. */
const signers = new Map();

/** A key pair of its own for each call, and the same ones in each run. */
export async function signer(key_id, fields = {}) {
  const { testPath } = expect.getState();
  const earlier = signers.get(testPath) ?? 0;
  signers.set(testPath, earlier + 1);
  const seed = noise(32, earlier);
  const keys = { privateKey: base64(seed), publicKey: base64(await ed25519PublicKey(seed)) };
  const entry = { key_id, fingerprint: await fingerprint(keys.publicKey), ...fields };
  return { ...keys, entry, signing: { signingKey: keys.privateKey, keyId: key_id } };
}

/** The error that a promise is rejected with, which must be one of ours. */
export async function refusal(promise) {
  const error = await promise.then(
    () => undefined,
    (error) => error,
  );
  expect(error).toBeInstanceOf(AmpouleError);
  return error;
}

export const codeOf = async (promise) => (await refusal(promise)).code;

/** A capsule that `pack` would refuse to make, written without any of our code. */
export function handMade(payload, headers = {}) {
  const all = {
    capsule_version: "0.1",
    codec: "base64",
    content_type: "application/octet-stream",
    payload_sha256: sha256(payload),
    compression: "none",
    encryption: "none",
    signature: "none",
    created_by: "local",
    created_at: "2026-01-01T00:00:00Z",
    policy: "inspect-before-use",
    ...headers,
  };
  const lines = Object.entries(all).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}: ${value}\n`,
  );
  const body = base64(payload);
  return `-----BEGIN AGENT CAPSULE-----\n${lines.join("")}-----PAYLOAD-----\n${body}\n-----END AGENT CAPSULE-----\n`;
}

export function handMadeBundle(paths, change = (entry) => entry) {
  const files = paths.map((path) =>
    change({ content_base64: "eA==", path, sha256: sha256("x"), size: 1 }),
  );
  return handMade(JSON.stringify({ files, format: "agent-capsule-bundle-v0" }), {
    content_type: "application/vnd.agent.bundle+json",
  });
}
