import { loadEngine } from "../engine/index.ts";
import type { VerifyOptions } from "./receiver.ts";
import { type InspectReport, inspectReport } from "./report/inspect.ts";
import { checkText } from "./verify.ts";

/**
 * Describes the first capsule in a text, whether or not it verifies, and returns none of its
 * content. Throws only when it cannot be read, or the policy refuses what its headers claim.
 */
export async function inspect(
  text: string | Uint8Array,
  options: VerifyOptions = {},
): Promise<InspectReport> {
  const first = await checkText(text, options, true);
  return inspectReport(first, await loadEngine(options.engine));
}
