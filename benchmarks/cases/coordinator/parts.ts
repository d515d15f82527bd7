/** What one job is made of, from activation to proposal, each part measured by itself. */
import assert from "node:assert/strict";
import { generateKeyPairSync, sign, verify as verifySignature } from "node:crypto";
import { once } from "node:events";
import { closeSync, fsyncSync, openSync, writeSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pack, verify } from "ampoule";
import { createSandbox } from "ampoule/sandbox";
import { createIdentity } from "ampoule/vault";
import type { Context } from "#bench";
import { SOURCE } from "../../../conformance/lanes/coordinator/capability.ts";

export interface Part {
  name: string;
  /** How many of these a job waits for. Long polls and heartbeats, which overlap, are left out. */
  times: number;
  once(): unknown;
}

/** Activate, open and commit. */
const COMMANDS = 3;
/** Each command's `send`, and the vault's `publish`. */
const REQUESTS = 2 * COMMANDS;
/** About as long as a process sleeps between its steps of one job. */
const IDLE_MS = 5;

/** A Durable Object syncs its own disk before it answers a `send` or a `publish`. */
export async function jobParts(
  vaultUrl: string,
  syncsRequests: boolean,
  context: Context,
): Promise<Part[]> {
  const syncs = COMMANDS * (syncsRequests ? 3 : 1);
  return [
    { name: "loopback round trips", times: REQUESTS, once: () => roundTrip(vaultUrl) },
    { name: "disk syncs", times: syncs, once: diskSync(context) },
    { name: "request signatures", times: REQUESTS, once: signAndVerify() },
    { name: "sealed messages", times: 2 * COMMANDS, once: await sealAndOpen() },
    { name: "the capability's run", times: 1, once: await runCapability() },
  ];
}

/**
 * Milliseconds for all of a job's parts of one kind. Work that follows a sleep is slower than the
 * same work in a loop, and on an idle system every step of a job follows one.
 */
export async function timePart({ once, times }: Part): Promise<{ idle: number; hot: number }> {
  const timed = async (): Promise<number> => {
    const startedAt = performance.now();
    await once();
    return times * (performance.now() - startedAt);
  };
  await sleep(IDLE_MS);
  const idle = await timed();
  await once();
  return { idle, hot: await timed() };
}

/** The one call that reaches the vault's coordinator and has no body, signature or SQL. */
async function roundTrip(vaultUrl: string): Promise<unknown> {
  const sent = request(`${vaultUrl}/challenge`, { method: "POST" }).end();
  const [response] = await once(sent, "response");
  assert.equal(response.statusCode, 204);
  return once(response.resume(), "end");
}

function diskSync({ scratch, defer }: Context): () => void {
  const file = openSync(join(scratch, "synced"), "a");
  defer(() => closeSync(file));
  const page = new Uint8Array(4096);
  return () => {
    writeSync(file, page);
    fsyncSync(file);
  };
}

function signAndVerify(): () => boolean {
  const { privateKey, publicKey } = generateKeyPairSync("ed25519");
  const text = new Uint8Array(256);
  return () => verifySignature(null, text, publicKey, sign(null, text, privateKey));
}

async function sealAndOpen(): Promise<() => Promise<unknown>> {
  const { card, signingKey, decryptionKey } = await createIdentity();
  const data = new Uint8Array(1024);
  // As bytes, the key is imported once, as it is for a job's own messages.
  const seed = Buffer.from(signingKey, "base64");
  const sealing = { signingKey: seed, inlinePublicKey: true, recipients: [card.recipient] };
  return async () => verify(await pack({ data }, sealing), { identities: [decryptionKey] });
}

async function runCapability(): Promise<() => Promise<unknown>> {
  const sandbox = await createSandbox();
  return () => sandbox.run(SOURCE, { price: 7, quantity: 3, spin: 0 });
}
