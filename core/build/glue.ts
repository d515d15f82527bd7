// Our changes to the JavaScript that jco writes for the core. jco is pinned, and each change fails
// the build if the text that it replaces is gone.

const CHANGES: readonly [old: RegExp, replacement: string][] = [
  // jco drops a U+FEFF that starts a string, so two header names could reach the SDK as one.
  [/new TextDecoder\(\)/g, 'new TextDecoder("utf-8", { ignoreBOM: true })'],

  // Asking a memory for its buffer is slow, and jco does so for every field. A view of a buffer
  // that growth has replaced is empty, which tells as much.
  [
    /const dataView = mem => .*/g,
    `let heap = new Uint8Array(), buffer;
  function bufferOf(mem) {
    if (heap.length === 0) [buffer, heap, dv] = [mem.buffer, new Uint8Array(mem.buffer), new DataView(mem.buffer)];
    return buffer;
  }
  const dataView = mem => (bufferOf(mem), dv);`,
  ],
  [/\bmemory0\.buffer\b/g, "bufferOf(memory0)"],

  // Slicing a buffer zeroes the copy first.
  [
    /bufferOf\(memory0\)\.slice\((ptr\d+), \1 \+ (len\d+) \* 1\)/g,
    "new Uint8Array(bufferOf(memory0), $1, $2)",
  ],

  // A short string is encoded straight into memory, and not first into an array of its own.
  [
    /let buf = utf8Encoder\.encode\(s\);/g,
    `if (s.length <= 1024) {
      const start = realloc(0, 0, 1, 3 * s.length);
      utf8EncodedLen = utf8Encoder.encodeInto(s, new Uint8Array(bufferOf(memory), start, 3 * s.length)).written;
      return start;
    }
    $&`,
  ],
];

export function adjustGlue(glue: Uint8Array): Uint8Array {
  let source = new TextDecoder().decode(glue);
  for (const [old, replacement] of CHANGES) {
    if (source.search(old) < 0) throw new Error(`jco's glue no longer holds ${old}`);
    source = source.replace(old, replacement);
  }
  return new TextEncoder().encode(source);
}
