// The engine does each job under jco while its calls to the component are recorded. wasmtime, given
// the published component and nothing to import, must then answer the same calls in the same way.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pythonTool, root, run } from "#harness";
import { concat, utf8 } from "../../sdk/base/bytes.ts";
import { findBlocks } from "../../sdk/capsule/blocks.ts";
import { headerLines, parseBlock } from "../../sdk/capsule/envelope.ts";
import { WINDOW_SIZE } from "../../sdk/engine/bridge.ts";
import { createEngines } from "../../sdk/engine/index.ts";
import { MARKERS } from "../../sdk/engine/search.ts";
import { pack } from "../../sdk/index.ts";
import { isolatedEngine, noise } from "../../testing/engine/component.ts";

const COMPONENT = join(root, "dist/component/core.wasm");
const REPLAY = join(import.meta.dirname, "wasmtime/replay_core.py");
const SAMPLES = [0, 1, 64, 200, 3000, WINDOW_SIZE + 5].map((length) => noise(length));
const PROSE = new Uint8Array(readFileSync(join(root, "LICENSE")));

const kebab = (name) => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
const mapValues = (object, map) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value, key)]));

function toJson(value) {
  if (value instanceof Uint8Array) return { hex: Buffer.from(value).toString("hex") };
  if (ArrayBuffer.isView(value)) return [...value];
  if (Array.isArray(value)) return value.map(toJson);
  if (typeof value !== "object") return value ?? null;
  return Object.fromEntries(
    Object.entries(value).map(([key, field]) => [kebab(key), toJson(field)]),
  );
}

function recordingEngine() {
  const { core } = isolatedEngine();
  const calls = [];
  const results = [];
  const recorded =
    (name, call) =>
    (...args) => {
      calls.push([name, args.slice(0, call.length).map(toJson)]);
      try {
        const result = call(...args);
        results.push(toJson(result));
        return result;
      } catch (error) {
        results.push(toJson(error.payload));
        throw error;
      }
    };
  const recordedAll = (interfaces) =>
    mapValues(interfaces, (functions, name) =>
      mapValues(functions, (call, member) => recorded(kebab(`${name}#${member}`), call)),
    );
  const bridge = {
    run: (task) =>
      core.run((interfaces, view) =>
        task(recordedAll(interfaces), (name) => recorded(name, () => view(name))()),
      ),
    stream: (name, capacity, task) =>
      core.stream(name, capacity, (window) =>
        task({ call: recorded(name, (input) => window.call(input)) }),
      ),
    // Its results are read by hand and cannot be recorded, so the engine is sent to the glue.
    callOnce: () => undefined,
  };
  return { engine: createEngines(bridge).wasm, bridge, calls, results };
}

const JOBS = {
  async "SHA-256 and HMAC"(engine) {
    for (const data of SAMPLES) {
      await engine.sha256(data, data);
      await engine.hmacSha256(data.subarray(0, 100), data);
    }
  },

  async "AES-256-GCM"(engine) {
    for (const data of SAMPLES) {
      const inputs = [noise(32, data.length), noise(12), data.subarray(0, 1500)];
      const { ciphertext, tag } = await engine.seal(...inputs, data);
      await engine.open(...inputs, ciphertext, tag);
      await engine.open(...inputs, ciphertext, noise(16));
    }
  },

  base64(engine) {
    for (const data of SAMPLES) {
      engine.decodeBase64(engine.encodeBase64(data));
      engine.decodeBase64(data);
    }
  },

  zstd(engine) {
    for (const data of [...SAMPLES, PROSE, new Uint8Array(200_000)]) {
      engine.decompress(engine.compress(data), data.length);
      engine.decompress(engine.compress(data, "speed"), data.length);
    }
    const frame = engine.compress(PROSE);
    expect(() => engine.decompress(frame, 100)).toThrow("inflates");
    expect(() => engine.decompress(frame.subarray(0, -1), 1e6)).toThrow("not valid zstd");
  },

  "search and survey"(engine, bridge) {
    const head = "name: é\u200b\n\nbare\n";
    const payload = engine.encodeBase64(noise(3000));
    const text = concat([
      PROSE,
      utf8(`${MARKERS.begin}\n${head}${MARKERS.payload}\n`),
      payload,
      utf8(`\n${MARKERS.end}`),
    ]);
    expect(engine.findMarkers(text, 10)).toHaveLength(3);
    engine.find(text, utf8("License"));
    engine.survey(text, [PROSE.length], 10);
    bridge.run(({ search }) => [search.findMarkers(text), search.splitHeaders(utf8(head), 10)]);
  },

  async "the steps of reading a capsule"(engine) {
    const files = [
      { name: "é.txt", data: PROSE },
      { name: "empty", data: "" },
    ];
    const text = utf8(await pack(files));
    const [block] = findBlocks(concat([text, utf8(MARKERS.begin)]), engine);
    const { headers, payloadText } = parseBlock(text, block, engine);
    engine.signedHead(headerLines(headers));
    engine.associatedData(headerLines(headers));
    const bundle = engine.readBundle(engine.decodePayload(payloadText));
    const held = bundle.files.map(({ path, data, sha256 }) => ({
      path,
      size: data.length,
      sha256,
    }));
    engine.matchBundle(headers.capsule_manifest, held);
    expect(() => engine.matchFile(headers.capsule_manifest, held[0])).toThrow("exactly one");
    expect(() => engine.checkManifest("{")).toThrow("invalid capsule manifest JSON");
  },
};

test.each(Object.entries(JOBS))("wasmtime agrees with jco on %s", async (_, job) => {
  const { engine, bridge, calls, results } = recordingEngine();
  await job(engine, bridge);
  const output = await run(await pythonTool("python"), [REPLAY, COMPONENT], {
    input: JSON.stringify(calls),
  });
  expect(calls.length).toBeGreaterThan(3);
  expect(JSON.parse(output)).toEqual(results);
});
