import type { Command } from "commander";
import { verifyForReport } from "../../../sdk/internal.ts";
import { defineCheck } from "../checking.ts";
import { readInput } from "../input.ts";
import { examples } from "../output.ts";

export function define(command: Command): void {
  command.addHelpText(
    "after",
    examples(
      "ampoule verify capsule.txt --ed25519-public-key sender.pub",
      "ampoule verify - --policy policy.json --signature-registry registry.json --json",
    ),
  );
  defineCheck(
    command,
    async (path, options) => verifyForReport(await readInput(path), options),
    (report) => [
      "verification: ok",
      `payload bytes: ${report.payload_bytes}`,
      ...(report.parcel ? [`parcel: ${report.parcel.bytes} bytes, not read`] : []),
    ],
  );
}
