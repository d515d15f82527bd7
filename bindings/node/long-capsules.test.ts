import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { commandPath } from "../../testing/cli.ts";
import { scratch } from "../../testing/scratch.ts";
import { readFiles, writeFiles } from "../../testing/tree.ts";
import { packPath, packToFile } from "./index.ts";

const createdAt = new Date(0);
const LONG = 2 ** 19;
const RUN = 3 * 2 ** 16;
const contentOf = (size, seed = 0) => Buffer.alloc(size, `\xff${seed} of something\0`, "latin1");
const longFile = () => join(writeFiles(scratch(), { "long.bin": contentOf(LONG) }), "long.bin");

async function expectSameBothWays(source, options) {
  const out = join(scratch(), "capsule.txt");
  const report = await packToFile(source, out, { createdAt, ...options });
  const text = await packPath(source, { createdAt, ...options });
  expect(fs.readFileSync(out).equals(Buffer.from(text))).toBe(true);
  expect(text).toContain(`payload_sha256: ${report.payload_sha256}\n`);
}

describe("a long capsule that is written to a file", () => {
  test.each([LONG - 1, LONG, LONG + 1, 3 * RUN - 1, 3 * RUN, 3 * RUN + 1])(
    "is the same as in memory, for a file of %i bytes",
    (size) => expectSameBothWays(join(writeFiles(scratch(), { é: contentOf(size) }), "é")),
  );

  test("is the same as in memory, for any directory", () => {
    const size = fc.oneof(fc.nat(5), fc.nat(2 * RUN));
    return fc.assert(
      fc.asyncProperty(fc.array(size, { maxLength: 8 }), fc.nat(3), (sizes, spare) => {
        const files = [LONG + spare, ...sizes].map((size, at) => [`d/é${at}`, contentOf(size, at)]);
        const root = writeFiles(scratch(), Object.fromEntries(files));
        if (spare % 2) fs.mkdirSync(join(root, "empty"));
        return expectSameBothWays(root, { createdBy: "Zoë", engine: spare ? "auto" : "wasm" });
      }),
      { numRuns: 25 },
    );
  });

  test.skipIf(process.platform === "win32")("leaves the old one if there is no room", () => {
    const cwd = writeFiles(scratch(), { "capsule.txt": "old" });
    const command = [process.execPath, commandPath, "pack", longFile(), "--out", "capsule.txt"];
    const limited = ["-c", 'trap "" XFSZ; ulimit -f 600; exec "$@"', "sh", ...command];
    const { status, stderr } = spawnSync("sh", limited, { cwd, encoding: "utf8" });
    expect([status, stderr]).toEqual([2, expect.stringContaining("capsule.txt: file too large")]);
    expect(readFiles(cwd)).toEqual({ "capsule.txt": "old" });
  });

  test("never replaces a key", async () => {
    const key = join(writeFiles(scratch(), { key: `${"A".repeat(43)}=` }), "key");
    await expect(packToFile(longFile(), key)).rejects.toThrow("it holds a key");
  });

  test.skipIf(process.platform === "win32")("goes through a pipe in order", async () => {
    const [source, cwd] = [longFile(), scratch()];
    execFileSync("mkfifo", ["pipe"], { cwd });
    const reader = spawn("sh", ["-c", "cat pipe > copy"], { cwd });
    const ended = once(reader, "exit");
    await packToFile(source, join(cwd, "pipe"), { createdAt });
    await ended;
    expect(fs.readFileSync(join(cwd, "copy"), "utf8")).toBe(await packPath(source, { createdAt }));
  });
});
