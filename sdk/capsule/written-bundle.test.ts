import fc from "fast-check";
import { expect, test } from "vitest";
import { handMade, noise, sha256 } from "../../testing/receiver/capsules.ts";
import { decodedLength } from "../engine/base64.ts";
import { loadEngine } from "../engine/index.ts";
import { pack, verify } from "../index.ts";
import { parseEnvelope } from "./envelope.ts";
import { readAsWritten } from "./written-bundle.ts";

const engine = await loadEngine();
const BUNDLE_TYPE = "application/vnd.agent.bundle+json";

async function packed(entries) {
  const { headers, manifest, payloadText } = parseEnvelope(
    Buffer.from(await pack(entries)),
    engine,
  );
  const text = Buffer.from(payloadText).toString();
  return { headers, claims: manifest.files, text, json: atob(text) };
}

/** Whatever it accepts must be what the component reads, with the payload's own hash. */
async function isAccepted(base64, claims) {
  const text = Buffer.from(base64);
  const size = decodedLength(text);
  if (size === undefined) return false;
  const hash = engine.streamSha256(size);
  const bundle = readAsWritten({ text, size, claims }, hash, engine);
  const digest = Buffer.from(await hash.end()()).toString("hex");
  if (!bundle) return false;
  const payload = engine.decodeBase64(text);
  const hashed = ({ files, tree }) => [files.map((f) => [f.path, f.sha256, sha256(f.data)]), tree];
  expect(hashed(bundle)).toEqual(hashed(engine.readBundle(payload)));
  expect(digest).toBe(sha256(payload));
  return true;
}

function entriesOf(size) {
  const file = fc.record({ size, stem: fc.constantFrom("a", "é", '"', "🙂/b") });
  return fc
    .tuple(fc.array(file, { maxLength: 4 }), fc.boolean())
    .map(([files, hasTree]) => [
      ...files.map(({ size, stem }, n) => ({ name: `${stem}${n}`, data: noise(size, n + 1) })),
      ...(hasTree ? [{ type: "directory", name: "empty" }] : []),
    ]);
}

const edit = fc.record({
  at: fc.nat(),
  cut: fc.nat(2),
  put: fc.constantFrom("", "A", "B", "=", "==", "====", " ", '"', "\\", ",", "}", "]", "0", "\xff"),
});

function edited(text, { at, cut, put }) {
  const place = at % (text.length + 1);
  return text.slice(0, place) + put + text.slice(place + cut);
}

test("reads whatever is packed, wherever its files end", async () => {
  const nearPiece = fc.tuple(fc.nat(2), fc.nat(6)).map(([pieces, more]) => pieces * 27_642 + more);
  await fc.assert(
    fc.asyncProperty(entriesOf(nearPiece), async (entries) => {
      const { text, claims } = await packed(entries);
      expect(await isAccepted(text, claims)).toBe(true);
    }),
  );
});

test("accepts an edited bundle only as the component reads it", async () => {
  let accepted = 0;
  const edits = fc.array(edit, { minLength: 40, maxLength: 40 });
  await fc.assert(
    fc.asyncProperty(entriesOf(fc.nat(40)), edits, async (entries, edits) => {
      const { text, json, claims } = await packed(entries);
      for (const change of edits) {
        accepted += await isAccepted(edited(text, change), claims);
        accepted += await isAccepted(btoa(edited(json, change)), claims);
      }
    }),
  );
  expect(accepted).toBeGreaterThan(0);
});

const long = await packed([
  { name: "a", data: noise(300_000, 1) },
  { name: "b", data: noise(300_001, 2), executable: true },
]);
const unchanged = (text) => text;
const replacing = (old, fresh) => (text) => text.replace(old, fresh);
const wrongHash = replacing(long.claims[1].sha256, sha256("other"));
const unsafePath = replacing('"path":"a"', '"path":"../a"');
const halfPair = replacing('"path":"a"', '"path":"\\ud800"');
const twinPath = replacing('"path":"b"', '"path":"A"');

test.each([
  ["nothing", undefined, unchanged, unchanged],
  ["a space at its end", undefined, (json) => `${json} `, unchanged],
  ["an escaped slash", undefined, replacing("/", "\\/"), unchanged],
  ["a second list", "BUNDLE_INVALID", replacing(/}$/, ',"files":[]}'), unchanged],
  ["a second format", "BUNDLE_INVALID", replacing(/}$/, ',"format":"x"}'), unchanged],
  ["a wrong hash in both", "BUNDLE_INVALID", wrongHash, wrongHash],
  ["an unsafe path in both", "PATH_UNSAFE", unsafePath, unsafePath],
  ["half a pair in both", "PATH_UNSAFE", halfPair, halfPair],
  ["twin paths in both", "PATH_COLLISION", twinPath, twinPath],
  ["a wrong hash claimed", "MANIFEST_MISMATCH", unchanged, wrongHash],
  ["a huge size claimed", "MANIFEST_MISMATCH", unchanged, replacing("300000", "9".repeat(12))],
])("both engines judge alike a long bundle with %s", async (_, code, inBundle, inManifest) => {
  const text = handMade(inBundle(long.json), {
    content_type: BUNDLE_TYPE,
    capsule_manifest: inManifest(long.headers.capsule_manifest),
  });
  const outcome = (engine) =>
    verify(text, { engine, repair: false }).then(
      ({ files, tree }) => ({ files: files.map(({ name, data }) => [name, sha256(data)]), tree }),
      ({ code, message, hint }) => ({ code, message, hint }),
    );
  const quick = await outcome("auto");
  expect(quick).toEqual(await outcome("wasm"));
  expect(quick.code).toBe(code);
});
