import { compress, decompress, init } from "@bokuweb/zstd-wasm";
import { bytes, frame, rawBlock } from "../../../testing/engine/zstd-frames.ts";

await init();

/** The package makes room for the first frame alone, unless that declares no size. */
const UNSIZED_FRAME = frame([rawBlock("")]);

export const libzstd = {
  compress,
  /** `undefined` for whatever it refuses. */
  decompress(frames: Uint8Array, limit: number): Uint8Array | undefined {
    try {
      return decompress(bytes(UNSIZED_FRAME, frames), { defaultHeapSize: limit });
    } catch {
      return undefined;
    }
  },
};
