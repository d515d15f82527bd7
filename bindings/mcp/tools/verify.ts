import { z } from "zod";
import { verifyForReport } from "../../../sdk/internal.ts";
import { withTextOf } from "../../node/read.ts";
import { anyObject, defineTool, READS, type Settings, type Tool, text } from "../tool.ts";

export function verifyTool({ root, checks }: Settings): Tool {
  return defineTool({
    name: "verify",
    description: "Verify one capsule and list its files, without unpacking it.",
    annotations: READS,
    input: z.strictObject({ path: text("The capsule file") }),
    output: {
      verification: z.literal("ok"),
      signature_status: text("Only `trusted` says who sent it"),
      payload_bytes: z.number(),
      payload_sha256: z.string(),
      capsule_manifest: anyObject.nullable(),
      other_capsules: z.number().describe("More capsules in the file, which were not checked"),
    },
    async run({ path }, { progress }) {
      progress(`Verifying ${path}`);
      const [file, options] = [root.file(path), await checks()];
      return withTextOf(file, (capsule) => verifyForReport(capsule, options));
    },
  });
}
