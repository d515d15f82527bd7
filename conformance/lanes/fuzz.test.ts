// Seeded mutation fuzzing, on a core that traps on any stray access to memory.

import { isDeepStrictEqual } from "node:util";
import { describe, expect, it } from "vitest";
import { releasedPackage } from "#harness";
import { concat, utf8 } from "../../sdk/base/bytes.ts";
import { findBlocks } from "../../sdk/capsule/blocks.ts";
import { ed25519PublicKey, verifyEd25519 } from "../../sdk/crypto/ed25519.ts";
import { loadEngine } from "../../sdk/engine/index.ts";
import { generateIdentity, inspect, pack, scan, split, verify } from "../../sdk/index.ts";
import { opener, verdictOfOpen, verdictOfVerify } from "../../testing/engine/open.ts";
import { LIBZSTD_FRAMES } from "../../testing/engine/zstd-fixtures.ts";
import {
  compressedBlock,
  frame,
  rawBlock,
  rawLiterals,
  rleBlock,
  sequences,
  skippableFrame,
} from "../../testing/engine/zstd-frames.ts";
import { SAMPLE_KINDS, sample, seededRandom } from "../../testing/engine/zstd-samples.ts";
import { handMadeBundle } from "../../testing/receiver/capsules.ts";
import { describeVectors, readVector } from "../../testing/vectors.ts";
import { oddSignature } from "./fuzz/edwards.ts";
import { innerDamage } from "./fuzz/inner-damage.ts";
import { libzstd } from "./fuzz/libzstd.ts";
import { mutate, pick } from "./fuzz/mutate.ts";
import { checkedCore, fuzz, Instance, PATIENCE, refusalOf } from "./fuzz/run.ts";
import { withNarrowWindows } from "./fuzz/windows.ts";

const MiB = 1024 * 1024;
const { compress, decompress } = await loadEngine();

const isSame = (a, b) => a !== undefined && Buffer.compare(a, b) === 0;

function anySample(random, maxLog) {
  return sample(pick(random, SAMPLE_KINDS), random(2 << random(maxLog)), random(2 ** 32));
}

it("the checked core traps on a read one byte past an allocation's slack", () => {
  const feed = (length) => {
    const { exports } = new Instance(checkedCore);
    exports["ampoule:core/zstd#begin-decompression"](1000, 0);
    exports["ampoule:core/zstd#feed"](exports.cabi_realloc(0, 0, 1, 100), length);
  };
  expect(() => feed(100 + 64)).not.toThrow();
  expect(() => feed(100 + 65)).toThrow(WebAssembly.RuntimeError);
});

describe("zstd", () => {
  function seedFrames() {
    const random = seededRandom(1);
    const contents = Array.from({ length: 150 }, () => anySample(random, 13));
    const match = compressedBlock(rawLiterals("ab"), sequences({ offsetValue: 9, count: 20 }));
    return [
      ...LIBZSTD_FRAMES.map(({ frame }) => frame),
      ...LIBZSTD_FRAMES.map(({ frame }) => withoutChecksum(frame)),
      ...contents.map((content) => compress(content)),
      ...contents.map((content) => libzstd.compress(content, 1 + random(19))),
      ...contents.map((content) => withoutSize(libzstd.compress(content, 1 + random(19)))),
      frame([rawBlock("raw bytes"), rleBlock(7, 900), match], { windowLog: 10 }),
      skippableFrame("user data"),
    ];
  }

  // A checksum or a declared size would turn most differences from libzstd into refusals.
  function withoutChecksum(frame) {
    return frame[4] & 4 ? frame.slice(0, -4).with(4, frame[4] & ~4) : frame;
  }

  function withoutSize(singleSegment) {
    const blocks = singleSegment.subarray(5 + (1 << (singleSegment[4] >> 6)));
    return concat([singleSegment.subarray(0, 4), Uint8Array.of(0, 5 << 3), blocks]);
  }

  it("damaged frames are refused, or give what libzstd gives", PATIENCE, async () => {
    const seeds = seedFrames();
    const outcomes = await fuzz(60_000, (random) => {
      const frames = mutate(random, seeds);
      let ours: Uint8Array;
      try {
        ours = decompress(frames, MiB);
      } catch (error) {
        return refusalOf(error);
      }
      const theirs = libzstd.decompress(frames, MiB);
      if (isSame(theirs, ours)) return "both accept";
      if (theirs !== undefined) throw new Error("libzstd gives other bytes");
      if (isSame(libzstd.decompress(withNarrowWindows(frames), MiB), ours)) return "a wide window";
      throw new Error("only we accept it");
    });
    for (const outcome of ["both accept", "bad-literals", "bad-sequences", "bad-offset"]) {
      expect(outcomes[outcome], outcome).toBeGreaterThan(100);
    }
  });

  function crossCheck(content, level) {
    const ours = compress(content, level % 2 ? "size" : "speed");
    if (!isSame(libzstd.decompress(ours, content.length), content)) {
      throw new Error("libzstd does not read our frame");
    }
    for (const frame of [ours, libzstd.compress(content, level)]) {
      if (!isSame(decompress(frame, content.length), content))
        throw new Error("we misread a frame");
    }
  }

  it("libzstd reads whatever we write, and we read whatever it writes", PATIENCE, async () => {
    await fuzz(600, (random) => {
      const parts = Array.from({ length: 1 + random(1 + random(8)) }, () => anySample(random, 18));
      crossCheck(random(2) ? concat(parts) : mutate(random, parts), random(20) - 4);
      return "both agree";
    });
  });

  it("the same holds while the window slides", () => {
    const kinds = SAMPLE_KINDS.map((kind) => sample(kind, MiB / 2));
    crossCheck(concat([sample("echoes", 7 * MiB), ...kinds, ...kinds.toReversed()]), 3);
  });
});

describe("the envelope", () => {
  const engine = "wasm";
  const hmacKey = sample("noise", 32, 1);
  const encryptionKey = sample("noise", 32, 2);
  const signingKey = sample("noise", 32, 3);
  const file = { name: "notes é.txt", data: sample("prose", 400) };
  const bundle = [file, { name: "empty", data: new Uint8Array() }];

  /**
   * Every kind of capsule, as it was sent and as chat and mail deliver it. Nonces are the
   * one thing that the seed does not fix.
   */
  async function seedTexts(recipient) {
    const texts = [];
    for (const input of [file, bundle]) {
      for (const options of [
        {},
        { compression: "zstd" },
        { hmacKey, keyId: "shared" },
        { signingKey, compression: "zstd", encryptionKey },
        { recipients: [recipient] },
      ]) {
        const text = await pack(input, { ...options, createdAt: new Date(0), engine });
        const parts = await split(text, { maxChars: 700 });
        texts.push(text, text, text, parts.join("\n"), JSON.stringify({ text }));
        texts.push(text.replaceAll("\n", "\r\n"), text.replaceAll(/^/gm, "> "));
      }
    }
    return texts.map(utf8);
  }

  it("damaged capsules give the sender's bytes or an AmpouleError", PATIENCE, async () => {
    const { identity, recipient } = await generateIdentity();
    const seeds = await seedTexts(recipient);
    const bundlePayload = Buffer.from(
      (await pack(bundle, { engine })).split("\n").at(-3),
      "base64",
    );
    const keys = [{}, { hmacKey }, { encryptionKey }, { identities: [identity] }];
    const outcomes = await fuzz(4000, async (random) => {
      const text = mutate(random, seeds);
      const options = { ...pick(random, keys), engine };
      await inspect(text, options).catch(refusalOf);
      await scan([text], options).catch(refusalOf);
      return verify(text, options).then(({ files, signature, manifest }) => {
        // With neither, nothing vouches for the content type, so a bundle can become one file.
        const isBare = signature.status === "unsigned" && !manifest;
        const sent = [...bundle.map(({ data }) => data), ...(isBare ? [bundlePayload] : [])];
        const isSent = ({ data }) => sent.some((bytes) => isSame(data, bytes));
        if (!files.every(isSent)) throw new Error("verify gives other bytes");
        return "verified";
      }, refusalOf);
    });
    expect(outcomes.verified).toBeGreaterThan(100);
    expect(Object.keys(outcomes).length).toBeGreaterThan(8);
  });

  const { open } = opener(checkedCore, Instance);

  /** Gives the verdict's code, or "opened". */
  async function compareWithOpen(text, keys) {
    const opened = open(text, keys);
    const verdictOn = (text) => verdictOfVerify(verify(text, { ...keys, engine, repair: false }));
    const verified = await verdictOn(text);
    if (isDeepStrictEqual(verdictOfOpen(opened), verified)) return verified.code ?? "opened";
    // Only the SDK knows a marker that was altered, and stops at it. `open` then refuses for a reason
    // of its own, or goes on to a capsule with exact markers that the SDK would accept by itself.
    await expect(verify(text, { ...keys, repair: false })).rejects.toThrow("marker");
    if (opened.ok) {
      const { start, end } = findBlocks(text, await loadEngine()).find(({ lost }) => !lost);
      expect(verdictOfOpen(opened)).toEqual(await verdictOn(text.subarray(start, end)));
    }
    return "an altered marker";
  }

  it("open gives the verdict of verify on a damaged text", PATIENCE, async () => {
    const { recipient } = await generateIdentity();
    const isAsSent = (text) => Buffer.from(text).toString().startsWith("-----BEGIN");
    const seeds = (await seedTexts(recipient)).filter(isAsSent);
    const publicKey = await ed25519PublicKey(signingKey);
    const keys = [{}, { encryptionKey }, { hmacKey }, { publicKey, encryptionKey }];
    const outcomes = await fuzz(4000, (random) =>
      compareWithOpen(mutate(random, seeds), pick(random, keys)),
    );
    expect(outcomes.opened).toBeGreaterThan(100);
    expect(Object.keys(outcomes).length).toBeGreaterThan(14);
  });

  it(
    "and on a damaged manifest, bundle or path, as does the latest release",
    PATIENCE,
    async () => {
      const released = await import((await releasedPackage()).entry("index"));
      const outcomeOf = (verifying) =>
        verifying.then(
          ({ files, manifest }) => JSON.stringify([files, manifest]),
          ({ code }) => code,
        );
      const outcomes = await fuzz(4000, async (random) => {
        const text = innerDamage(random);
        const ours = await outcomeOf(verify(text, { repair: false }));
        expect(ours).toBe(await outcomeOf(released.verify(text, { repair: false })));
        return compareWithOpen(text, {});
      });
      for (const outcome of [
        "opened",
        "BUNDLE_INVALID",
        "MANIFEST_INVALID",
        "MANIFEST_MISMATCH",
        "PATH_UNSAFE",
        "PATH_COLLISION",
      ]) {
        expect(outcomes[outcome], outcome).toBeGreaterThan(30);
      }
    },
  );

  it("open folds every character as this runtime does", () => {
    const { open } = opener();
    const fold = (text) => text.normalize("NFD").toLowerCase().toUpperCase().normalize("NFD");
    const characters = Array.from({ length: 0x30000 }, (_, index) =>
      String.fromCodePoint(0x80 + index),
    ).filter((character) => /\P{Other}/u.test(character));
    const named = (characters) => handMadeBundle(characters.map((character) => `x${character}x`));
    for (const character of characters.filter((character) => fold(character) !== character)) {
      if (/[\uac00-\ud7a3]/.test(character) && character.charCodeAt(0) % 29 > 0) continue;
      expect(open(named([character, fold(character)])).error?.code, character).toBe(
        "path-collision",
      );
    }
    const distinct = [...new Set(characters.map(fold))];
    for (const half of [distinct.slice(0, 90_000), distinct.slice(-90_000)]) {
      expect(open(named(half)).error).toBeUndefined();
    }
  });
});

describe("Ed25519 in the component", () => {
  const { exports } = new Instance(checkedCore);

  function verifies(publicKey, message, signature) {
    const joined = concat([publicKey, signature, message]);
    const address = exports.cabi_realloc(0, 0, 1, joined.length);
    new Uint8Array(exports.memory.buffer).set(joined, address);
    const result = exports["ed25519#verify"](address, joined.length);
    exports["cabi_post_ed25519#verify"](result);
    return result === 1;
  }

  it("gives the SDK's verdict on odd points and unreduced numbers", PATIENCE, async () => {
    const outcomes = await fuzz(300, async (random) => {
      const message = sample("noise", random(300), random(100));
      const { publicKey, signature } = oddSignature(random, message);
      if (random(8) === 0) pick(random, [publicKey, signature])[random(32)] ^= 1 << random(8);
      const expected = await verifyEd25519(publicKey, message, signature);
      expect(verifies(publicKey, message, signature)).toBe(expected);
      return expected ? "valid" : "invalid";
    });
    expect(Math.min(outcomes.valid, outcomes.invalid)).toBeGreaterThan(30);
  });

  describeVectors("on public data", () => {
    it("verifies the authors' signatures, and none over another message", () => {
      const lines = Buffer.from(readVector("nist/ed25519-sign.input"))
        .toString()
        .trim()
        .split("\n");
      expect(lines).toHaveLength(129);
      for (const line of lines) {
        const [, publicKey, message, signed] = line
          .split(":")
          .map((hex) => Buffer.from(hex, "hex"));
        expect(verifies(publicKey, message, signed.subarray(0, 64))).toBe(true);
        expect(verifies(publicKey, Uint8Array.of(...message, 0), signed.subarray(0, 64))).toBe(
          false,
        );
      }
    });
  });
});
