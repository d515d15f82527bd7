/** The POST routes. Each is a call of the SDK, with the operator's configuration. */
import type { Host } from "../agent/host/host.ts";
import { clip } from "../base/characters.ts";
import { AmpouleError } from "../base/errors/index.ts";
import { invalidArgument } from "../base/options.ts";
import { decodeText } from "../base/text.ts";
import { pathIn } from "../capsule/paths.ts";
import { toBase64 } from "../crypto/base64.ts";
import { loadEngine } from "../engine/index.ts";
import { ingest } from "../receiver/ingest.ts";
import { readThread } from "../receiver/read/file.ts";
import type { Messages } from "../receiver/read/transcript.ts";
import type { VerifiedCapsule } from "../receiver/report/verify.ts";
import { type ScanOptions, scan } from "../receiver/scan.ts";
import { verify, verifyForReport } from "../receiver/verify.ts";
import type { Checks, VerifierOptions } from "./options.ts";

export interface RouteCall {
  body: Uint8Array;
  query: URLSearchParams;
  options: VerifierOptions;
  checks(): Promise<Checks>;
}

export interface Operation {
  summary: string;
  /** What the body holds. */
  takes: string;
  parameters: readonly (keyof typeof PARAMETERS)[];
  run(call: RouteCall): Promise<object>;
}

/** A request may ask for more checks, and never for fewer. */
export const PARAMETERS = {
  files: "Set to true to add the verified files, in base64.",
  expect_task_id: "Refuses a capsule for any other task.",
};

const MAX_TOTAL_BYTES = 32 * 2 ** 20;
const THREAD = "A text, a JSON or JSON Lines export, or a mail.";

export const OPERATIONS: Record<string, Operation> = {
  "/verify": {
    summary: "Verify one capsule",
    takes: "The capsule's text.",
    parameters: ["files", "expect_task_id"],
    async run(call) {
      if (!wantsFiles(call)) return verifyForReport(call.body, await checksFor(call));
      const capsule = await verify(call.body, await checksFor(call));
      return { ...capsule.report, files: await filesOf([capsule], call) };
    },
  },
  "/scan": {
    summary: "Scan a thread",
    takes: THREAD,
    parameters: ["expect_task_id"],
    run: async (call) => scan(await threadOf(call), await threadChecks(call)),
  },
  "/ingest": {
    summary: "Find and verify every capsule in a thread",
    takes: THREAD,
    parameters: ["files", "expect_task_id"],
    async run(call) {
      const withFiles = wantsFiles(call);
      const options = { ...(await threadChecks(call)), fetch: call.options.fetch };
      const { report, capsules } = await ingest(await threadOf(call), options);
      return withFiles ? { ...report, files: await filesOf(capsules, call) } : report;
    },
  },
  "/agent/check": {
    summary: "Check an .agent file",
    takes: "The file.",
    parameters: [],
    run: async ({ body }) => (await import("../agent/host/check.ts")).checkAgent(body),
  },
  "/agent/replay": {
    summary: "Replay a receipt, for a digest that the operator trusts",
    takes: "A JSON object with agent, payload and receipt, each an object or the text of its file.",
    parameters: [],
    async run({ body, options: { host } }) {
      if (!host)
        throw new AmpouleError(
          "QUARANTINED",
          "this verifier trusts no digest, so it replays nothing",
        );
      return host.replay(...replayArguments(body));
    },
  },
};

export function checkQuery(query: URLSearchParams, { parameters }: Operation): void {
  for (const name of query.keys()) {
    if (!parameters.some((known) => known === name))
      throw invalidArgument(`unknown parameter: ${clip(name)}`);
    if (query.getAll(name).length > 1) throw invalidArgument(`repeated parameter: ${name}`);
  }
}

function wantsFiles({ query }: RouteCall): boolean {
  const value = query.get("files") ?? "false";
  if (value !== "true" && value !== "false") throw invalidArgument("files must be true or false");
  return value === "true";
}

async function checksFor({ checks, query }: RouteCall): Promise<Checks> {
  const configured = await checks();
  const asked = query.get("expect_task_id") ?? configured.expectTaskId;
  if (asked !== (configured.expectTaskId ?? asked))
    throw invalidArgument("this verifier expects another task");
  return { ...configured, expectTaskId: asked };
}

async function threadChecks(call: RouteCall): Promise<ScanOptions> {
  const { ignoreBenign, maxTotalBytes = MAX_TOTAL_BYTES } = call.options;
  return { ...(await checksFor(call)), ignoreBenign, maxTotalBytes };
}

async function threadOf({ body }: RouteCall): Promise<Messages> {
  return (await readThread(body)) as Messages;
}

async function filesOf(
  capsules: readonly (VerifiedCapsule & { folder?: string })[],
  { options }: RouteCall,
): Promise<object[]> {
  const engine = await loadEngine(options.engine);
  return capsules.flatMap(({ files, folder = "", encrypted }) =>
    files.map(({ name, data }) => ({
      path: pathIn(folder, name),
      bytes: data.length,
      content_base64: encrypted && !options.returnDecrypted ? null : toBase64(data, engine),
    })),
  );
}

function replayArguments(body: Uint8Array): Parameters<Host["replay"]> {
  try {
    const { agent, payload, receipt } = JSON.parse(decodeText(body));
    if (agent && payload && receipt) return [agent, payload, receipt];
  } catch {
    throw new AmpouleError("INVALID_JSON", "the body must be a JSON object");
  }
  throw invalidArgument("the body must have agent, payload and receipt");
}
