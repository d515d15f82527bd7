import { createHash } from "node:crypto";

export const sha256 = (data) => createHash("sha256").update(data).digest("hex");

/** A valid unsigned capsule, written by hand so that it is the same in every run. */
export function sampleCapsule(content, createdBy = "agent <a@example.com>") {
  return [
    "-----BEGIN AGENT CAPSULE-----",
    "capsule_version: 0.1",
    "codec: base64",
    "content_type: application/octet-stream",
    `payload_sha256: ${sha256(content)}`,
    "compression: none",
    "encryption: none",
    "signature: none",
    `created_by: ${createdBy}`,
    "created_at: 2026-05-09T00:00:00Z",
    "policy: inspect-before-use",
    "filename: notes.md",
    "-----PAYLOAD-----",
    Buffer.from(content).toString("base64"),
    "-----END AGENT CAPSULE-----\n",
  ].join("\n");
}

export function sampleDescriptor(name = "a") {
  return {
    capsule_sha256: sha256(sampleCapsule(name)),
    capsule_uri: `https://files.example/${name}.txt?x=1&y=2`,
    payload_sha256: sha256(name),
    reference_type: "agent_capsule_reference",
    signature: { mode: "none", note: 'braces } and " quotes {\\' },
  };
}
