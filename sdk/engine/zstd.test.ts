import { createHash } from "node:crypto";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { platform } from "#platform";
import { LIBZSTD_FRAMES } from "../../testing/engine/zstd-fixtures.ts";
import {
  bomb,
  bytes,
  compressedBlock,
  frame,
  littleEndian,
  rawBlock,
  rawLiterals,
  rleBlock,
  sequences,
  skippableFrame,
  tinyBlocks,
} from "../../testing/engine/zstd-frames.ts";
import { SAMPLE_KINDS, sample } from "../../testing/engine/zstd-samples.ts";
import { describeVectors, readVector } from "../../testing/vectors.ts";
import { concat, fromUtf8 } from "../base/bytes.ts";
import { Bridge } from "./bridge.ts";
import { loadEngine } from "./index.ts";
import { zstdKernels } from "./zstd.ts";

const KiB = 1024;
const MiB = 1024 * KiB;

const module = await platform.loadCore();
const { compress, decompress } = await loadEngine();

const sha256 = (data) => createHash("sha256").update(data).digest("hex");
const expectSame = (actual, expected) => expect(sha256(actual)).toBe(sha256(expected));
const textOf = (frames) => fromUtf8(decompress(frames, MiB));
const repeated = (data, size) => new Uint8Array(Buffer.alloc(size, data));
const fixture = (name) => LIBZSTD_FRAMES.find((stored) => stored.name === name);

/** A block of one Huffman-coded literal, 0 or 1. The tree gives the weight of 0. */
const oneLiteral = (weight, stream = 0b11) => [0x12, 0xc0, 0, 128, weight << 4, stream, 0];

/** The fault for bad input, or the code and limit for input that is too large. */
function refusalOf(frames, limit = MiB, kernels = { decompress }) {
  try {
    kernels.decompress(frames, limit);
  } catch ({ code, details }) {
    return code === "DECOMPRESSION_FAILED" ? details.fault : `${code} ${details.limit}`;
  }
  return "accepted";
}

/** Kernels on an instance of their own, whose memory can be looked at. */
function freshKernels() {
  const core = new Bridge(module);
  return { ...zstdKernels(core), memory: () => new Uint8Array(core.memory.buffer) };
}

describe("decompress", () => {
  it("reads tiny blocks that each bring tables of the largest size", () => {
    expect(textOf(tinyBlocks(1000))).toBe("a".repeat(3008));
  });

  it("reads four streams only from six literals up, as libzstd does", () => {
    const fourStreams = (count, streams) => {
      const section = bytes([128, 1 << 4], [1, 0, 1, 0, 1, 0], streams);
      return frame([
        compressedBlock(
          littleEndian(0b0110 + (count << 4) + (section.length << 14), 3),
          section,
          [0],
        ),
      ]);
    };
    expect(refusalOf(fourStreams(6, [0b100, 0b100, 0b100, 0b1]))).toBe("accepted");
    expect(refusalOf(fourStreams(4, [0b10, 0b10, 0b10, 0b10]))).toBe("bad-literals");
    expect(refusalOf(fourStreams(3, [0b10, 0b10, 0b10, 0b1]))).toBe("bad-literals");
  });

  it.each(LIBZSTD_FRAMES)("reads libzstd's $name", ({ frame, content }) => {
    expectSame(decompress(frame, content.length), content);
  });

  it("reads raw, RLE and empty blocks, and RLE literals", () => {
    const rleLiterals = compressedBlock([(4 << 3) | 1], "z", [0]);
    const blocks = [rawBlock("ab"), rleBlock(0x2d, 3), rawBlock(""), rleLiterals];
    expect(textOf(frame(blocks))).toBe("ab---zzzz");
  });

  it("reads the smallest Huffman tree, whose last weight is implied", () => {
    expect(decompress(frame([compressedBlock(oneLiteral(1))]), 1)).toEqual(bytes([1]));
  });

  it("joins frames, and passes over skippable ones", () => {
    const [one, two] = ["one", "two"].map((text) => frame([rawBlock(text)]));
    const long = skippableFrame(new Uint8Array(5 * MiB), 15);
    expect(textOf(bytes(skippableFrame("x"), one, long, two, skippableFrame("")))).toBe("onetwo");
    expect(textOf(skippableFrame("only this"))).toBe("");
  });

  it.each([
    ["one byte", [0x20, 5]],
    ["four bytes", [0x80, 0, ...littleEndian(5, 4)]],
    ["eight bytes", [0xe0, ...littleEndian(5, 8)]],
    ["one byte, after a dictionary ID of zero", [0x23, 0, 0, 0, 0, 5]],
  ])("reads a content size of %s", (_, header) => {
    expect(textOf(frame([rawBlock("hello")], { header }))).toBe("hello");
  });

  it.each([
    [1, 1, "abcdefgh.... is the first"],
    [1, 2, "abcdefgh.fgh is the second"],
    [1, 3, "abcdefgh.bcd is the third"],
    [0, 1, "abcdefghefg. is the second"],
    [0, 2, "abcdefghabc. is the third"],
  ])("after %i literals, repeat code %i: %s offset", (literals, offsetValue, expected) => {
    const block = compressedBlock(rawLiterals("."), sequences({ literals, offsetValue }));
    expect(textOf(frame([rawBlock("abcdefgh"), block]))).toBe(expected.split(" ")[0]);
  });

  it("after no literals, takes repeat code 3 for one less than the first offset", () => {
    const first = compressedBlock(rawLiterals("abcde"), sequences({ literals: 5, offsetValue: 8 }));
    const second = compressedBlock(rawLiterals(""), sequences({ offsetValue: 3 }));
    expect(textOf(frame([first, second]))).toBe("abcdeabceab");
  });

  it("repeats a match that overlaps itself, at every distance", () => {
    for (let period = 1; period <= 40; period++) {
      const pattern = sample("noise", period);
      const match = sequences({ offsetValue: period + 3, match: 34, count: 3 });
      const frames = frame([rawBlock(pattern), compressedBlock(rawLiterals(""), match)]);
      expectSame(decompress(frames, MiB), repeated(pattern, period + 3 * 34));
    }
  });

  it("reads a count of sequences that takes three bytes", () => {
    const block = compressedBlock(rawLiterals(""), sequences({ offsetValue: 5, count: 40_000 }));
    expect(textOf(frame([rawBlock("ab"), block]))).toBe("ab".repeat(60_001));
  });

  it("reaches to the very edge of the window, however far that has slid", () => {
    const window = sample("noise", 128 * KiB);
    const match = sequences({ offsetValue: window.length + 3, match: 32, count: 100 });
    const blocks = new Array(3000).fill(compressedBlock(rawLiterals(""), match));
    const content = decompress(frame([rawBlock(window), ...blocks]), 16 * MiB);
    expectSame(content, repeated(window, window.length + 3000 * 3200));
  });

  it("reads checksummed frames wherever the input is divided", () => {
    const { frame, content } = fixture("prose-12000.blocks.zst");
    for (const before of [0, 1, 4, 6, 9, 700, frame.length - 4, frame.length - 1]) {
      const padding = skippableFrame(new Uint8Array(2 * MiB - 8 - before));
      expectSame(decompress(bytes(padding, frame), MiB), content);
    }
  });

  it("reads hundreds of thousands of tiny frames and blocks", () => {
    const frames = new Array(300_000).fill(frame([rawBlock("f")], { windowLog: 30 }));
    const blocks = new Array(300_000).fill(rleBlock(0x62, 1));
    const text = textOf(concat([concat(frames), frame(blocks)]));
    expect(text === "f".repeat(300_000) + "b".repeat(300_000)).toBe(true);
  });
});

describe("decompress refuses", () => {
  const hello = rawBlock("hello");
  const following = (first, ...parts) =>
    frame([first, compressedBlock(...parts)], { windowLog: 10 });
  const match = (options) => bytes(rawLiterals(""), sequences(options));
  const checksummed = fixture("prose-250.best.zst").frame;
  const repeatTables = frame([hello, compressedBlock(rawLiterals(""), [1, 0xfc, 1])]);

  it.each([
    ["nothing", bytes(), "cut-off"],
    ["another format", bytes("plain text"), "not-a-frame"],
    ["junk after a frame", bytes(frame([hello]), "junk"), "not-a-frame"],
    ["one byte after a frame", bytes(frame([hello]), [0]), "cut-off"],
    ["half a skippable frame", skippableFrame("user data").subarray(0, 12), "cut-off"],
    ["a dictionary", frame([hello], { header: [1, 0, 7] }), "needs-dictionary"],
    ["the reserved bit", frame([hello], { header: [8, 0] }), "bad-frame-header"],
    ["the reserved block type", frame([bytes([6, 0, 0])]), "bad-block"],
    ["a block over 128 KiB", frame([rleBlock(0, 2 ** 17 + 1)], { windowLog: 20 }), "bad-block"],
    ["a block over the window", frame([rleBlock(0, 1025)], { windowLog: 10 }), "bad-block"],
    ["less than is declared", frame([hello], { header: [0x20, 6] }), "wrong-size"],
    ["more than is declared", frame([hello, hello], { header: [0x20, 9] }), "wrong-size"],
    ["a wrong checksum", checksummed.with(-1, ~checksummed.at(-1)), "wrong-checksum"],
    ["literals past the block", following(hello, [9 << 3], "abc"), "bad-literals"],
    ["literals without a tree", following(hello, [0x13, 0x40, 0, 3, 0]), "bad-literals"],
    ["a tree with no longest code", following(hello, oneLiteral(2)), "bad-literals"],
    ["literals' bits left over", following(hello, oneLiteral(1, 0b101)), "bad-literals"],
    ["bytes after no sequences", following(hello, rawLiterals("a"), [0, 0]), "bad-sequences"],
    ["more literals than there are", following(hello, match({ literals: 1 })), "bad-sequences"],
    ["bits left over", following(hello, match({ offsetValue: 4 }), [1]), "bad-sequences"],
    ["matches past the block", following(hello, match({ match: 34, count: 31 })), "bad-sequences"],
    ["the last frame's tables", bytes(following(hello, match({})), repeatTables), "bad-sequences"],
    ["an offset of zero", following(hello, match({ offsetValue: 3 })), "bad-offset"],
    ["an offset before the content", following(hello, match({ offsetValue: 9 })), "bad-offset"],
    ["the largest offset", following(hello, match({ offsetValue: 2 ** 32 - 1 })), "bad-offset"],
    [
      "an offset into the frame before",
      bytes(frame([hello]), following(hello, match({ offsetValue: 9 }))),
      "bad-offset",
    ],
    [
      "an offset past the window",
      following(bytes(hello, rleBlock(0, 1024)), match({ offsetValue: 1025 + 3 })),
      "bad-offset",
    ],
  ])("%s", (_, frames, fault) => {
    expect(refusalOf(frames)).toBe(fault);
  });

  it("a frame that is cut off anywhere", () => {
    for (let length = 0; length < checksummed.length; length++) {
      expect(refusalOf(checksummed.subarray(0, length))).toBe("cut-off");
    }
  });

  it("with a message that names the cause", () => {
    expect(() => textOf(bytes())).toThrow("not valid zstd: it ends before its last frame does");
  });

  it.each(LIBZSTD_FRAMES)("two of $name, at one byte under their size", ({ frame, content }) => {
    const twice = bytes(frame, compress(bytes("x")), frame);
    const limit = 2 * content.length;
    expect(refusalOf(twice, limit)).toBe(`LIMIT_EXCEEDED ${limit}`);
    expect(refusalOf(twice, limit + 1)).toBe("accepted");
  });
});

describe("compress", () => {
  const anySample = fc
    .tuple(fc.constantFrom(...SAMPLE_KINDS), fc.nat(16), fc.nat())
    .map(([kind, log, seed]) => sample(kind, seed % (2 << log), seed));
  const preference = fc.constantFrom("size", "speed");

  it("round-trips every length up to 300, of every kind", () => {
    for (const kind of SAMPLE_KINDS) {
      const longest = sample(kind, 300);
      for (let length = 0; length <= 300; length++) {
        const content = longest.subarray(0, length);
        expectSame(decompress(compress(content), length), content);
      }
    }
  });

  it("round-trips mixtures, and never adds more than headers", () => {
    fc.assert(
      fc.property(
        fc.array(anySample, { maxLength: 12, size: "max" }),
        preference,
        (parts, prefer) => {
          const content = concat(parts);
          const frame = compress(content, prefer);
          expectSame(decompress(frame, content.length), content);
          expect(frame.length).toBeLessThanOrEqual(
            content.length + 12 + 3 * (content.length >> 17),
          );
        },
      ),
      { numRuns: 150 },
    );
  });

  it.each([255, 256, 65_791, 65_792, 128 * KiB, 128 * KiB + 1, 2 * MiB + 1, 4 * MiB, 4 * MiB + 1])(
    "round-trips %i bytes, at the edge of a field, block or window",
    (size) => {
      const content = repeated(sample("prose", 70_000), size);
      expectSame(decompress(compress(content), size), content);
    },
  );

  it("writes one frame with its size, and no checksum or dictionary", () => {
    expect(compress(bytes("hello"))).toEqual(frame([rawBlock("hello")], { header: [0x20, 5] }));
    expect(compress(bytes())).toEqual(frame([rawBlock("")], { header: [0x20, 0] }));
  });

  it.each(LIBZSTD_FRAMES.filter(({ name }) => /fast|piped/.test(name)))(
    "comes near the size of libzstd's $name",
    ({ frame, content }) => {
      expect(compress(content).length).toBeLessThan(1.1 * frame.length);
    },
  );

  it("gives up some size for speed, but only for the frame that asks", () => {
    const content = sample("prose", 300 * KiB);
    const [before, quick, after] = ["size", "speed", "size"].map((way) => compress(content, way));
    expect(quick.length).toBeGreaterThan(before.length);
    expect(quick.length).toBeLessThan(content.length / 2);
    expectSame(after, before);
  });

  it("follows a repeat from far back, across blocks and as the window slides", () => {
    const unit = sample("nibbles", 1.5 * MiB);
    expect(compress(repeated(unit, 12 * MiB)).length).toBeLessThan(1.1 * compress(unit).length);
  });

  it.each([300 * KiB, 4 * MiB])("gives the same bytes for %i whole and in pieces", (size) => {
    const content = sample("echoes", size);
    const inPieces = new Bridge(module).run(({ zstd }) => {
      zstd.beginCompression(size);
      const starts = Array.from(
        { length: Math.ceil(size / (256 * KiB)) },
        (_, at) => at * 256 * KiB,
      );
      return concat(
        starts.map((start) => zstd.compress(content.subarray(start, start + 256 * KiB))),
      );
    });
    expectSame(compress(content), inPieces);
  });

  it("gives the same bytes whatever ran before", () => {
    fc.assert(
      fc.property(anySample, anySample, (earlier, content) => {
        refusalOf(compress(earlier).subarray(0, -1));
        expectSame(compress(content), freshKernels().compress(content));
      }),
      { numRuns: 30 },
    );
  });
});

describe("the component's memory", () => {
  it("follows the window, not the payload", () => {
    const kernels = freshKernels();
    const content = repeated(sample("echoes", 5 * MiB), 48 * MiB);
    expectSame(kernels.decompress(kernels.compress(content), content.length), content);
    expect(kernels.memory().length).toBeLessThan(16 * MiB);
  });

  it("stays small for a bomb of 10 GB", () => {
    const kernels = freshKernels();
    expect(refusalOf(bomb(10e9), 16 * MiB, kernels)).toBe(`LIMIT_EXCEEDED ${16 * MiB}`);
    expect(kernels.memory().length).toBeLessThan(8 * MiB);
  });

  it.each([
    ["a window of 3.75 TB", [0, 0xff], "accepted"],
    ["a size within the limit", [0xa0, ...littleEndian(200 * MiB, 4)], "wrong-size"],
    ["a size past the limit", [0xe0, ...littleEndian(10e9, 8)], `LIMIT_EXCEEDED ${256 * MiB}`],
    ["the largest size", [0xe0, ...new Array(8).fill(255)], `LIMIT_EXCEEDED ${256 * MiB}`],
  ])("is not set aside for a frame that declares %s", (_, header, outcome) => {
    const kernels = freshKernels();
    expect(refusalOf(frame([rawBlock("hello")], { header }), 256 * MiB, kernels)).toBe(outcome);
    expect(kernels.memory().length).toBeLessThan(2 * MiB);
  });

  it("holds nothing of a payload afterwards, not even its statistics", () => {
    const kernels = freshKernels();
    const { frame: checksummed, content } = fixture("records-140000.best.zst");
    const secret = concat([content, sample("skewed", 20_000), sample("prose", 20_000)]);
    kernels.decompress(kernels.compress(bytes()), MiB);
    const atRest = kernels.memory().slice();
    for (const job of [
      () => kernels.compress(secret),
      () => kernels.compress(repeated(secret, 5 * MiB)),
      () => kernels.decompress(compress(secret), MiB),
      () => kernels.decompress(checksummed, MiB),
      () => refusalOf(checksummed.with(-9, 0x55), MiB, kernels),
      () => refusalOf(checksummed.subarray(0, -2), MiB, kernels),
    ]) {
      job();
      const expected = new Uint8Array(kernels.memory().length);
      expected.set(atRest);
      expectSame(kernels.memory(), expected);
    }
  });
});

describeVectors("the Zstandard project's golden files", () => {
  const rowsOf = (name) => fromUtf8(readVector("zstd", name)).trim().split("\n");

  it.each(["auto", "wasm"])("are read on the %s engine", async (name) => {
    const engine = await loadEngine(name);
    const rows = rowsOf("expected.tsv").slice(1);
    expect(rows).toHaveLength(17);
    for (const [path, size, digest] of rows.map((row) => row.split("\t"))) {
      expect(sha256(engine.decompress(readVector("zstd", path), Number(size))), path).toBe(digest);
    }
  });

  it.each(["auto", "wasm"])("round-trip on the %s engine", async (name) => {
    const engine = await loadEngine(name);
    for (const [digest, path] of rowsOf("inputs.sha256").map((row) => row.split("  "))) {
      const frame = engine.compress(readVector("zstd", path));
      expect(sha256(engine.decompress(frame, MiB)), path).toBe(digest);
    }
  });
});
