/** From a parsed envelope to the files that it holds. */
import { platform } from "#platform";
import type { Budget } from "../base/budget.ts";
import { toHex } from "../base/bytes.ts";
import { clip } from "../base/characters.ts";
import { AmpouleError } from "../base/errors/index.ts";
import type { Engine } from "../engine/index.ts";
import type { Bundle } from "../engine/parser.ts";
import type { PendingDigest } from "../engine/platform.ts";
import { checkEntries } from "./bundle.ts";
import type { CapsuleHeaders, Envelope } from "./envelope.ts";
import { checkPaths } from "./paths.ts";
import { type PayloadSettings, recover, skim, unsupported } from "./recover.ts";
import { readTree, type Tree } from "./tree/bundle-tree.ts";
import { readAsWritten } from "./written-bundle.ts";

export const FILE_TYPE = "application/octet-stream";
export const BUNDLE_TYPE = "application/vnd.agent.bundle+json";
export const UNNAMED_FILE = "payload.bin";
export const MAX_PAYLOAD_BYTES: number = 256 * 2 ** 20;

/** A file that came out of a capsule. Its name is relative, separated by `/`, and safe to create. */
export interface CapsuleFile {
  name: string;
  data: Uint8Array;
}

export interface Contents {
  payloadBytes: number;
  files: CapsuleFile[];
  tree: Tree | undefined;
}

/** The payload's files, once its hash is right, their paths are safe and the manifest agrees. */
export async function openPayload(
  envelope: Envelope,
  settings: PayloadSettings,
  budget: Budget,
): Promise<Contents> {
  const { headers } = envelope;
  const { engine } = settings;
  if (headers.content_type !== BUNDLE_TYPE) return openFile(envelope, settings, budget);
  const { size, digest, bundle } =
    readPlainBundle(envelope, settings, budget) ??
    (await recoverBundle(envelope, settings, budget));
  try {
    return { payloadBytes: size, ...(await bundledFiles(bundle, headers, engine)) };
  } finally {
    // A wrong hash overrides any other outcome: it says that the capsule was damaged on its way.
    checkHash(await digest(), headers);
  }
}

async function openFile(
  envelope: Envelope,
  settings: PayloadSettings,
  budget: Budget,
): Promise<Contents> {
  const { headers, manifest, payloadText } = envelope;
  const { engine } = settings;
  // The file of a parcel's capsule says what a report must tell of that parcel.
  const mayDrop = settings.isReportOnly && manifest?.parcel === undefined;
  const passed =
    mayDrop && skim(envelope, settings, budget, (hash) => engine.hashBase64(payloadText, hash));
  if (passed) {
    checkHash(await passed.digest(), headers);
    checkedName(passed.size, envelope, engine);
    return { payloadBytes: passed.size, files: [], tree: undefined };
  }
  const { payload: data, earlyDigest } = await recover(envelope, settings, budget);
  checkHash(await (earlyDigest?.() ?? engine.sha256(data)), headers);
  const name = checkedName(data.length, envelope, engine);
  return { payloadBytes: data.length, files: [{ name, data }], tree: undefined };
}

/** What a payload that is a bundle holds. None of its hashes has been compared yet. */
interface BundlePayload {
  size: number;
  digest: PendingDigest;
  bundle: Bundle;
}

function readPlainBundle(
  envelope: Envelope,
  settings: PayloadSettings,
  budget: Budget,
): BundlePayload | undefined {
  const { payloadText: text, manifest } = envelope;
  if (!manifest) return undefined;
  const passed = skim(envelope, settings, budget, (hash, size) =>
    readAsWritten({ text, size, claims: manifest.files }, hash, settings.engine),
  );
  return passed && { size: passed.size, digest: passed.digest, bundle: passed.found };
}

async function recoverBundle(
  envelope: Envelope,
  settings: PayloadSettings,
  budget: Budget,
): Promise<BundlePayload> {
  const { engine } = settings;
  const { payload, earlyDigest } = await recover(envelope, settings, budget);
  const digest = earlyDigest ?? engine.sha256InParallel(payload);
  try {
    return { size: payload.length, digest, bundle: engine.readBundle(payload) };
  } catch (error) {
    checkHash(await digest(), envelope.headers);
    throw error;
  } finally {
    platform.release?.(payload);
  }
}

function checkHash(digest: Uint8Array, headers: CapsuleHeaders): void {
  if (toHex(digest) === headers.payload_sha256.toLowerCase()) return;
  throw new AmpouleError("PAYLOAD_HASH_MISMATCH", "payload SHA256 mismatch");
}

/** The name of a capsule's only file, once it is safe and the manifest agrees. */
function checkedName(size: number, envelope: Envelope, engine: Engine): string {
  const { headers } = envelope;
  const { capsule_manifest: manifest, content_type: type, filename = "" } = headers;
  if (manifest && type !== FILE_TYPE) {
    throw unsupported(`unsupported content type for manifest verification: ${clip(type)}`);
  }
  const path = filename.slice(filename.lastIndexOf("/") + 1) || UNNAMED_FILE;
  checkPaths([path]);
  const sha256 = headers.payload_sha256.toLowerCase();
  const [claim, another] = envelope.manifest?.files ?? [];
  const isListed = claim?.path === path && claim.bytes === size && claim.sha256 === sha256;
  // The component would read the manifest anew, so it is asked only to judge a difference.
  if (manifest && (!isListed || another)) {
    engine.matchFile(manifest, { path, size, sha256 });
  }
  return path;
}

async function bundledFiles(
  bundle: Bundle,
  headers: CapsuleHeaders,
  engine: Engine,
): Promise<Pick<Contents, "files" | "tree">> {
  const { files, tree } = await checkEntries(bundle, engine);
  const paths = files.map(({ path }) => path);
  checkPaths(paths);
  if (headers.capsule_manifest) {
    const held = files.map(({ path, bytes, sha256 }) => ({ path, size: bytes, sha256 }));
    engine.matchBundle(headers.capsule_manifest, held);
  }
  return {
    files: files.map(({ path, data }) => ({ name: path, data })),
    tree: tree === undefined ? undefined : readTree(tree, paths),
  };
}
