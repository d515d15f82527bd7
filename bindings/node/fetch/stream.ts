/**
 * A download as a stream, which continues where a connection broke. Pieces of two versions of a
 * file could be spliced here, so it is only for a parcel, whose reader proves every chunk.
 */
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { AmpouleError } from "../../../sdk/base/errors/index.ts";
import { sleep } from "../../../sdk/base/timers.ts";
import { onDisk, writeAll } from "../files.ts";
import type { ExpectedParcel } from "../parcel/downloads.ts";
import type { Settings } from "./options.ts";
import { get } from "./request.ts";
import { bodyOf, checkStatus, rangeOf } from "./response.ts";
import { checkUri } from "./target.ts";
import { isInterruption, Watchdog } from "./watchdog.ts";

const MAX_CONNECTIONS = 100;
/** The waits before asking again, after one, two and three tries in a row that brought nothing. */
const PATIENCE_MS = [500, 2000, 8000];
const PIECE_BYTES = 2 ** 20;
const { O_CREAT, O_NOFOLLOW = 0, O_RDWR } = fs.constants;

export function streamParcel(
  uri: string,
  expected: ExpectedParcel,
  settings: Settings,
  resumeDirectory: string | undefined,
): ReadableStream<Uint8Array> {
  const url = checkUri(uri, settings);
  const cancelled = new AbortController();
  const signal = AbortSignal.any([cancelled.signal, ...(settings.signal ? [settings.signal] : [])]);
  const unhurried = { ...settings, signal, deadlineMs: Number.POSITIVE_INFINITY };
  const from = (position: number) => resuming(url, position, expected.bytes, unhurried);
  // The URI is part of the name, so that no other sender's capsule can add to the same file.
  const name = createHash("sha256").update(`${expected.digest} ${url.href}`).digest("hex");
  const kept = resumeDirectory === undefined ? undefined : join(resumeDirectory, `${name}.part`);
  const pieces = kept === undefined ? from(0) : keptIn(kept, from);

  const source: UnderlyingDefaultSource<Uint8Array> = {
    async pull(controller) {
      const { done, value } = await pieces.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    async cancel(reason) {
      cancelled.abort();
      const isWorthless = reason instanceof AmpouleError && reason.code.startsWith("PARCEL_");
      if (kept !== undefined && isWorthless) fs.rmSync(kept, { force: true });
      await pieces.return(undefined);
    },
  };
  return new ReadableStream(source, { highWaterMark: 0 });
}

/** The file from `start` on. A server that cannot be reached at all is not waited for. */
async function* resuming(
  url: URL,
  start: number,
  size: number,
  settings: Settings,
): AsyncGenerator<Uint8Array> {
  let position = start;
  for (let connections = 1, fruitless = 0; position < size; connections++) {
    const before = position;
    try {
      for await (const piece of transfer(url, position, size, settings)) {
        position += piece.length;
        settings.onProgress?.({ host: url.host, receivedBytes: position, totalBytes: size });
        yield piece;
      }
      return;
    } catch (error) {
      fruitless = position > before ? 0 : fruitless + 1;
      const isHopeless =
        position === start || fruitless > PATIENCE_MS.length || connections === MAX_CONNECTIONS;
      if (!isInterruption(error) || isHopeless) throw error;
      await sleep(PATIENCE_MS[fruitless - 1] ?? 0, settings.signal);
    }
  }
}

/** One request. From a server that knows no ranges, what was already received is read and dropped. */
async function* transfer(
  url: URL,
  wanted: number,
  size: number,
  settings: Settings,
): AsyncGenerator<Uint8Array> {
  const watchdog = new Watchdog(settings);
  const headers = wanted > 0 ? { range: `bytes=${wanted}-` } : undefined;
  const { response, close } = await get(url, { ...headers }, settings, watchdog);
  try {
    if (wanted > 0 && response.statusCode === 416) return;
    const isPartial = wanted > 0 && response.statusCode === 206;
    if (!isPartial) checkStatus(url, response.statusCode);
    const { start, total } = isPartial
      ? rangeOf(response)
      : { start: 0, total: Number(response.headers["content-length"]) };
    if (!(start <= wanted)) {
      throw new AmpouleError("FETCH_FAILED", "the server sent another range than was asked for");
    }
    let position = start;
    for await (const piece of bodyOf(
      response,
      start,
      Number.isNaN(total) ? size : total,
      watchdog,
    )) {
      const unwanted = Math.max(wanted - position, 0);
      position += piece.length;
      if (unwanted < piece.length) yield piece.subarray(unwanted);
    }
  } finally {
    close();
  }
}

/**
 * What an earlier call kept, and then the rest, which is kept too until the download is whole. Each
 * piece is written at its own position, so two processes can share the file.
 */
async function* keptIn(
  path: string,
  from: (position: number) => AsyncIterable<Uint8Array>,
): AsyncGenerator<Uint8Array> {
  const file = onDisk(`resume from ${path}`, () => {
    fs.mkdirSync(dirname(path), { recursive: true });
    return fs.openSync(path, O_RDWR | O_CREAT | O_NOFOLLOW, 0o600);
  });
  let position = 0;
  try {
    for (;;) {
      const piece = new Uint8Array(PIECE_BYTES);
      const length = onDisk(`read ${path}`, () => fs.readSync(file, piece, { position }));
      if (length === 0) break;
      position += length;
      yield piece.subarray(0, length);
    }
    for await (const piece of from(position)) {
      onDisk(`write ${path}`, () => writeAll(file, piece, position));
      position += piece.length;
      yield piece;
    }
  } finally {
    fs.closeSync(file);
    if (position === 0) fs.rmSync(path, { force: true });
  }
  fs.rmSync(path, { force: true });
}
