/** The script of a thread that `threads.ts` starts. */
import { parentPort } from "node:worker_threads";
import { AmpouleError } from "../../../sdk/base/errors/index.ts";
import { type ChunkJob, runChunkJob } from "../../../sdk/capsule/parcel/chunks.ts";
import { loadEngine } from "../../../sdk/engine/index.ts";
import { release } from "../release.ts";
import type { Answer } from "./threads.ts";

const send = (answer: Answer, transfer: ArrayBuffer[] = []): void =>
  parentPort?.postMessage(answer, transfer);

async function answer(job: ChunkJob): Promise<void> {
  try {
    const result = await runChunkJob(job, release);
    const buffers = [result.data, result.spare].flatMap((array) => array?.buffer ?? []);
    send({ result }, buffers as ArrayBuffer[]);
  } catch (error) {
    if (!(error instanceof AmpouleError)) throw error;
    send({ failure: { code: error.code, message: error.message, hint: error.hint } });
  }
}

let turn = loadEngine().then(() => send("ready"));
parentPort?.on("message", (job: ChunkJob) => {
  turn = turn.then(() => answer(job));
});
