import { z } from "zod";
import { createReference } from "../../../sdk/index.ts";
import { writeWhole } from "../../node/files.ts";
import { beginTree, packReport } from "../../node/pack.ts";
import { readKeyFile } from "../../node/trust-files.ts";
import { ADDS, anyObject, defineTool, mebibytes, type Settings, type Tool, text } from "../tool.ts";

export function packTool({ root, signing }: Settings): Tool {
  return defineTool({
    name: "pack",
    description: "Pack a file or directory into a capsule file that another agent can verify.",
    annotations: ADDS,
    input: z.strictObject({
      path: text("The file or directory to pack"),
      out: text("The capsule file to create"),
      exclude: z.array(z.string()).optional().describe("Globs to leave out of a directory"),
      gitignore: z.boolean().optional().describe("Leave out what git's ignore files name"),
      parcel: text(
        "A file to create for the bulk, of any size; the capsule then stays small",
      ).optional(),
      parcel_uri: text("Where the parcel will be hosted").optional(),
      compress: z.boolean().optional(),
      task_id: z.string().optional(),
      recipients: z.array(z.string()).optional().describe("Paths of public keys to encrypt to"),
      uri: text("Where the capsule will be hosted; adds a reference to it").optional(),
      long_reference: z
        .boolean()
        .optional()
        .describe("Put the headers and the list of files in it"),
    }),
    output: {
      capsule: text("The file that was created"),
      payload_bytes: z.number(),
      payload_sha256: z.string(),
      reference: anyObject.optional().describe("What to send in place of a hosted capsule"),
      parcel: anyObject.optional().describe("What the capsule says of its parcel"),
      warnings: z.array(z.string()),
    },
    async run(input, { progress, signal }) {
      const out = root.vacant(input.out);
      const warnings: string[] = [];
      progress(`Packing ${input.path}`);
      const capsule = await beginTree(
        root.resolve(input.path),
        {
          ...signing,
          exclude: input.exclude,
          gitignore: input.gitignore,
          parcel: input.parcel === undefined ? undefined : root.vacant(input.parcel),
          uri: input.parcel_uri,
          onProgress: ({ doneBytes }) => progress(`Packed ${mebibytes(doneBytes)}`),
          signal,
          onWarning: (warning) => warnings.push(warning),
          compression: input.compress ? "zstd" : "none",
          taskId: input.task_id,
          recipients: input.recipients?.map((key) => readKeyFile(root.file(key))),
        },
        out,
      );
      const packed = await capsule.toBytes();
      const reference = await referenceTo(packed.text, input.uri, input.long_reference);
      writeWhole(out, packed.text, { exclusive: true });
      return { ...packReport(packed), capsule: out, reference, warnings };
    },
  });
}

function referenceTo(
  capsule: Uint8Array,
  uri: string | undefined,
  isLong = false,
): Promise<object> | undefined {
  if (uri === undefined) return undefined;
  return isLong
    ? createReference(capsule, { uri })
    : createReference(capsule, { uri, short: true });
}
