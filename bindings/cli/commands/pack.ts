import { type Command, InvalidArgumentError, Option } from "commander";
import { fromUtf8 } from "../../../sdk/base/bytes.ts";
import { grouped } from "../../../sdk/base/characters.ts";
import { invalidArgument } from "../../../sdk/base/options.ts";
import { AmpouleError, type Channel, type PackOptions, split } from "../../../sdk/index.ts";
import {
  beginCapsule,
  CHANNEL_LIMITS,
  DELIVERY_MODES,
  type DeliveryMode,
  effectivePolicy,
  MAX_PAYLOAD_BYTES,
} from "../../../sdk/internal.ts";
import { checkDistinct } from "../../node/files.ts";
import {
  beginTree,
  type PendingTree,
  packReport,
  type TreeFacts,
  writeCapsule,
} from "../../node/pack.ts";
import { describeObstacle, type Obstacle } from "../../node/tree/obstacles.ts";
import { readKeyFile } from "../../node/trust-files.ts";
import {
  engineName,
  parseCount,
  readInput,
  repeatable,
  secretFrom,
  writeOutput,
} from "../input.ts";
import { interruptible } from "../interrupt.ts";
import { readOptionalPrivateKey } from "../key-files.ts";
import { examples, type Field, note, printFields, printJson, warn } from "../output.ts";
import { parcelOutput } from "../parcel-streams.ts";
import { writeParts } from "../part-files.ts";
import { withProgress } from "../progress.ts";

interface Flags {
  out?: string;
  name?: string;
  exclude?: string[];
  gitignore?: boolean;
  parcel?: string;
  uri?: string;
  compression: "none" | "zstd";
  maxChars?: number;
  for?: Channel;
  json?: boolean;
  signEd25519Key?: string;
  signKeyEnv?: string;
  signatureKeyId?: string;
  inlinePublicKey: boolean;
  encrypt?: string;
  encryptionKeyEnv?: string;
  encryptionKeyId?: string;
  recipient?: string[];
  capsuleType?: string;
  createdBy?: string;
  taskId?: string;
  deliveryMode: DeliveryMode;
  deliveryUri?: string;
  requestedCapability?: string[];
  policyHint?: Record<string, boolean>;
  model?: string;
}

export function define(command: Command): void {
  command
    .argument("<path>", "a file, a directory, or - for standard input")
    .option("--out <file>", "where to write the capsule, or - for standard output")
    .option("--name <name>", "the file name to give standard input")
    .option("--exclude <glob>", "leave matching paths out of a directory (repeatable)", repeatable)
    .option("--gitignore", "leave out what git's ignore files name")
    .option(
      "--parcel <file>",
      "put the files, of any size, here or on - and only vouch for them in the capsule",
    )
    .option("--uri <url>", "where the parcel will be hosted, for `ingest` to fetch")
    .addOption(new Option("--compression <mode>").choices(["none", "zstd"]).default("none"))
    .option("--max-chars <count>", "cut the capsule into numbered parts of this size", parseCount)
    .addOption(
      new Option("--for <service>", "cut it to fit a service").choices(Object.keys(CHANNEL_LIMITS)),
    )
    .option("--json", "print JSON; without --out it holds the capsule, or is the array of parts")
    .addOption(new Option("--codec <name>").choices(["base64"]).hideHelp())
    .addOption(new Option("--model <file>").hideHelp())
    .optionsGroup("Signing:")
    .option("--sign-ed25519-key <file>", "sign with this private key")
    .option("--sign-key-env <name>", "sign by HMAC with the secret in this variable")
    .option("--signature-key-id <id>", "the name that registries know the key by")
    .option("--no-inline-public-key", "leave the public key out of the capsule")
    .optionsGroup("Encryption:")
    .option("--recipient <file>", "encrypt to this public key (repeatable)", repeatable)
    .addOption(
      new Option("--encrypt <cipher>", "encrypt with a shared key").choices(["aes-256-gcm"]),
    )
    .option("--encryption-key-env <name>", "variable that holds the shared key")
    .option("--encryption-key-id <id>", "a label for the shared key")
    .optionsGroup("Manifest:")
    .option("--created-by <name>", "who sends it (default: local)")
    .option("--task-id <id>", "what it is for; see `ingest --expect-task-id`")
    .option("--capsule-type <type>", "(default: agent_handoff)")
    .addOption(new Option("--delivery-mode <mode>").choices(DELIVERY_MODES).default("inline"))
    .option("--delivery-uri <uri>", "where it will be hosted")
    .option(
      "--requested-capability <name>",
      "something that the task needs (repeatable)",
      repeatable,
    )
    .option("--policy-hint <key=bool>", "advice to the receiver (repeatable)", addHint)
    .addHelpText(
      "after",
      examples(
        "ampoule pack handoff.json --out capsule.txt --sign-ed25519-key me.key",
        "ampoule pack ./work --exclude .git --compression zstd --recipient them.pub --out capsule.txt",
        "ampoule pack build/ --parcel build.parcel --out capsule.txt --compression zstd --recipient them.pub",
        "ampoule pack report.pdf --for slack --out part.txt",
      ),
    )
    .action(run);
}

function addHint(text: string, hints: Record<string, boolean> = {}): Record<string, boolean> {
  const [key = "", ...rest] = text.split("=").map((piece) => piece.trim());
  const value = rest.join("=").toLowerCase();
  if (key === "" || (value !== "true" && value !== "false")) {
    throw new InvalidArgumentError("Give KEY=true or KEY=false.");
  }
  return { ...hints, [key]: value === "true" };
}

async function run(path: string, flags: Flags): Promise<void> {
  checkFlags(path, flags);
  const capsule = await beginInput(path, flags).catch((error) => listObstacles(error, flags));
  const { out, maxChars, for: service } = flags;
  const inParts = maxChars !== undefined || service !== undefined;
  const toFile = out !== undefined && out !== "-";
  if (toFile && !inParts) {
    const facts = await writeCapsule(capsule, out);
    warnOfSize(facts);
    return summarise(facts, out, flags);
  }
  const packed = await capsule.toBytes();
  warnOfSize(packed);
  const parts = inParts
    ? await split(packed.text, { maxChars, for: service, engine: engineName() })
    : undefined;
  if (toFile && parts) summarise(packed, writeParts(out, parts), flags);
  else if (flags.json) printJson(parts ?? { ...packReport(packed), text: fromUtf8(packed.text) });
  else writeOutput("-", parts ? `${parts.join("\n\n")}\n` : packed.text);
}

function warnOfSize({ payloadBytes }: TreeFacts): void {
  const accepted = effectivePolicy({}).max_payload_bytes;
  if (payloadBytes <= accepted) return;
  warn(
    `receivers refuse over ${grouped(accepted)} bytes unless their policy raises max_payload_bytes`,
  );
}

function checkFlags(path: string, flags: Flags): void {
  if (flags.out === undefined && !flags.json)
    throw invalidArgument("pack needs --out FILE, or --out -");
  if (flags.model !== undefined)
    throw invalidArgument("--model is not supported: the only codec is base64");
  if (flags.name !== undefined && path !== "-")
    throw invalidArgument("--name is for standard input");
  if (flags.encrypt && flags.encryptionKeyEnv === undefined && !flags.recipient) {
    throw invalidArgument("--encrypt requires --encryption-key-env or --recipient");
  }
  if (!flags.encrypt && flags.encryptionKeyEnv !== undefined) {
    throw invalidArgument("--encryption-key-env requires --encrypt aes-256-gcm");
  }
  const inputs = [path, flags.signEd25519Key ?? [], flags.recipient ?? []].flat();
  for (const output of [flags.out, flags.parcel]) {
    if (output !== undefined && output !== "-") checkDistinct(output, inputs);
  }
  if (flags.uri !== undefined && flags.parcel === undefined) {
    throw invalidArgument("--uri is for a --parcel; a hosted capsule has --delivery-uri");
  }
  if (flags.parcel !== undefined && path === "-") {
    throw invalidArgument("a parcel is made from a file or directory, whose size is known");
  }
  if (flags.parcel === "-" && (flags.json || flags.out === "-")) {
    throw invalidArgument("--parcel - takes standard output, so it needs --out FILE and no --json");
  }
}

async function beginInput(path: string, flags: Flags): Promise<PendingTree> {
  const { name, exclude, gitignore, uri } = flags;
  const out = flags.out === "-" ? undefined : flags.out;
  const options = await optionsFrom(flags);
  if (path === "-")
    return beginCapsule({ name, data: await readInput(path, MAX_PAYLOAD_BYTES) }, options);
  const onWarning = (message: string): void => warn(`${message}: see --exclude`);
  const selected = { ...options, exclude, gitignore, onWarning };
  if (flags.parcel === undefined) return beginTree(path, selected, out);
  const parcel = parcelOutput(flags.parcel);
  return interruptible((signal) =>
    withProgress("packing", (onProgress) =>
      beginTree(path, { ...selected, parcel, uri, signal, onProgress }, out),
    ),
  );
}

/** An error is one line, so each obstacle gets a line before it. */
function listObstacles(error: unknown, { json }: Flags): never {
  const obstacles = error instanceof AmpouleError && (error.details.obstacles as Obstacle[]);
  if (!obstacles || obstacles.length === 1) throw error;
  for (const obstacle of obstacles) note(describeObstacle(obstacle));
  if (json) throw error;
  throw new AmpouleError(error.code, `nothing was packed, for these ${obstacles.length} reasons`);
}

async function optionsFrom(flags: Flags): Promise<PackOptions> {
  return {
    compression: flags.compression,
    signingKey: await readOptionalPrivateKey(flags.signEd25519Key),
    hmacKey: secretFrom(flags.signKeyEnv, "signature key"),
    keyId: flags.signatureKeyId,
    inlinePublicKey: flags.inlinePublicKey,
    encryptionKey: secretFrom(flags.encryptionKeyEnv, "encryption key"),
    encryptionKeyId: flags.encryptionKeyId,
    recipients: flags.recipient?.map(readKeyFile),
    capsuleType: flags.capsuleType,
    createdBy: flags.createdBy,
    taskId: flags.taskId,
    delivery: { mode: flags.deliveryMode, uri: flags.deliveryUri },
    requestedCapabilities: flags.requestedCapability,
    policyHints: flags.policyHint,
    engine: engineName(),
  };
}

function summarise(packed: TreeFacts, written: string | string[], { json, parcel }: Flags): void {
  if (parcel === "-") return;
  const isWhole = typeof written === "string";
  if (json) {
    printJson({ ...packReport(packed), [isWhole ? "capsule" : "parts"]: written });
    return;
  }
  printFields([
    ...[written].flat().map((path): Field => [isWhole ? "capsule path" : "part path", path]),
    ["parcel path", parcel],
    ["parcel bytes", packed.parcel?.bytes],
    ["parcel entries", packed.parcel?.entries],
    ["codec", packed.headers.codec],
    ["content type", packed.headers.content_type],
    ["payload bytes", packed.payloadBytes],
    ["payload sha256", packed.headers.payload_sha256],
  ]);
}
