/**
 * Packs exact bytes into text capsules, and finds, verifies and unpacks them, on any runtime.
 *
 * @example
 * const text = await pack({ name: "handoff.json", data }, { signingKey });
 * const { files } = await verify(text, { publicKey });
 *
 * @module
 */

export { AmpouleError, type ErrorCode } from "./base/errors/index.ts";
export type { Manifest } from "./capsule/manifest.ts";
export { pack } from "./capsule/pack.ts";
export type { PackInput } from "./capsule/pack-input.ts";
export type { PackOptions } from "./capsule/pack-options.ts";
export type { ParcelFacts } from "./capsule/parcel/descriptor.ts";
export { type Channel, type SplitOptions, split } from "./capsule/parts/split.ts";
export type { CapsuleFile } from "./capsule/payload.ts";
export { generateIdentity, type RecipientKeys, recipientOf } from "./capsule/recipients.ts";
export type { Tree } from "./capsule/tree/bundle-tree.ts";
export {
  fingerprint,
  generateSigningKeys,
  importSigningKey,
  type Key,
  type SigningKeys,
} from "./crypto/keys.ts";
export { importIdentity } from "./crypto/x25519.ts";
export type { Ed25519Signer, X25519Pair } from "./engine/curves.ts";
export type { EngineName } from "./engine/index.ts";
export type { CapsuleFetch } from "./receiver/check/references.ts";
export type { Repair } from "./receiver/find/repair/draft.ts";
export { type IngestOptions, type IngestResult, ingest } from "./receiver/ingest.ts";
export { inspect } from "./receiver/inspect.ts";
export { type JoinOptions, join } from "./receiver/join.ts";
export type { Messages } from "./receiver/read/transcript.ts";
export type { VerifyOptions } from "./receiver/receiver.ts";
export {
  createReference,
  type Reference,
  type ReferenceOptions,
  type ShortReference,
} from "./receiver/reference.ts";
export { type AuditEvent, auditEvent } from "./receiver/report/audit.ts";
export type { IngestedCapsule } from "./receiver/report/delivery.ts";
export {
  type FrameworkReport,
  frameworkReport,
  type IngestReport,
} from "./receiver/report/ingest.ts";
export type { InspectReport } from "./receiver/report/inspect.ts";
export type { Disposition, ScanReport } from "./receiver/report/scan.ts";
export type { Signature, VerifyReport, VerifyResult } from "./receiver/report/verify.ts";
export type { Finding } from "./receiver/scan/findings.ts";
export { type ScanOptions, scan } from "./receiver/scan.ts";
export { verify } from "./receiver/verify.ts";
export { type Policy, parsePolicy } from "./trust/policy.ts";
export { parseRegistry, type Registry, type RegistryEntry } from "./trust/registry.ts";
export {
  type CreateSnapshotOptions,
  createSnapshot,
  type SnapshotRegistry,
  type VerifySnapshotOptions,
  verifySnapshot,
} from "./trust/snapshot.ts";
