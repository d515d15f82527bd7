/** Undoing a channel's damage by trial. A guess counts only when every check passes on it. */
import type { Budget } from "../../base/budget.ts";
import { findBlocks } from "../../capsule/blocks.ts";
import { AES_GCM } from "../../capsule/encryption.ts";
import { guessesAt } from "../find/repair/guesses.ts";
import type { Receiver } from "../receiver.ts";
import { checkCapsule } from "./capsule.ts";
import { explainDamage, isDamaged, obstacleToRepair } from "./damage.ts";
import { type CheckedCapsule, envelopeOf, type Refused } from "./verdict.ts";

const WORK_PER_GUESS = 4096;
const WORK_PER_SIGNATURE = 24_576;
/** A thread of small capsules that all came through one channel must not run out of work. */
const BYTES_EARNED_BY_SUCCESS = 3072;
const FINGERPRINT_LENGTH = 64;

/** The capsule as it was sent, or else the clearest account of what is wrong with it. */
export async function repair(
  capsule: CheckedCapsule,
  receiver: Receiver,
  budget: Budget,
): Promise<CheckedCapsule> {
  if (capsule.verdict.status === "accepted" || capsule.location.lost) return capsule;
  const obstacle = obstacleToRepair(capsule.text, receiver.repair);
  if (obstacle) return { ...capsule, verdict: explainDamage(capsule.verdict, obstacle) };

  // Parts have earned their work already, by their own size and not by what they inflate to.
  if (!capsule.location.fromParts) budget.earnWork(capsule.text.length);
  let clearest: Refused = capsule.verdict;
  for await (const { text, repairs } of guessesAt(capsule.text, budget)) {
    const [block, ...others] = findBlocks(text, receiver.engine, budget.limits.capsules);
    if (!block || others.length > 0) continue;
    const bytesBefore = budget.spent("bytes");
    const verdict = await checkCapsule(text, block, receiver, budget);
    if (verdict.status === "accepted") {
      budget.earnWork(BYTES_EARNED_BY_SUCCESS);
      const all = [...new Set([...capsule.repairs, ...repairs])];
      return { location: capsule.location, text, rewritten: true, repairs: all, verdict };
    }
    // A small guess can inflate to a large payload before it fails.
    budget.spendWork(costOf(verdict) + (budget.spent("bytes") - bytesBefore) / 2);
    if (isConclusive(verdict)) return { ...capsule, verdict };
    if (clarityOf(verdict) > clarityOf(clearest)) clearest = verdict;
  }
  if (!isDamaged(clearest)) return { ...capsule, verdict: clearest };
  const limit = budget.hasWorkLeft ? undefined : "the call has no work left for more guesses";
  return { ...capsule, verdict: explainDamage(clearest, limit) };
}

/** The guess was good enough to show a fault that no channel causes, such as a revoked key. */
function isConclusive(verdict: Refused): boolean {
  const mayBeGarbled =
    verdict.status === "disallowed" ||
    verdict.error.code === "CAPSULE_UNSUPPORTED" ||
    hasGarbledKeyHeader(verdict);
  return !isDamaged(verdict) && !mayBeGarbled;
}

/** A stray line that was joined to the cipher or the fingerprint looks like a missing or wrong key. */
function hasGarbledKeyHeader(verdict: Refused): boolean {
  const headers = envelopeOf(verdict)?.headers;
  if (!headers) return false;
  const { encryption, signature_public_key_fingerprint: fingerprint } = headers;
  const isKnownCipher = encryption === "none" || encryption === AES_GCM;
  return !isKnownCipher || (fingerprint !== undefined && fingerprint.length !== FINGERPRINT_LENGTH);
}

/** "The hash is wrong" tells the user more than "the headers cannot be read". */
function clarityOf(verdict: Refused): number {
  // A wrong guess easily garbles the codec or content type, and the policy then objects to that.
  if (verdict.status === "unreadable" || verdict.error.code === "CONTENT_REFUSED") return 0;
  return isDamaged(verdict) ? 2 : 1;
}

/** What a check costs whatever the length of the guess. */
function costOf(verdict: Refused): number {
  const wasSigned = verdict.status === "failed" && verdict.envelope.headers.signature === "ed25519";
  return wasSigned ? WORK_PER_SIGNATURE : WORK_PER_GUESS;
}
