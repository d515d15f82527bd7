import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, readlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test, vi } from "vitest";
import { ampoule, commandPath } from "../../../testing/cli.ts";
import { scratch } from "../../../testing/scratch.ts";
import { memberOf, passphrase, passphraseCost } from "../../../testing/vault/world.ts";
import { createVaultIn, modelRuntime } from "../../node/vault/index.ts";
import { addIdentity } from "../vault/identities.ts";

const soon = (check) => vi.waitFor(check, { timeout: 60_000, interval: 20 });
const REPLY = JSON.stringify({
  choices: [{ finish_reason: "stop", message: { content: "Soup." } }],
});

function start(args, options) {
  const child = spawn(process.execPath, [commandPath, ...args], options);
  onTestFinished(() => child.kill("SIGKILL"));
  const log = [];
  createInterface(child.stderr).on("line", (line) => log.push(JSON.parse(line)));
  const closed = once(child, "close");
  const logged = (name) =>
    soon(() => log.find(({ event }) => event === name) ?? expect.unreachable());
  return { child, log, logged, exit: async () => (await closed)[0] };
}

/** A vault with one job queued, for a model that answers only when the test says so. */
async function setUp() {
  const model = createServer();
  await once(model.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => model.close().closeAllConnections());
  const url = `http://127.0.0.1:${model.address().port}/v1`;

  const home = scratch();
  vi.stubEnv("AMPOULE_HOME", home);
  const identities = { keeper: await addIdentity("keeper"), worker: await addIdentity("worker") };
  vi.unstubAllEnvs();
  const cards = { keeper: identities.keeper.card, worker: identities.worker.card };
  const { vault } = await createVaultIn(join(home, "vault"), {
    passphrase,
    passphraseCost,
    ...cards,
  });
  onTestFinished(vault.close);
  const keeper = await memberOf(vault, identities.keeper);
  const runtime = await modelRuntime({ model: "tiny", url });
  await keeper.admit([keeper.home], [await memberOf(vault, identities.worker)], { runtime });
  const job = await keeper.draft();
  await keeper.step("activate", job);

  const secrets = { AMPOULE_PASSPHRASE: passphrase, AMPOULE_MODEL_API_KEY: "sk-1" };
  const options = { cwd: home, env: { AMPOULE_HOME: home, AMPOULE_MODEL_URL: url, ...secrets } };
  return { home, options, asked: once(model, "request"), job: () => keeper.job(job) };
}

test("after SIGTERM a worker finishes its job and exits 0", async () => {
  const { options, asked, job } = await setUp();
  const { child, log, logged, exit } = start(["worker", "--health-port=0", "--grace=60"], options);
  const [request, response] = await asked;
  expect(request.headers.authorization).toBe("Bearer sk-1");
  expect((await fetch(`${(await logged("started")).health}/health`)).status).toBe(200);
  child.kill("SIGTERM");
  response.end(REPLY);
  expect(await exit()).toBe(0);
  expect(log.map(({ event }) => event).join(" ")).toBe("started connected opened attempt stopped");
  expect((await job()).result.output).toBe("Soup.");
});

test("a job that outlasts the grace is stopped, and counts as no failure", async () => {
  const { options, asked, job } = await setUp();
  const { child, exit } = start(["worker", "--grace=0"], options);
  const [, response] = await asked;
  child.kill("SIGTERM");
  await once(response, "close");
  expect(await exit()).toBe(0);
  expect(await job()).toMatchObject({ state: "running", failures: 0 });
});

test.runIf(existsSync(`/proc/self/task/${process.pid}/children`))(
  "the harness's process knows neither the passphrase nor the path, and its death is one failure",
  async () => {
    const { home, options, asked, job } = await setUp();
    const { child, logged } = start(["worker"], options);
    await asked;
    const pid = Number(readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, "utf8"));
    const given = ["environ", "cmdline"].map((name) =>
      readFileSync(`/proc/${pid}/${name}`, "utf8"),
    );
    const known = [...given, readlinkSync(`/proc/${pid}/cwd`)].join();
    expect(known).toContain("--harness");
    expect(known).not.toContain(passphrase);
    expect(known).not.toContain(home);
    process.kill(pid, "SIGKILL");
    expect(await logged("attempt")).toMatchObject({ outcome: "failed", code: "HARNESS_FAILED" });
    expect((await job()).reason).toMatch(/ended with SIGKILL/);
  },
);

test("one attempt says what happened, and exits 2 if it failed", async () => {
  const { options, asked } = await setUp();
  const unbound = { ...options, env: { ...options.env, AMPOULE_MODEL_URL: "" } };
  expect((await ampoule(["worker", "--once"], unbound)).stderr).toMatch(/needs AMPOULE_MODEL_URL/);
  asked.then(([, response]) => response.writeHead(400).end());
  const { code, stdout } = await ampoule(["worker", "--once", "--json"], options);
  expect(code).toBe(2);
  expect(JSON.parse(stdout).attempt).toMatchObject({ outcome: "failed", code: "MODEL_REFUSED" });
});

test("a coordinator listens on loopback, logs in JSON, and exits 0 after SIGTERM", async () => {
  const env = { AMPOULE_HOME: scratch() };
  const { child, log, exit } = start(["coordinator", "serve", "--port=0", "--json"], { env });
  const { url } = JSON.parse((await once(createInterface(child.stdout), "line"))[0]);
  const { hostname, port } = new URL(url);
  expect(hostname).toBe("127.0.0.1");
  await fetch(`${url}/v1/vaults/${crypto.randomUUID()}/status`, { method: "POST" });
  const serve = async (...flags) =>
    (await ampoule(["coordinator", "serve", ...flags], { env })).stderr;
  expect(await serve("--port", port)).toMatch(/port is in use/);
  expect(await serve("--port=0", "--quota", "leters=5")).toMatch(/no quota named leters/);
  child.kill("SIGTERM");
  expect(await exit()).toBe(0);
  const refused = { event: "request", call: "status", status: 404, code: "VAULT_NOT_REGISTERED" };
  expect(log).toMatchObject([{ event: "warning" }, refused, { event: "stopped" }]);
});
