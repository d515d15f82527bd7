import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pack } from "../../sdk/index.ts";
import { ampoule, commandPath } from "../../testing/cli.ts";
import { handMade, noise } from "../../testing/receiver/capsules.ts";
import { scratch } from "../../testing/scratch.ts";
import { readFiles, writeFiles } from "../../testing/tree.ts";

function workspace(files = {}) {
  const cwd = writeFiles(scratch(), { "handoff.json": '{"step":2}', ...files });
  return { cwd, run: (line, options) => ampoule(line.split(" "), { cwd, ...options }) };
}

const plain = await pack({ name: "a.txt", data: "a" });

test("a signed, compressed and encrypted directory goes from sender to receiver", async () => {
  const { cwd, run } = workspace({ "work/a.txt": "a", "work/.env": "KEY=1", "work/x.log": "" });
  await run("keys generate --private-key me.key --public-key me.pub");
  await run("keys generate --type x25519 --private-key inbox.key --public-key inbox.pub");
  expect(fs.statSync(join(cwd, "me.key")).mode & 0o777).toBe(0o600);
  const packed = await run(
    "pack work --exclude *.log --compression zstd --sign-ed25519-key me.key --recipient inbox.pub --out capsule.txt",
  );
  expect(packed).toMatchObject({ code: 0, stderr: expect.stringContaining("includes .env") });
  const unpacked = await run(
    "unpack capsule.txt --out got --ed25519-public-key me.pub --identity inbox.key",
    { env: { AMPOULE_ENGINE: "wasm" } },
  );
  expect(unpacked.stdout).toBe(
    `verification: ok\nfiles written: 2\n${cwd}/got/.env\n${cwd}/got/a.txt\n`,
  );
  expect(readFiles(join(cwd, "got"))).toEqual({ ".env": "KEY=1", "a.txt": "a" });
  expect((await run("keys generate --private-key me.key --public-key new.pub")).code).toBe(2);
  expect(fs.existsSync(join(cwd, "new.pub"))).toBe(false);
});

test("bytes pass through standard input and output untouched", async () => {
  const { run } = workspace();
  const env = { SECRET: "s", KEY: Buffer.from(noise(32)).toString("base64") };
  const input = Buffer.from(noise(200_000));
  const { stdout } = await run(
    "pack - --out - --sign-key-env SECRET --encrypt aes-256-gcm --encryption-key-env KEY",
    { input, env },
  );
  const { bytes } = await run("unpack - --out - --key-env SECRET --encryption-key-env KEY", {
    input: stdout,
    env,
  });
  expect(bytes.equals(input)).toBe(true);
});

test("parts are numbered files, or an array, that fit the service", async () => {
  const { cwd, run } = workspace({ "data.bin": noise(4000) });
  const parts = JSON.parse((await run("pack data.bin --for discord --json")).stdout);
  expect(Math.max(...parts.map((part) => part.length))).toBeLessThanOrEqual(2000);
  const written = JSON.parse(
    (await run("pack data.bin --max-chars 2000 --out out/part.txt --json")).stdout,
  );
  expect(written.parts).toEqual(
    parts.map((_, index) => `out/part.${index + 1}-of-${parts.length}.txt`),
  );
  const input = Object.values(readFiles(join(cwd, "out")))
    .reverse()
    .join("");
  expect((await run("ingest - --out got --single --strict", { input })).code).toBe(0);
  expect(fs.readFileSync(join(cwd, "got/data.bin")).equals(noise(4000))).toBe(true);
});

test.each([
  ["pack handoff.json --out c.txt --encryption-key-env KEY", "requires --encrypt"],
  ["pack handoff.json --out c.txt --encrypt aes-256-gcm", "requires --encryption-key-env"],
  ["pack handoff.json --out c.txt --sign-key-env hunter2", "environment variable: (not shown)"],
  [`verify handoff.json --key-env ${"AB12".repeat(8)}`, "environment variable: (not shown)"],
  [`pack handoff.json --out c.txt --sign-ed25519-key ${"k".repeat(43)}=`, "in place of the path"],
  ["keys generate --force --public-key handoff.json --private-key .", "cannot write ."],
  ["pack handoff.json --out ./handoff.json", "which is an input"],
  ["join handoff.json --out handoff.json", "which is an input"],
  [
    "trust create-snapshot --signature-registry r --sign-ed25519-key handoff.json --issuer i --sequence 1 --out handoff.json",
    "which is an input",
  ],
  ["pack handoff.json --out c.txt --comp zstd", "unknown option"],
  ["verify absent.txt", "cannot read absent.txt: no such file or directory"],
  ["ingest handoff.json --text-file handoff.json --out o", "either"],
  ["verify handoff.json --policy handoff.json", "unknown policy fields: step (in handoff.json)"],
])("`%s` exits 2, says why and writes nothing", async (line, message) => {
  const { cwd, run } = workspace();
  const { code, stdout, stderr } = await run(line);
  expect([code, stdout]).toEqual([2, ""]);
  expect(stderr).toContain(message);
  expect(readFiles(cwd)).toEqual({ "handoff.json": '{"step":2}' });
});

test("a write that fails halfway leaves nothing behind, and damages nothing", async () => {
  const files = [
    { name: "a.txt", data: "small" },
    { name: "b.bin", data: noise(100_000) },
  ];
  const { cwd } = workspace({
    "capsule.txt": await pack(files),
    "big.bin": noise(100_000),
    "old.txt": "old",
  });
  const before = readFiles(cwd);
  for (const line of ["unpack capsule.txt --out got", "pack big.bin --out old.txt"]) {
    const limited = [
      "-c",
      'trap "" XFSZ; ulimit -f 20; exec "$@"',
      "sh",
      process.execPath,
      commandPath,
    ];
    const { status, stderr } = spawnSync("sh", [...limited, ...line.split(" ")], {
      cwd,
      encoding: "utf8",
    });
    expect([status, stderr]).toEqual([2, expect.stringContaining("file too large")]);
  }
  expect([readFiles(cwd), fs.readdirSync(cwd).length]).toEqual([before, 4]);
});

test("a closed pipe leaves the verdict alone, and any other failure to print is an error", async () => {
  const { cwd } = workspace({ "capsule.txt": await pack({ data: noise(2 ** 20) }) });
  const unpackInto = (sink) => {
    const script = `{ "$@" unpack capsule.txt --out -; echo $? >&2; } ${sink}`;
    return spawnSync("sh", ["-c", script, "sh", process.execPath, commandPath], {
      cwd,
      encoding: "utf8",
    }).stderr;
  };
  expect(unpackInto("| true")).toBe("0\n");
  expect(unpackInto("1< capsule.txt")).toMatch(/^cannot write standard output.*\n2\n$/);
});

test("ingest exits 0 but warns where a script could be misled", async () => {
  const { run } = workspace({ "cut.txt": plain.slice(0, 200) });
  expect(await run("ingest cut.txt --out o")).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/cut off.*\n.*blocked/),
  });
  expect(await run("ingest cut.txt --out o --fail-on-invalid")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("malformed_blocks=1"),
  });
  expect(await run("ingest handoff.json --out o --strict")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("no capsule found"),
  });
  expect((await run("ingest handoff.json --out o --require-capsule")).code).toBe(2);
});

test("verify warns of the capsules that it did not read", async () => {
  const { code, stderr } = await workspace().run("verify -", { input: plain + plain });
  expect([code, stderr]).toEqual([0, expect.stringContaining("ampoule ingest")]);
});

test("an aborted audit event shows the policy in force", async () => {
  const { run } = workspace({ "policy.json": '{"allow_unsigned":false}' });
  const { code, stdout } = await run("verify - --policy policy.json --audit-json", {
    input: plain,
  });
  expect(code).toBe(2);
  expect(JSON.parse(stdout)).toMatchObject({
    disposition: "block",
    policy: { allow_unsigned: false },
    result: { error_code: "SIGNATURE_REQUIRED" },
  });
});

test("a sender's text cannot drive the terminal", async () => {
  const { run } = workspace();
  const shown = await run("inspect -", {
    input: handMade("x", { created_by: "\x1b[2J\u202eevil" }),
  });
  expect(shown.stdout).toContain(String.raw`created_by: \x1b[2J\u202eevil`);
  const refused = await run("verify -", { input: handMade("x", { codec: "\x1b]0;x\x07" }) });
  expect(refused.stderr).toBe(`${String.raw`unknown codec is not allowed: \x1b]0;x\x07`}\n`);
});

test("the starting policy leaves a given key mandatory", async () => {
  const { run } = workspace();
  await run("policy init --out policy.json");
  const options = { input: plain, env: { SECRET: "s" } };
  expect((await run("verify - --policy policy.json", options)).code).toBe(0);
  expect((await run("verify - --policy policy.json --key-env SECRET", options)).code).toBe(2);
  expect((await run("policy init --ci --out policy.json")).stderr).toContain("already exists");
});

test("under --json, a refusal is JSON with its code", async () => {
  const { run } = workspace({ "cut.txt": plain.slice(0, -40) });
  for (const [line, code] of [
    ["verify cut.txt --json", "CAPSULE_TRUNCATED"],
    ["agent check absent.agent --json", "FILE_SYSTEM"],
  ]) {
    const result = await run(line);
    expect(result).toMatchObject({ code: 2, stdout: "" });
    expect(JSON.parse(result.stderr)).toMatchObject({ error: { code } });
  }
});
