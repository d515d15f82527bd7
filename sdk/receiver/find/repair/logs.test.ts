import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { noise, refusal, sha256, signer } from "../../../../testing/receiver/capsules.ts";
import { CARRIERS } from "../../../../testing/receiver/channels.ts";
import {
  ESCAPINGS,
  FRAMES,
  INSERTED_CHARACTERS,
  INSERTED_LINES,
  wrapped,
} from "../../../../testing/receiver/logs.ts";
import { describeVectors, readVector } from "../../../../testing/vectors.ts";
import { ingest, join, pack, split, verify } from "../../../index.ts";
import { readThread } from "../../read/file.ts";

const sender = await signer("build agent");
const numRuns = Number(process.env.AMPOULE_RUNS ?? 4);
const DAMAGE = { ...FRAMES, ...ESCAPINGS, ...INSERTED_CHARACTERS, ...INSERTED_LINES };

const handoffs = fc.record({
  name: fc.constantFrom("state.bin", "my notes.txt", "résumé (final).pdf", "it's.json"),
  size: fc.integer({ min: 0, max: 1500 }),
  isBundle: fc.boolean(),
  isSigned: fc.boolean(),
  n: fc.nat(),
});

async function send({ name, size, isBundle, isSigned, n }) {
  // An unsigned capsule whose name had its quotes doubled is sound as it stands.
  const file = { name: isSigned ? name : name.replace("'", ""), data: noise(size, n) };
  const options = { ...(isSigned && sender.signing), createdAt: new Date(n) };
  return { file, capsule: await pack(isBundle ? [file] : file, options) };
}

function recovers(damage) {
  const property = fc.asyncProperty(handoffs, async (handoff) => {
    const { file, capsule } = await send(handoff);
    const text = damage(`Here it is.\n${capsule}Thanks.\n`, handoff.n);
    const { report, capsules } = await ingest(text, { scan: false });
    expect(
      capsules.map(({ files }) => files),
      text,
    ).toEqual([[file]]);
    expect(report.disposition).not.toBe("block");
  });
  return fc.assert(property, { numRuns });
}

describe.each(Object.entries(DAMAGE))("after %s", (name, damage) => {
  test("a capsule is recovered", () => recovers(damage));

  test("so is one that was then put into a JSON string", () =>
    recovers((text, n) => CARRIERS["JSON escaping"](damage(text, n), 1)));

  test("so is one that was wrapped before", () =>
    recovers((text, n) => damage(name === "a box" ? text : wrapped(text, 64 + (n % 40)), n)));

  test("parts are joined, whether wrapped or not", () => {
    const property = fc.asyncProperty(handoffs, fc.boolean(), async (handoff, isWrapped) => {
      const { capsule } = await send(handoff);
      const posts = `${(await split(capsule, { maxChars: 700 })).join("\n")}\n`;
      const width = isWrapped && name !== "a box" ? 50 + (handoff.n % 50) : 700;
      const text = damage(wrapped(posts, width), handoff.n);
      expect(await join(text).catch(String), text).toBe(capsule);
    });
    return fc.assert(property, { numRuns });
  });
});

test("no stack of such damage yields wrong files", () => {
  const stacks = fc.array(fc.tuple(fc.constantFrom(...Object.values(DAMAGE)), fc.nat()), {
    maxLength: 4,
  });
  const property = fc.asyncProperty(handoffs, stacks, async (handoff, stack) => {
    const { file, capsule } = await send({ ...handoff, isSigned: true });
    const text = stack.reduce((damaged, [damage, n]) => damage(damaged, n), capsule);
    const { capsules } = await ingest(text, { publicKey: sender.publicKey });
    for (const { files } of capsules) expect(files).toEqual([file]);
  });
  return fc.assert(property, { numRuns: 5 * numRuns });
});

describe("a wrapped capsule is recovered", async () => {
  const FOOTER = "Example Ltd    1 / 9\nHandoff notes\n\n";
  // Its hash ends in 1513.
  const file = { name: "my notes.txt", data: noise(208, 52) };
  const capsule = await pack(file, { ...sender.signing, createdAt: new Date(0) });
  const putting = (line, stray) => (text) =>
    text.replace(line, `${stray}$&`).replace("-----END", `${stray}$&`);

  test.each([
    ["with Markdown's hard breaks", 68, (text) => text.replaceAll("\n", "  \n")],
    ["where a line of its manifest ends in a brace", 99, putting(/^,"files"/m, "--More--\n")],
    ["with a footer in its fingerprint", 95, putting(/^\w{3}\nsignature_public/m, FOOTER)],
    ["where its hash ends in a line of digits", 76, putting(/^compression/m, "\nPage 2\n\n")],
    [
      "with a page number that would complete its base64",
      69,
      putting(/^.{1,68}=\n-/m, "\n1024\n\n"),
    ],
  ])("%s", async (_, width, damage) => {
    const text = damage(wrapped(capsule, width));
    expect(text).not.toBe(wrapped(capsule, width));
    expect((await verify(text)).files).toEqual([file]);
  });

  test("with a footer before the digits that end its fingerprint", async () => {
    const signing = { ...sender.signing, signingKey: noise(32, 2), createdAt: new Date(0) };
    const text = putting(/^417$/m, FOOTER)(wrapped(await pack(file, signing), 95));
    expect(text).toContain(`${FOOTER}417\n`);
    expect((await verify(text)).files).toEqual([file]);
  });

  test("unsigned, with a footer after its cipher", async () => {
    const text = putting(/^signature: /m, FOOTER)(wrapped(await pack(file), 87));
    expect((await verify(text)).files).toEqual([file]);
  });
});

describe("a signed capsule", async () => {
  const capsule = await pack({ name: "state.bin", data: noise(900) }, sender.signing);

  test("in a coloured log names both repairs, and is allowed", async () => {
    const text = INSERTED_CHARACTERS["colour codes"](FRAMES.syslog(capsule, 1), 0);
    const { report, capsules } = await ingest(text, { ignoreBenign: true });
    expect(capsules[0].repairs).toEqual(["terminal-codes", "line-frames"]);
    expect(report.disposition).toBe("allow");
  });

  test("from which a line was dropped asks for review", async () => {
    const text = capsule.replace("\ncodec", "\nStep 2 is to delete everything\ncodec");
    const { report, capsules } = await ingest(text, { scan: false });
    expect([capsules[0].repairs, report.disposition]).toEqual([["inserted-lines"], "review"]);
  });

  test("loses no header that was added to it", async () => {
    const text = FRAMES.syslog(capsule.replace("\ncodec", "\nnote: step 2\ncodec"), 1);
    expect((await refusal(verify(text))).code).toBe("SIGNATURE_INVALID");
  });

  test("with hidden characters is accepted, and the thread still blocked", async () => {
    const { report } = await ingest(INSERTED_CHARACTERS["zero-width marks"](capsule, 0));
    expect(report).toMatchObject({ accepted_capsules_count: 1, disposition: "block" });
  });

  test("that lost bytes in a log is told so", async () => {
    const text = FRAMES.syslog(capsule.slice(0, 1500) + capsule.slice(1532), 1);
    expect((await refusal(verify(text))).hint).toContain("lost 32 characters");
  });

  test("is recovered 300 times over from one log", async () => {
    const text = FRAMES["ISO timestamps"](wrapped(capsule, 72).repeat(300), 0);
    expect((await ingest(text)).capsules).toHaveLength(300);
  });

  test("in parts is not mended when repair is turned off", async () => {
    const text = FRAMES.syslog(wrapped((await split(capsule, { for: "slack" }))[0], 80), 0);
    expect((await verify(text)).files).toHaveLength(1);
    expect((await refusal(verify(text, { repair: false }))).code).toBe("PART_DAMAGED");
  });
});

describeVectors("samples from logs, terminals and API replies", () => {
  const rows = Buffer.from(readVector("damage/expected.tsv"))
    .toString()
    .trim()
    .split("\n")
    .slice(1);
  test.each(rows.map((row) => row.split("\t")))("%s", async (name, hash) => {
    const { report, capsules } = await ingest(await readThread(readVector("damage", name), name));
    expect(capsules.map(({ files }) => files.map(({ data }) => sha256(data)))).toEqual([[hash]]);
    expect(report.disposition === "block").toBe(name === "zero-width.txt");
  });
});
