import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { ampoule, commandPath } from "../../testing/cli.ts";
import { signer } from "../../testing/receiver/capsules.ts";
import { scratch } from "../../testing/scratch.ts";
import { readFiles, writeFiles } from "../../testing/tree.ts";

const me = await signer("me");
const example = (name) => readFileSync(new URL(`../../examples/handoff/${name}`, import.meta.url));

/** The server's own key, registry and home lie inside its root, which is the hardest case. */
async function connect() {
  const root = writeFiles(scratch(), {
    "work/billing.agent": example("billing.agent"),
    "work/order.json": example("order.json"),
    "keys/me.key": me.privateKey,
    "registry.json": JSON.stringify({ keys: [me.entry] }),
  });
  const env = { AMPOULE_HOME: join(root, "state/home") };
  const flags =
    "--root . --sign-ed25519-key keys/me.key --signature-key-id me --signature-registry registry.json";
  const client = new Client({ name: "test", version: "1" });
  const args = [commandPath, "mcp", ...flags.split(" ")];
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, cwd: root, env }),
  );
  onTestFinished(() => client.close());
  const call = async (name, input) =>
    JSON.parse((await client.callTool({ name, arguments: input })).content[0].text);
  return { root, env, client, call };
}

test("an agent is packed, verified, ingested and checked, and runs once a person trusts it", async () => {
  const { root, env, client, call } = await connect();
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual([
    "pack",
    "ingest",
    "verify",
    "check_agent",
    "run_capability",
  ]);

  const { reference } = await call("pack", {
    path: "work",
    out: "out/c.txt",
    compress: true,
    uri: "https://files.example/c",
  });
  expect((await call("verify", { path: "out/c.txt" })).signature_status).toBe("trusted");
  expect((await call("ingest", { reference, out: "inbox" })).skipped_references_count).toBe(1);
  const { disposition, quarantined_agent_files } = await call("ingest", {
    path: "out/c.txt",
    out: "inbox",
  });
  expect(disposition).toBe("allow");

  const [path] = quarantined_agent_files;
  const [{ name, digest }] = (await call("check_agent", { path })).capabilities;
  const run = () =>
    call("run_capability", { path, name, payload: JSON.parse(example("order.json")) });
  expect((await run()).error.code).toBe("QUARANTINED");
  await ampoule(["agent", "trust", path, "--digest", digest], { env });
  const { output, receipt } = await run();
  expect(receipt.outcome).toBe("succeeded");
  expect(
    (await call("run_capability", { path, name, payload_path: "work/order.json" })).output,
  ).toEqual(output);

  writeFiles(root, {
    "registry.json": JSON.stringify({ keys: [{ ...me.entry, status: "revoked" }] }),
  });
  expect((await call("verify", { path: "out/c.txt" })).error.code).toBe("SIGNER_REVOKED");
});

test("no tool leaves the root, reaches the server's own files or overwrites anything", async () => {
  const { root, client, call } = await connect();
  const outside = writeFiles(scratch(), { "private.txt": "private" });
  symlinkSync(outside, join(root, "link"));
  symlinkSync(join(outside, "new.txt"), join(root, "dangling"));
  await call("pack", { path: "work", out: "c.txt" });
  for (const [tool, input, code = "OUTSIDE_ROOT"] of [
    ["pack", { path: join(outside, "private.txt"), out: "x" }],
    ["pack", { path: "link/private.txt", out: "x" }],
    ["pack", { path: "keys/me.key", out: "x" }],
    ["pack", { path: "keys", out: "x" }],
    ["pack", { path: "work", out: "../x" }],
    ["pack", { path: "work", out: "link/x" }],
    ["pack", { path: "work", out: "state/home/trust/x" }],
    ["pack", { path: "work", out: "x", recipients: ["link/private.txt"] }],
    ["pack", { path: "work", out: "dangling" }, "FILE_SYSTEM"],
    ["pack", { path: "work", out: "work/order.json" }, "TARGET_OCCUPIED"],
    ["ingest", { path: "c.txt", out: "link" }],
    ["ingest", { path: "c.txt", out: "state" }],
    ["ingest", { out: "x" }, "INVALID_ARGUMENT"],
    ["verify", { path: "link/private.txt" }],
    ["check_agent", { path: "work/../../x" }],
    ["run_capability", { path: "work/billing.agent", name: "a", payload_path: "registry.json" }],
  ]) {
    expect((await call(tool, input)).error?.code, JSON.stringify(input)).toBe(code);
  }
  expect([readFiles(outside), existsSync(join(root, "x"))]).toEqual([
    { "private.txt": "private" },
    false,
  ]);
  const loosened = await client.callTool({
    name: "verify",
    arguments: { path: "c.txt", policy: {} },
  });
  expect(loosened.isError).toBe(true);
});
