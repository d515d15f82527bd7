import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createReference } from "../../sdk/receiver/reference.ts";
import { ampoule } from "../../testing/cli.ts";
import { sampleCapsule } from "../../testing/receiver/samples.ts";
import { scratch } from "../../testing/scratch.ts";
import { answer, body, file, redirect, sha256, startServer } from "../node/fetch/testing/server.ts";

async function setUp(...handlers) {
  const server = await startServer(...handlers);
  onTestFinished(server.close);
  const cwd = scratch();
  const fetch = (flags, options) =>
    ampoule(["fetch", "--out", "got.txt", ...flags.split(" ")], { cwd, ...options });
  return { ...server, cwd, fetch, out: join(cwd, "got.txt") };
}

test("a reference is made, and fetched through a redirect with a token", async () => {
  const capsule = sampleCapsule("data");
  const { uri, fetch, out, requests } = await setUp(redirect("/moved"), file(Buffer.from(capsule)));
  const reference = await ampoule(["reference", "-", "--uri", uri, "--json"], { input: capsule });
  const result = await fetch(
    "--reference - --allow-private-network --follow-redirects --token-host 127.0.0.1 --token-env T",
    { input: `\uFEFF${reference.stdout}`, env: { T: "secret" } },
  );
  expect(result).toMatchObject({ code: 0, stdout: "capsule fetched: got.txt\n", stderr: "" });
  expect(readFileSync(out, "utf8")).toBe(capsule);
  expect(requests[1].authorization).toBe("Bearer secret");
});

test("ingest resumes a dropped download, and unpacks it, from an allowed host only", async () => {
  const capsule = Buffer.from(sampleCapsule("data"));
  const drop = (request, response) =>
    response
      .writeHead(200, { "content-length": capsule.length })
      .write(capsule.subarray(0, 99), () => request.socket.end());
  const { uri, cwd, requests } = await setUp(drop, file(capsule));
  const input = JSON.stringify({ parts: [{ data: await createReference(capsule, { uri }) }] });
  const ingest = async (host) => {
    const flags = `- --out out --json --resumable --allow-private-network --allow-host ${host}`;
    const { stdout } = await ampoule(["ingest", ...flags.split(" ")], {
      cwd,
      input,
      env: { AMPOULE_HOME: cwd },
    });
    return JSON.parse(stdout).references;
  };
  expect(await ingest("files.example")).toMatchObject([{ reason_code: "FETCH_BLOCKED_BY_POLICY" }]);
  const [{ files_written }] = await ingest("127.0.0.1");
  expect(readFileSync(files_written[0], "utf8")).toBe("data");
  expect(requests.map(({ range }) => range)).toEqual([undefined, "bytes=99-"]);
});

test("a private address is refused, with the way round", async () => {
  const { uri, fetch, requests, cwd } = await setUp(file());
  const { code, stderr } = await fetch(`--uri ${uri}`);
  expect([code, requests, readdirSync(cwd)]).toEqual([2, [], []]);
  expect(stderr).toMatch(
    /^blocked private or local network host: 127.0.0.1 .*--allow-private.*\n$/,
  );
});

test("--resumable continues from the target file, which a failure leaves as it was", async () => {
  const { uri, fetch, out, requests, cwd } = await setUp(answer(500, {}, "error page"), file());
  const flags = `--uri ${uri} --sha256 ${sha256} --resumable --allow-private-network --json`;
  writeFileSync(out, body.subarray(0, 500));
  expect((await fetch(flags)).code).toBe(2);
  expect(readFileSync(out)).toEqual(body.subarray(0, 500));

  expect(JSON.parse((await fetch(flags)).stdout)).toMatchObject({ capsule_sha256: sha256 });
  expect(body.equals(readFileSync(out))).toBe(true);
  expect([requests[1].range, readdirSync(cwd)]).toEqual(["bytes=500-", ["got.txt"]]);
});

test.each([
  ["--json", "", /--uri or --reference/],
  ["--reference -", "[1]", /must be a JSON object/],
  ["--reference -", "{}", /missing valid field: capsule_uri/],
  ["--uri none --token-host a.example", "", /given together/],
  ["--uri none --sha256 abc", "", /64 hex digits/],
])("fetch %s is refused in one line", async (flags, input, message) => {
  const { code, stderr } = await ampoule(["fetch", "--out", "x", ...flags.split(" ")], {
    input,
    cwd: scratch(),
  });
  expect([code, stderr.split("\n").length]).toEqual([2, 2]);
  expect(stderr).toMatch(message);
});
