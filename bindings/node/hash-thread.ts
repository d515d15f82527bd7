/**
 * SHA-256 on a second thread, of bytes that the first may still be producing. They pass through a
 * ring of slots in shared memory. One counter says how many slots were ever written, another how
 * many were hashed, and a third at how many the first thread wants to be woken.
 */
import { Buffer } from "node:buffer";
import type { PendingDigest, Sha256Stream } from "../../sdk/engine/platform.ts";

const SLOTS = 128;
const SLOT_BYTES = 48 * 1024;
const DIGEST_BYTES = 32;
/** With more slots than these waiting, the caller is quicker by itself. */
const MAX_BACKLOG = 4;
/** In the middle of a hash the thread watches this long for the next slot, since waking it is dear. */
const PATIENCE_MS = 0.1;
const [STARTED, WRITTEN, HASHED, AWAITED] = [0, 1, 2, 3];

/**
 * An empty slot ends a hash, and gets its digest. Any other is wiped once it is hashed. The script
 * is text so that no bundler can leave it behind.
 */
const SCRIPT = `
const { createHash } = process.getBuiltinModule("node:crypto");
const { ring, lengths, counters } = process.getBuiltinModule("node:worker_threads").workerData;
const zeros = new Uint8Array(4096);
let hash = createHash("sha256");
Atomics.store(counters, ${STARTED}, 1);
for (let hashed = 0; ; ) {
  while (Atomics.load(counters, ${WRITTEN}) === hashed) Atomics.wait(counters, ${WRITTEN}, hashed);
  const slot = hashed & ${SLOTS - 1};
  const bytes = Buffer.from(ring, slot * ${SLOT_BYTES}, lengths[slot]);
  if (bytes.length > 0) {
    hash.update(bytes);
    bytes.fill(zeros);
  } else {
    new Uint8Array(ring, bytes.byteOffset).set(hash.digest());
    hash = createHash("sha256");
  }
  hashed = (hashed + 1) | 0;
  Atomics.store(counters, ${HASHED}, hashed);
  if (Atomics.load(counters, ${AWAITED}) === hashed) Atomics.notify(counters, ${HASHED});
  const until = bytes.length > 0 ? performance.now() + ${PATIENCE_MS} : 0;
  while (Atomics.load(counters, ${WRITTEN}) === hashed && performance.now() < until);
}`;

/**
 * It never keeps the process alive. The calling thread may block on it, but for no longer than it
 * would take to hash the ring itself.
 */
export class HashThread implements Sha256Stream {
  readonly #ring = Buffer.from(new SharedArrayBuffer(SLOTS * SLOT_BYTES));
  readonly #lengths = new Int32Array(new SharedArrayBuffer(4 * SLOTS));
  readonly #counters = new Int32Array(new SharedArrayBuffer(4 * 4));
  /** For each slot that gets a digest, what fetches it. That must happen before the slot's reuse. */
  readonly #unfetched = new Map<number, () => Uint8Array>();
  #written = 0;
  #isMidway = false;

  /** With one core, or where the process may not have threads, it is simply never free. */
  constructor() {
    if (process.getBuiltinModule("node:os").availableParallelism() === 1) return;
    const { Worker } = process.getBuiltinModule("node:worker_threads");
    const ring = this.#ring.buffer;
    const workerData = { ring, lengths: this.#lengths, counters: this.#counters };
    try {
      // The process's own flags and environment could preload modules.
      new Worker(SCRIPT, { eval: true, execArgv: [], env: {}, workerData })
        .on("error", () => Atomics.store(this.#counters, STARTED, 0))
        .unref();
    } catch {
      return;
    }
  }

  /** Undefined while the thread is starting or busy. It makes one hash at a time. */
  begin(): Sha256Stream | undefined {
    const backlog = (this.#written - Atomics.load(this.#counters, HASHED)) | 0;
    const hasStarted = Atomics.load(this.#counters, STARTED) === 1;
    if (!hasStarted || this.#isMidway || backlog > MAX_BACKLOG) return undefined;
    this.#isMidway = true;
    return this;
  }

  update(piece: Uint8Array): void {
    for (let offset = 0; offset < piece.length; offset += SLOT_BYTES) {
      this.#write(piece.subarray(offset, offset + SLOT_BYTES));
    }
  }

  end(): PendingDigest {
    this.#isMidway = false;
    const slot = this.#write(new Uint8Array());
    const written = this.#written;
    let digest: Uint8Array | undefined;
    const fetchDigest = (): Uint8Array => {
      if (digest) return digest;
      this.#waitUntilHashed(written);
      this.#unfetched.delete(slot);
      digest = new Uint8Array(this.#ring.subarray(slot * SLOT_BYTES).subarray(0, DIGEST_BYTES));
      return digest;
    };
    this.#unfetched.set(slot, fetchDigest);
    return async () => fetchDigest();
  }

  /** Returns the slot that it filled. */
  #write(bytes: Uint8Array): number {
    const slot = this.#written & (SLOTS - 1);
    const start = slot * SLOT_BYTES;
    this.#waitUntilHashed(this.#written + 1 - SLOTS);
    this.#unfetched.get(slot)?.();
    // Into shared memory, `set` and `copy` may go a byte at a time, which `fill` does not.
    if (bytes.length > 0) this.#ring.fill(bytes, start, start + bytes.length);
    this.#lengths[slot] = bytes.length;
    this.#written = (this.#written + 1) | 0;
    Atomics.store(this.#counters, WRITTEN, this.#written);
    Atomics.notify(this.#counters, WRITTEN);
    return slot;
  }

  /** The counters wrap around, so only their differences mean anything. */
  #waitUntilHashed(count: number): void {
    Atomics.store(this.#counters, AWAITED, count);
    for (;;) {
      const hashed = Atomics.load(this.#counters, HASHED);
      if (((hashed - count) | 0) >= 0) return;
      Atomics.wait(this.#counters, HASHED, hashed);
    }
  }
}
