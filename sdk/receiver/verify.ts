import { Budget } from "../base/budget.ts";
import { checkOptions } from "../base/options.ts";
import { checkFirst, type FirstCapsule } from "./check/candidates.ts";
import { readText } from "./read/transcript.ts";
import { openReceiver, VERIFY_OPTIONS, type VerifyOptions } from "./receiver.ts";
import { type VerifyReport, type VerifyResult, verifyResult } from "./report/verify.ts";

/**
 * Checks the first capsule in a text and returns its files. Throws an `AmpouleError` unless every
 * check passes. Use `ingest` for a text that may hold several.
 *
 * @example
 * const { files, signature } = await verify(text, { policy, registry });
 */
export async function verify(
  text: string | Uint8Array,
  options: VerifyOptions = {},
): Promise<VerifyResult> {
  return verifyResult(await checkText(text, options, false));
}

/** The same checks, for a caller that needs no file. A long, plain one is then never held. */
export async function verifyForReport(
  text: string | Uint8Array,
  options: VerifyOptions,
): Promise<VerifyReport> {
  return verifyResult(await checkText(text, options, true)).report;
}

export async function checkText(
  text: string | Uint8Array,
  options: VerifyOptions,
  isReportOnly: boolean,
): Promise<FirstCapsule> {
  checkOptions(options, VERIFY_OPTIONS);
  const receiver = Object.assign(await openReceiver(options), { isReportOnly });
  return checkFirst(readText(text, receiver), receiver, new Budget());
}
