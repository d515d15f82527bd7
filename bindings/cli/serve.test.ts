import { spawn } from "node:child_process";
import { once } from "node:events";
import { get } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { pack } from "../../sdk/index.ts";
import { ampoule, commandPath } from "../../testing/cli.ts";
import { signer } from "../../testing/receiver/capsules.ts";
import { scratch } from "../../testing/scratch.ts";
import { writeFiles } from "../../testing/tree.ts";

test("the local server answers as the command does, sees a revocation, and stops cleanly", async () => {
  const sender = await signer("sender");
  const body = await pack({ data: "hello" }, sender.signing);
  const cwd = writeFiles(scratch(), { "registry.json": JSON.stringify({ keys: [sender.entry] }) });
  const flags = ["--signature-registry", "registry.json", "--json"];
  const server = spawn(process.execPath, [commandPath, "serve", "--port", "0", ...flags], { cwd });
  onTestFinished(() => server.kill());
  const { url } = JSON.parse((await once(server.stdout, "data"))[0]);
  const post = (route) => fetch(`${url}/${route}`, { method: "POST", body });

  for (const job of ["verify", "scan"]) {
    expect(await (await post(job)).text()).toBe(
      (await ampoule([job, "-", ...flags], { cwd, input: body })).stdout,
    );
  }
  writeFiles(cwd, {
    "registry.json": JSON.stringify({ keys: [{ ...sender.entry, status: "revoked" }] }),
  });
  expect((await post("verify")).status).toBe(422);
  const [rebound] = await once(
    get(`${url}/checks.json`, { headers: { host: "pages.example" } }),
    "response",
  );
  expect(rebound.resume().statusCode).toBe(400);
  server.kill("SIGTERM");
  expect(await once(server, "exit")).toEqual([0, null]);
});
