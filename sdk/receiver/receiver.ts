/** What a receiver brings to a call: its policy and keys, and apart from them a budget. */

import { Budget } from "../base/budget.ts";
import { invalidArgument, type OptionKinds, withOwnBytes } from "../base/options.ts";
import type { PayloadSettings } from "../capsule/recover.ts";
import { type Key, readEncryptionKey, readHmacKey, readKey } from "../crypto/keys.ts";
import { importIdentity } from "../crypto/x25519.ts";
import type { X25519Pair } from "../engine/curves.ts";
import { type EngineName, loadEngine } from "../engine/index.ts";
import {
  CONTENT_OPTIONS,
  type ContentOptions,
  type ContentRules,
  contentRules,
} from "../trust/contents.ts";
import {
  type EffectivePolicy,
  effectivePolicy,
  type Policy,
  parsePolicy,
} from "../trust/policy.ts";
import {
  checkCurrent,
  parseRegistry,
  type Registry,
  type RegistryInput,
} from "../trust/registry.ts";
import type { Rules } from "../trust/rules.ts";

/** What a capsule is checked against. The defaults accept any intact capsule, signed or not. */
export interface VerifyOptions extends ContentOptions {
  /** A policy, or its file's text or bytes. */
  policy?: Policy | string | Uint8Array | undefined;
  /** The signing keys that the receiver trusts or has revoked. */
  registry?: RegistryInput | undefined;
  /** The sender's Ed25519 key. Giving it, or `hmacKey`, demands a signature by a trusted key. */
  publicKey?: Key | undefined;
  hmacKey?: string | Uint8Array | undefined;
  encryptionKey?: Key | undefined;
  /** From `generateIdentity` or `importIdentity`, for capsules that are encrypted to recipients. */
  identities?: readonly (Key | X25519Pair)[] | undefined;
  /** Whether to undo what chat and mail do to text. On by default. */
  repair?: boolean | undefined;
  /** Refuses a capsule whose manifest names another task. */
  expectTaskId?: string | undefined;
  /** Refuses a capsule that was created longer ago. */
  maxAgeSeconds?: number | undefined;
  engine?: EngineName | undefined;
}

/** Bounds on one call. Past either, the whole call is refused. */
export interface ThreadLimits {
  /** Capsules in the text, damaged ones too. 10,000 by default. */
  maxCapsules?: number | undefined;
  /** Bytes recovered from all of them, refused ones too. 1 GiB by default. */
  maxTotalBytes?: number | undefined;
}

export const VERIFY_OPTIONS: OptionKinds<VerifyOptions> = {
  ...CONTENT_OPTIONS,
  policy: "document",
  registry: "document",
  publicKey: "key",
  hmacKey: "key",
  encryptionKey: "key",
  identities: "list",
  repair: "boolean",
  expectTaskId: "string",
  maxAgeSeconds: "count",
  engine: "string",
};

/** The policy and keys, read and checked. It never changes, so calls may share one. */
export interface Receiver extends Rules, PayloadSettings {
  registry: Registry | undefined;
  publicKey: Uint8Array | undefined;
  hmacKey: Uint8Array | undefined;
  repair: boolean;
  contents: ContentRules;
}

export async function openReceiver(given: VerifyOptions): Promise<Receiver> {
  const options = withOwnBytes(given, VERIFY_OPTIONS);
  const { publicKey, hmacKey, encryptionKey } = options;
  // It is what an unset variable gives, and would match every capsule that names no task.
  if (options.expectTaskId === "") throw invalidArgument("the expected task id must not be empty");
  const identities = await Promise.all((options.identities ?? []).map(importIdentity));
  const engine = await loadEngine(options.engine);
  const policy = policyInForce(options);
  const registry =
    options.registry === undefined ? undefined : await parseRegistry(options.registry);
  if (registry) checkCurrent(registry);
  return {
    engine,
    policy,
    registry,
    publicKey:
      publicKey === undefined ? undefined : readKey(publicKey, "Ed25519 public key", engine),
    hmacKey: hmacKey === undefined ? undefined : readHmacKey(hmacKey),
    encryptionKey:
      encryptionKey === undefined ? undefined : readEncryptionKey(encryptionKey, engine),
    identities,
    requireGivenKey: (publicKey ?? hmacKey) !== undefined && !policy.allow_unsigned,
    expectTaskId: options.expectTaskId,
    maxAgeSeconds: options.maxAgeSeconds,
    repair: options.repair ?? true,
    contents: contentRules(options),
    maxPayloadBytes: policy.max_payload_bytes,
  };
}

/** The policy that is both enforced and reported. */
export function policyInForce({ policy, publicKey, hmacKey }: VerifyOptions): EffectivePolicy {
  const isKeyGiven = (publicKey ?? hmacKey) !== undefined;
  return effectivePolicy(policy === undefined ? {} : parsePolicy(policy), isKeyGiven);
}

export function budgetFor({ maxCapsules, maxTotalBytes }: ThreadLimits): Budget {
  return new Budget({ capsules: maxCapsules, bytes: maxTotalBytes });
}
