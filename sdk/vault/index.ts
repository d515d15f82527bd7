/**
 * A private vault: records that a person owns, jobs that see only the revisions chosen for them,
 * and results that stay proposals until the owner accepts them.
 *
 * @module
 */
export { type Client, type ClientOptions, createClient } from "./client.ts";
export type { VaultEvent } from "./events.ts";
export { type Card, createIdentity, type Identity, type VaultCard } from "./identity.ts";
export type { Command, Draft, Op, Reply } from "./operations.ts";
export {
  type RecoverOptions,
  type Recovery,
  recoverVault,
} from "./recovery.ts";
export type { Assignment, Bundle, Harness, Outcome, Runtime } from "./runtime-types.ts";
export { capabilityRuntime, customRuntime, type ModelSettings, modelRuntime } from "./runtimes.ts";
export type { Scorer } from "./services.ts";
export {
  type CreateOptions,
  createVault,
  type OpenOptions,
  openVault,
  type Vault,
} from "./vault.ts";
export type {
  Admission,
  Job,
  JobState,
  Member,
  Provenance,
  RecordRevision,
  Space,
} from "./views.ts";
export * from "./worker/index.ts";
