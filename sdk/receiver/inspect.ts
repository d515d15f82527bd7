import { Budget } from "../base/budget.ts";
import { checkOptions } from "../base/options.ts";
import { checkFirst } from "./check/candidates.ts";
import { readText } from "./read/transcript.ts";
import { openReceiver, VERIFY_OPTIONS, type VerifyOptions } from "./receiver.ts";
import { type InspectReport, inspectReport } from "./report/inspect.ts";

/**
 * Describes the first capsule in a text, whether or not it verifies, and returns none of its
 * content. Throws only when it cannot be read, or the policy refuses what its headers claim.
 */
export async function inspect(
  text: string | Uint8Array,
  options: VerifyOptions = {},
): Promise<InspectReport> {
  checkOptions(options, VERIFY_OPTIONS);
  const receiver = { ...(await openReceiver(options)), isReportOnly: true };
  const transcript = readText(text, receiver);
  const first = await checkFirst(transcript, receiver, new Budget());
  return inspectReport(first, receiver.engine);
}
