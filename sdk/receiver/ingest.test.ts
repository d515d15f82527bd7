import { describe, expect, test } from "vitest";
import {
  codeOf,
  handMade,
  handMadeBundle,
  noise,
  sha256,
  signer,
  textOf,
} from "../../testing/receiver/capsules.ts";
import { AmpouleError, createReference, frameworkReport, ingest, pack, split } from "../index.ts";

const one = await pack({ name: "one.txt", data: "1" });
const two = await pack([{ name: "dir/two.agent", data: "2" }]);
const contents = ({ capsules }) => capsules.map(({ files }) => textOf(files[0]));

test("capsules are numbered by message and position", async () => {
  const { report, capsules } = await ingest(["hello", "", { role: "user", content: one + two }]);
  expect(report).toMatchObject({
    accepted_capsules_count: 2,
    unpacked_files: [
      "inline/message-0001-capsule-0000/one.txt",
      "inline/message-0001-capsule-0001/dir/two.agent",
    ],
    quarantined_agent_files: ["inline/message-0001-capsule-0001/dir/two.agent"],
  });
  expect(report.inline_capsules[0].capsule_sha256).toBe(sha256(one.trimEnd()));
  expect(capsules[1]).toMatchObject({
    messageIndex: 1,
    folder: "inline/message-0001-capsule-0001",
  });
});

test("a file with CRLF line ends gives the same report as one without", async () => {
  const saved = Buffer.from(`hello\n${two}`.replaceAll("\n", "\r\n"));
  expect(await ingest(saved)).toEqual(await ingest(`hello\n${two}`));
});

test("a cut-off capsule does not swallow the next, and none spans two messages", async () => {
  const resent = await ingest(one.slice(0, -40) + two);
  expect(contents(resent)).toEqual(["2"]);
  expect(resent.report).toMatchObject({
    disposition: "block",
    rejected_reasons_by_type: { MALFORMED_CAPSULE_BLOCK: 1 },
  });
  const halves = await ingest([one.slice(0, 300), one.slice(300)]);
  expect(halves.report).toMatchObject({
    disposition: "block",
    malformed_blocks: 2,
    accepted_capsules_count: 0,
  });
});

test("a string is text, even when it names a file", async () => {
  expect((await ingest("package.json")).report).toMatchObject({
    disposition: "allow",
    inline_capsules: [],
  });
});

test("messages that have yet to arrive are refused, not taken for an empty thread", async () => {
  for (const pending of [
    Promise.resolve(one),
    new Response(one),
    new Response(one).body,
    new Blob([one]),
  ]) {
    expect(await codeOf(ingest(pending))).toBe("INVALID_ARGUMENT");
  }
});

test("a message of no known shape is reported", async () => {
  expect((await ingest([one, { surprise: 7 }])).report.skipped_messages).toHaveLength(1);
});

test.each([
  ["parse", "CAPSULE_PARSE_ERROR", "CAPSULE_MALFORMED", handMade("x", { capsule_version: "9" })],
  ["policy", "POLICY_BLOCK", "CONTENT_REFUSED", handMade("x", { content_type: "text/plain" })],
  ["verify", "SIGNATURE_REQUIRED", "HMAC_KEY_MISSING", handMade("x", { signature: "hmac-sha256" })],
  [
    "verify",
    "ENCRYPTION_KEY_MISSING",
    "ENCRYPTION_KEY_MISSING",
    handMade("x", { encryption: "aes-256-gcm" }),
  ],
  [
    "verify",
    "PAYLOAD_HASH_MISMATCH",
    "PAYLOAD_HASH_MISMATCH",
    handMade("x", { payload_sha256: sha256("y") }),
  ],
  ["unpack", "UNPACK_FAILED", "PATH_UNSAFE", handMadeBundle(["../x"])],
  [
    "unpack",
    "UNPACK_FAILED",
    "BUNDLE_INVALID",
    handMadeBundle(["x"], (file) => ({ ...file, size: 2 })),
  ],
  ["unknown", "UNKNOWN_ERROR", "PATH_COLLISION", handMadeBundle(["x", "x/y"])],
  ["unknown", "UNKNOWN_ERROR", "DECOMPRESSION_FAILED", handMade("x", { compression: "zstd" })],
])("a refusal at %s is %s, and more finely %s", async (stage, reason_code, error_code, text) => {
  const result = await ingest(text + one);
  expect(result.report.inline_capsules[0]).toMatchObject({
    status: "invalid",
    stage,
    reason_code,
    error_code,
  });
  expect(result.report.disposition).toBe("block");
  expect(contents(result)).toEqual(["1"]);
});

test("parts are joined in any order, and checked like any capsule", async () => {
  const sender = await signer("sender");
  const text = await pack({ data: noise(2000) }, sender.signing);
  const parts = await split(text, { maxChars: 900 });
  const { report } = await ingest([...parts.toReversed(), parts[0]], {
    publicKey: sender.publicKey,
  });
  expect(report.inline_capsules).toMatchObject([
    {
      accepted: true,
      from_parts: true,
      signature_status: "trusted",
      capsule_sha256: sha256(text.trimEnd()),
    },
  ]);
  expect((await ingest(parts, { hmacKey: "secret" })).report.accepted_capsules_count).toBe(0);
  expect((await ingest(parts.slice(1))).report).toMatchObject({
    disposition: "block",
    malformed: [{ error_code: "PART_MISSING" }],
  });
});

describe("references", async () => {
  const reference = await createReference(one, { uri: "https://files.example/one" });
  const serving = (text) => async () => Buffer.from(text);
  const entryFor = async (descriptor, options) =>
    (await ingest(JSON.stringify(descriptor), options)).report.references[0];

  test("are skipped unless a fetch is handed over", async () => {
    expect(await entryFor(reference)).toMatchObject({
      status: "skipped",
      fetched: false,
      reason_code: null,
    });
    expect(await entryFor({ result: [reference] }, { fetch: serving(one) })).toMatchObject({
      status: "unpacked",
      verification: { verification: "ok" },
      files_written: ["reference-unpacked/message-0000-ref-0000/one.txt"],
    });
  });

  test.each([
    ["REFERENCE_DESCRIPTOR_INVALID", { payload_sha256: undefined }, {}],
    ["REFERENCE_CAPSULE_HASH_MISMATCH", {}, { fetch: serving(two) }],
    ["REFERENCE_PAYLOAD_HASH_MISMATCH", { payload_sha256: sha256("2") }, {}],
    ["SIGNATURE_REQUIRED", {}, { policy: { allow_unsigned: false } }],
    [
      "FETCH_BLOCKED_BY_POLICY",
      {},
      { fetch: () => Promise.reject(new AmpouleError("FETCH_BLOCKED", "no")) },
    ],
    ["REFERENCE_TRANSPORT_ERROR", {}, { fetch: () => Promise.reject(new Error("token hunter2")) }],
  ])("end in %s", async (reason_code, changes, options) => {
    const entry = await entryFor({ ...reference, ...changes }, { fetch: serving(one), ...options });
    expect(entry).toMatchObject({ accepted: false, reason_code });
    expect(JSON.stringify(entry)).not.toContain("hunter2");
  });

  test("past the limit are refused before any is fetched", async () => {
    let fetches = 0;
    const thread = Array(101).fill(JSON.stringify(reference));
    expect(await codeOf(ingest(thread, { fetch: async () => fetches++ }))).toBe("LIMIT_EXCEEDED");
    expect(fetches).toBe(0);
  });
});

describe("a gate", () => {
  test("can demand a capsule", async () => {
    expect((await ingest("nothing", { requireCapsule: true })).report.disposition).toBe("block");
    expect((await ingest(one, { requireCapsule: true })).report.unmet_requirement).toBeNull();
  });

  test("can demand exactly one", async () => {
    expect((await ingest(one, { single: true })).report.unpacked_files).toEqual(["one.txt"]);
    for (const text of ["nothing", one + two, one + two.slice(0, 100)]) {
      const { report, capsules } = await ingest(text, { single: true });
      expect([report.disposition, capsules]).toEqual(["block", []]);
    }
  });
});

describe("limits", () => {
  test("allow 10,000 capsules and no more", async () => {
    expect((await ingest(one.repeat(10_000))).report.accepted_capsules_count).toBe(10_000);
    expect(await codeOf(ingest(Array(3).fill(one), { maxCapsules: 2 }))).toBe("LIMIT_EXCEEDED");
  });

  test.each(["-----BEGIN AGENT CAPSULE-----", "—END AGENT CAPSULE—", "-----PAYLOAD-----"])(
    "refuse a flood of %s",
    async (marker) => {
      expect(await codeOf(ingest(marker.repeat(100_000)))).toBe("LIMIT_EXCEEDED");
    },
  );

  test("are not used up by a few damaged compressed capsules", async () => {
    const text = await pack({ data: noise(2000) }, { compression: "zstd" });
    const shortened = text.replace(/.{40}(.{40}\n-----END)/, "$1");
    const { report } = await ingest(shortened.repeat(3) + one, { maxTotalBytes: 2 ** 20 });
    expect(report).toMatchObject({ accepted_capsules_count: 1, rejected_capsules_count: 3 });
  });

  test("count what refused capsules inflate to", async () => {
    const bomb = await pack({ data: new Uint8Array(2 ** 20) }, { compression: "zstd" });
    const options = { maxTotalBytes: 2 ** 21, policy: { max_payload_bytes: 2 ** 19 } };
    expect((await ingest(bomb, options)).report.rejected_capsules_count).toBe(1);
    expect(await codeOf(ingest(bomb.repeat(5), options))).toBe("LIMIT_EXCEEDED");
  });
});

test("the framework report keeps its two conveniences out of its JSON", async () => {
  const report = frameworkReport((await ingest(one.slice(0, 99), { scan: false })).report);
  expect([report.blocked, report.review_required, report.scan_report]).toEqual([true, false, null]);
  expect(JSON.stringify(report)).not.toMatch(/"blocked"|fetched_references_count/);
});
