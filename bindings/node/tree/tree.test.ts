import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { pack, verify } from "../../../sdk/index.ts";
import { CHUNK } from "../../../testing/parcel/parcels.ts";
import { codeOf, noise, refusal, signer } from "../../../testing/receiver/capsules.ts";
import { scratch } from "../../../testing/scratch.ts";
import { describeTree, readFiles, writeFiles, writeWorkingTree } from "../../../testing/tree.ts";
import { listContents, packPath, packToFile, unpackToDirectory } from "../index.ts";

describe.each(["capsule", "parcel"])("in a %s", (route) => {
  /** Packs a tree, and returns the ways to receive it. */
  async function send(root, options = {}) {
    const parcel = route === "parcel" ? join(scratch(), "tree.parcel") : undefined;
    const text = await packPath(root, { ...options, parcel });
    return {
      unpack: (out, more) => unpackToDirectory(text, out, { ...more, parcel }),
      list: async (more) => (await listContents(text, { ...more, parcel })).entries,
    };
  }

  test("a working tree arrives as it was, and may arrive again", async () => {
    const root = writeFiles(writeWorkingTree(scratch()), { big: noise(2 ** 20 + 1) });
    const { unpack } = await send(root);
    for (const out of [scratch(), join(scratch(), "new")]) {
      const { paths } = await unpack(out);
      expect(describeTree(out)).toEqual(describeTree(root));
      expect((await unpack(out)).paths).toEqual(paths);
    }
  });

  test("no mode bit travels but the executable one", async () => {
    const [root, out] = [writeFiles(scratch(), { a: "", b: "" }), scratch()];
    fs.chmodSync(join(root, "a"), 0o6500);
    fs.chmodSync(join(root, "b"), 0o411);
    await (await send(root)).unpack(out);
    const modes = ["a", "b"].map((name) => fs.statSync(join(out, name)).mode & 0o7777);
    expect(modes).toEqual([0o777, 0o666].map((mode) => mode & ~process.umask()));
  });

  test.each([
    ["a lost executable bit", (out) => fs.chmodSync(join(out, "bin/run"), 0o644)],
    ["a lost folder", (out) => fs.rmdirSync(join(out, "logs/old"))],
    ["another link", (out) => fs.renameSync(join(out, "dangling"), join(out, "current"))],
    ["other bytes", (out) => fs.writeFileSync(join(out, "src/b.txt"), "c")],
    [
      "a link in place of a folder",
      (out) => {
        const elsewhere = join(scratch(), "bin");
        fs.renameSync(join(out, "bin"), elsewhere);
        fs.symlinkSync(elsewhere, join(out, "bin"));
      },
    ],
  ])("a tree with %s is not taken for it", async (_, change) => {
    const [{ unpack }, out] = [await send(writeWorkingTree(scratch())), scratch()];
    await unpack(out);
    change(out);
    expect(await codeOf(unpack(out))).toBe("TARGET_OCCUPIED");
  });

  test("some paths can be listed or taken out, as people type them", async () => {
    const [{ unpack, list }, out] = [await send(writeWorkingTree(scratch())), scratch()];
    expect(await list({ only: ["logs", "./bin/", "current"] })).toEqual([
      { type: "directory", name: "logs/old" },
      { type: "file", name: "bin/run", size: 10, executable: true },
      { type: "link", name: "current", target: "src/é" },
    ]);
    await expect(unpack(out, { only: ["bin", "sr"] })).rejects.toThrow("no such path in it: sr");
    expect(fs.readdirSync(out)).toEqual([]);
    await unpack(out, { only: ["src\\e\u0301"] });
    expect(readFiles(out)).toEqual({ "src/é/a.txt": "a" });
  });

  test("an executable git hook is pointed out", async () => {
    const [root, out] = [writeFiles(scratch(), { ".git/hooks/pre-commit": "" }), scratch()];
    fs.chmodSync(join(root, ".git/hooks/pre-commit"), 0o755);
    const { gitHooks } = await (await send(root)).unpack(out);
    expect(gitHooks).toEqual([join(out, ".git/hooks/pre-commit")]);
  });

  test("every obstacle is listed at once", async () => {
    const { signing } = await signer("me");
    const names = { ok: "", "a:b": "", Twin: "", twin: "", "me.key": signing.signingKey };
    const root = writeFiles(scratch(), names);
    fs.writeFileSync(Buffer.from(`${root}/caf\xe9`, "latin1"), "");
    fs.symlinkSync("/etc/hosts", join(root, "absolute"));
    fs.symlinkSync("..", join(root, "up"));
    execFileSync("mkfifo", [join(root, "pipe")]);
    const { details, message } = await refusal(send(root, signing));
    expect(message).toMatch(/^7 things .*pipe.*me\.key/);
    const said = details.obstacles.map(({ path, message, hint }) => [path, `${message} ${hint}`]);
    expect(Object.fromEntries(said)).toEqual({
      "a:b": expect.stringContaining("colon"),
      twin: expect.stringContaining("Twin"),
      "me.key": expect.stringContaining("private key"),
      "caf\ufffd": expect.stringContaining("not UTF-8"),
      absolute: expect.stringContaining("absolute"),
      up: expect.stringContaining("out of the tree"),
      pipe: expect.stringContaining("special file"),
    });
  });

  test("a file is checked as closely when it is not the first of its folder", async () => {
    const deep = Array(5).fill("d".repeat(200)).join("/");
    const names = ["in/a", "in/b.", "in/nul", "in/\u212a", "in/k", "b:d/a", "b:d/b", `${deep}/a`];
    const long = `${deep}/${"b".repeat(20)}`;
    const root = writeFiles(scratch(), Object.fromEntries([...names, long].map((n) => [n, ""])));
    const { details } = await refusal(send(root));
    expect(Object.fromEntries(details.obstacles.map(({ path, code }) => [path, code]))).toEqual({
      "in/b.": "PATH_UNSAFE",
      "in/nul": "PATH_UNSAFE",
      "in/\u212a": "PATH_COLLISION",
      "b:d/a": "PATH_UNSAFE",
      "b:d/b": "PATH_UNSAFE",
      [long]: "PATH_UNSAFE",
    });
  });

  test("names that Windows refuses are packed, with a warning", async () => {
    const warnings = [];
    const root = writeFiles(scratch(), { "why?": "", "fine\ufffd": "" });
    const { list } = await send(root, { onWarning: (warning) => warnings.push(warning) });
    expect(warnings).toEqual([expect.stringContaining("Windows cannot unpack why?")]);
    expect(await list()).toHaveLength(2);
  });
});

test("a folder that is empty only of what was left out does not change a capsule", async () => {
  const root = writeFiles(scratch(), { a: "a", "logs/b.log": "", "lib/__pycache__/c": "" });
  const createdAt = new Date(0);
  expect(await packPath(root, { exclude: ["*.log"], createdAt })).toBe(
    await pack([{ name: "a", data: "a" }], { createdAt }),
  );
});

test("a tree cannot pass for the marker of a half unpacked one", async () => {
  const text = await pack([{ name: "a/Ampoule-Incomplete/b", data: "" }]);
  expect(await codeOf(unpackToDirectory(text, scratch()))).toBe("PATH_UNSAFE");
  const half = writeFiles(scratch(), { a: "", "AMPOULE-INCOMPLETE/b": "" });
  await expect(packPath(half)).rejects.toThrow("half unpacked");
});

describe("a file that is read into a parcel", () => {
  const parcelIn = () => join(scratch(), "p.parcel");

  // One header of 512 bytes comes first. The next file's long name needs three blocks of header.
  test.each([-1024, -513, -512, -511, 0, CHUNK - 512])(
    "arrives when it has %i bytes more than a chunk",
    async (more) => {
      const files = { a: noise(CHUNK + more), ["b".repeat(120)]: noise(700), c: "" };
      const [root, out, parcel] = [writeFiles(scratch(), files), scratch(), parcelIn()];
      await unpackToDirectory(await packPath(root, { parcel }), out, { parcel });
      expect(describeTree(out)).toEqual(describeTree(root));
    },
  );

  test.each([
    ["grows", 3 * CHUNK - 512, 3 * CHUNK],
    ["grows", 3 * CHUNK, 3 * CHUNK + 1],
    ["shrinks", 3 * CHUNK, 3 * CHUNK - 1],
  ])("is refused if it %s from %i bytes meanwhile", async (_, before, after) => {
    const [root, parcel] = [writeFiles(scratch(), { log: new Uint8Array(before) }), parcelIn()];
    const onProgress = () => fs.truncateSync(join(root, "log"), after);
    const { message } = await refusal(packPath(root, { parcel, onProgress }));
    expect(message).toBe("cannot read log: it changed while it was read");
    expect(fs.existsSync(parcel)).toBe(false);
  });

  test("needs a safe name even when it is packed alone", async () => {
    const file = join(writeFiles(scratch(), { "aux.txt": "" }), "aux.txt");
    expect(await codeOf(packPath(file, { parcel: parcelIn() }))).toBe("PATH_UNSAFE");
  });
});

describe("a parcel's file", () => {
  test("is left out of its own tree, and is not replaced by a pack that fails", async () => {
    const root = writeFiles(scratch(), { a: "a" });
    const [out, parcel] = [join(root, "c.txt"), join(root, "p.parcel")];
    for (const _ of [1, 2])
      expect((await packToFile(root, out, { parcel })).parcel.entries).toBe(1);
    const before = describeTree(root);
    const signal = AbortSignal.abort();
    expect(await codeOf(packToFile(root, out, { parcel, signal }))).toBe("ABORTED");
    expect(await codeOf(packToFile(root, out, { parcel: out }))).toBe("INVALID_ARGUMENT");
    expect(describeTree(root)).toEqual(before);
  });

  const FOREIGN_STAGE = ".ampoule-99999999-0123456789abcdef";

  test("that a killed pack left half written is cleared, and not packed", async () => {
    const root = writeFiles(scratch(), { a: "a", [FOREIGN_STAGE]: "half" });
    fs.utimesSync(join(root, FOREIGN_STAGE), 0, Date.now() / 1000 - 3600);
    const text = await packPath(root, { parcel: join(root, "p.parcel") });
    expect((await verify(text)).parcel.entries).toBe(1);
    expect(fs.readdirSync(root)).toEqual(["a", "p.parcel"]);
  });

  test("that a process in another container is still writing is left alone", async () => {
    const root = writeFiles(scratch(), { a: "a", [FOREIGN_STAGE]: "half" });
    await packPath(root, { parcel: join(root, "p.parcel") });
    expect(fs.readdirSync(root)).toEqual([FOREIGN_STAGE, "a", "p.parcel"]);
  });

  test("never takes the place of a key", async () => {
    const root = writeFiles(scratch(), { "me.key": (await signer("me")).privateKey });
    const parcel = join(root, "me.key");
    expect(await codeOf(packPath(scratch(), { parcel }))).toBe("TARGET_OCCUPIED");
  });

  test("is not touched until the capsule has passed, and leaves nothing if it is cut off", async () => {
    const [parent, parcel] = [scratch(), join(scratch(), "p.parcel")];
    const text = await packPath(writeFiles(scratch(), { a: "a", b: noise(5 * 2 ** 20) }), {
      parcel,
    });
    const unpack = (options) => codeOf(unpackToDirectory(text, join(parent, "out"), options));
    expect(await unpack({})).toBe("PARCEL_MISSING");
    expect(await unpack({ parcel: "absent", maxParcelBytes: 9 })).toBe("PAYLOAD_TOO_LARGE");
    expect(await unpack({ parcel: "absent" })).toBe("FILE_SYSTEM");
    fs.truncateSync(parcel, fs.statSync(parcel).size - 1);
    expect(await unpack({ parcel })).toBe("PARCEL_DAMAGED");
    expect(fs.readdirSync(parent)).toEqual([]);
  });
});

describe("ignore files", () => {
  const FILES =
    `a.log keep.log A.LOG build/x src/build/y src/build/z.log src/c.log src/top top #hash
    docs/a/b/draft.md docs/draft.md private vendor/lib/v.log we[i]rd/build/w ...x`.split(/\s+/);
  const git = (cwd, ...args) =>
    execFileSync("git", ["-c", "core.excludesFile=", ...args], { cwd, encoding: "utf8" });
  const packed = async (root) => {
    const { entries } = await listContents(await packPath(root, { gitignore: true }));
    return entries.filter(({ type }) => type === "file").map(({ name }) => name);
  };

  test.each([
    ["LF", (text) => text],
    ["CRLF and a byte-order mark", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
  ])("leave out what git does, when saved with %s", async (_, save) => {
    const root = writeFiles(scratch(), Object.fromEntries(FILES.map((name) => [name, ""])));
    git(root, "init", "-q");
    writeFiles(root, {
      ".gitignore": save(
        "*.log  \n\n# a comment\n!keep.log\nbuild/\n/top\n\\#hash\ndocs/**/draft.md\nHEAD\nvendor\n",
      ),
      "src/.gitignore": save("!build/\n!c.log\n"),
      "we[i]rd/.gitignore": save("!build\n"),
      ".git/info/exclude": save("private\nkeep.log\n"),
    });
    for (const folder of [root, join(root, "src")]) {
      const kept = git(folder, "ls-files", "-z", "--others", "--exclude-standard").split("\0");
      const ours = (await packed(folder)).filter((name) => !name.startsWith(".git/"));
      expect(ours.sort()).toEqual(kept.filter(Boolean).sort());
    }
    expect(await packed(root)).toContain(".git/HEAD");
    expect(await packed(join(root, "build"))).toEqual(["x"]);
  });
});
