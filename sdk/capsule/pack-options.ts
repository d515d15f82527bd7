import { invalidArgument, type OptionKinds } from "../base/options.ts";
import type { Key } from "../crypto/keys.ts";
import type { Ed25519Signer } from "../engine/curves.ts";
import type { EngineName } from "../engine/index.ts";
import type { DeliveryMode } from "./manifest.ts";

/** How to pack. Without options a capsule is plain: readable and unsigned. */
export interface PackOptions {
  compression?: "none" | "zstd" | undefined;
  /** Signs with this Ed25519 private key, which may come from `importSigningKey`. */
  signingKey?: Key | Ed25519Signer | undefined;
  /** Signs with this shared secret. */
  hmacKey?: string | Uint8Array | undefined;
  /** The name under which a registry or policy knows the signing key. */
  keyId?: string | undefined;
  /** Whether the Ed25519 public key travels in the capsule. It does by default. */
  inlinePublicKey?: boolean | undefined;
  /** Encrypts with this shared AES-256 key. */
  encryptionKey?: Key | undefined;
  /** A label that helps the receiver to choose the shared key. */
  encryptionKeyId?: string | undefined;
  /** Encrypts to these public keys, from `generateIdentity`. */
  recipients?: readonly Key[] | undefined;
  createdBy?: string | undefined;
  /** The present by default. */
  createdAt?: Date | undefined;
  taskId?: string | undefined;
  capsuleType?: string | undefined;
  delivery?: { mode: DeliveryMode; uri?: string | undefined } | undefined;
  requestedCapabilities?: readonly string[] | undefined;
  policyHints?: Readonly<Record<string, boolean>> | undefined;
  engine?: EngineName | undefined;
}

export const PACK_OPTIONS: OptionKinds<PackOptions> = {
  compression: "string",
  signingKey: "signer",
  hmacKey: "key",
  keyId: "string",
  inlinePublicKey: "boolean",
  encryptionKey: "key",
  encryptionKeyId: "string",
  recipients: "list",
  createdBy: "string",
  createdAt: "object",
  taskId: "string",
  capsuleType: "string",
  delivery: "object",
  requestedCapabilities: "list",
  policyHints: "object",
  engine: "string",
};

export function checkConflicts(options: PackOptions): void {
  const { compression = "none", signingKey, hmacKey, encryptionKey, recipients } = options;
  if (compression !== "none" && compression !== "zstd") {
    throw invalidArgument("compression must be none or zstd");
  }
  if (signingKey !== undefined && hmacKey !== undefined) {
    throw invalidArgument("sign with either an Ed25519 key or an HMAC secret, not both");
  }
  if (options.keyId !== undefined && (signingKey ?? hmacKey) === undefined) {
    throw invalidArgument("a signature key id needs a key to sign with");
  }
  if (encryptionKey !== undefined && recipients !== undefined) {
    throw invalidArgument("encrypt with either a shared key or recipients, not both");
  }
  if (options.encryptionKeyId !== undefined && (encryptionKey ?? recipients) === undefined) {
    throw invalidArgument("an encryption key id needs a key to encrypt with");
  }
}
