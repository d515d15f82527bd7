/**
 * All that the command line and the MCP server take from the SDK besides its public entries and
 * `base/`: mostly limits, lists of choices and wording, which they must share with it. None of this is
 * public. Before adding a name, see whether a public call does the job.
 */

export { sizeWarning } from "./agent/contract/portability.ts";
export { readDigest } from "./agent/format/digest.ts";
export { compactJson, readJson, readText } from "./agent/format/json-text.ts";
export { findCapability, nameOf } from "./agent/format/lookup.ts";
export { sourceLines } from "./agent/format/policy.ts";
export { MAX_FILE_BYTES } from "./agent/format/types.ts";
export { describeFault, refuseFaults } from "./agent/format/validation/index.ts";
export { childPath } from "./agent/format/values.ts";
export { HIDDEN_CHARACTERS } from "./agent/host/check.ts";
export { callReport } from "./agent/host/host.ts";
export { maxPayloadText } from "./agent/host/payload.ts";
export { isReceiptId, MAX_RECEIPT_BYTES } from "./agent/host/receipt.ts";
export { DELIVERY_MODES, type DeliveryMode } from "./capsule/manifest.ts";
export { beginCapsule } from "./capsule/pack.ts";
export { CHANNEL_LIMITS } from "./capsule/parts/split.ts";
export { MAX_PAYLOAD_BYTES } from "./capsule/payload.ts";
export { toBase64 } from "./crypto/base64.ts";
export { isLockedKey, readKey } from "./crypto/keys.ts";
export { loadEngine } from "./engine/index.ts";
export { joinEach } from "./receiver/join.ts";
export { readLocation } from "./receiver/read/descriptor-fields.ts";
export { readThread } from "./receiver/read/file.ts";
export { MAX_TEXT_BYTES } from "./receiver/read/transcript.ts";
export { openReceiver } from "./receiver/receiver.ts";
export { isAgentFile } from "./receiver/report/ingest.ts";
export { verifyForReport } from "./receiver/verify.ts";
export { PYTHON_DESCRIPTION } from "./sandbox/script/tool.ts";
export { HIGHEST_LIMITS, MAX_SOURCE_BYTES } from "./sandbox/settings.ts";
export { decodeJson } from "./sandbox/values.ts";
export { readDocument } from "./trust/document.ts";
export { CI_POLICY, effectivePolicy } from "./trust/policy.ts";
export { importSnapshot } from "./trust/snapshot.ts";
export { shortId } from "./vault/client/lookup.ts";
export { readCard } from "./vault/protocol/identity.ts";
export { JOB_STATES } from "./vault/protocol/job-states.ts";
export { plainSymbols } from "./vault/protocol/paper-key.ts";
export { readRuntime, runtimeIn } from "./vault/protocol/read-runtime.ts";
export { capabilityOf } from "./vault/protocol/runtimes.ts";
export type { Changed, VaultStatus } from "./vault/protocol/views.ts";
export { asFailure } from "./vault/worker/attempt.ts";
export { checkVerifierOptions } from "./verifier/options.ts";
export { failure } from "./verifier/responses.ts";
export { performer, type Task, verifierOver } from "./verifier/verifier.ts";
