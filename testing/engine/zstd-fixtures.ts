import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type SampleKind, sample } from "./zstd-samples.ts";

const folder = join(import.meta.dirname, "../../sdk/engine/fixtures/zstd");

/** Frames that libzstd made, each with the content that it was given. */
export const LIBZSTD_FRAMES = readdirSync(folder)
  .filter((name) => name.endsWith(".zst"))
  .sort()
  .map((name) => {
    const [kind, size] = name.split(/[-.]/);
    const frame = new Uint8Array(readFileSync(join(folder, name)));
    return { name, frame, content: sample(kind as SampleKind, Number(size)) };
  });
