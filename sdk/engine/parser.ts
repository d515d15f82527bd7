/** The component's reader of capsules. envelope.wit and files.wit say what each step does. */
import { fromUtf8 } from "../base/bytes.ts";
import { AmpouleError, type ErrorCode } from "../base/errors/index.ts";
import { type Bridge, resultOf, WINDOW_SIZE } from "./bridge.ts";
import type { Root } from "./generated/core.js";
import type { Header } from "./generated/interfaces/ampoule-core-envelope.js";
import type { Bundle } from "./generated/interfaces/ampoule-core-files.js";
import type { Refusal } from "./generated/interfaces/ampoule-core-refusals.js";

export type { Bundle };

/** In the canonical ABI, the tag of a result that is no error, and the size of a `header`. */
const [OK, HEADER_SIZE] = [0, 16];

/** Each throws an `AmpouleError` where the component gives a refusal. */
export type ParserKernels = Omit<Root["envelope"], "findMarkers" | "cutBlocks"> & Root["files"];

export function parserKernels(bridge: Bridge): ParserKernels {
  function call<T>(step: (interfaces: Root) => T): T {
    const result = bridge.run((interfaces) => resultOf<T, Refusal>(() => step(interfaces)));
    if ("error" in result) throw asError(result.error);
    return result.ok;
  }

  return {
    readHeaders: (head) =>
      asciiHeaders(bridge, head) ?? call(({ envelope }) => envelope.readHeaders(head)),
    checkManifest: (manifest) => call(({ envelope }) => envelope.checkManifest(manifest)),
    signedHead: (head) => call(({ envelope }) => envelope.signedHead(head)),
    associatedData: (head) => call(({ envelope }) => envelope.associatedData(head)),
    decodePayload: (text) => call(({ envelope }) => envelope.decodePayload(text)),
    readBundle: (payload) => call(({ files }) => files.readBundle(payload)),
    matchBundle: (manifest, held) => call(({ files }) => files.matchBundle(manifest, held)),
    matchFile: (manifest, held) => call(({ files }) => files.matchFile(manifest, held)),
  };
}

/**
 * `read-headers` for a short head of ASCII that it accepts, and otherwise undefined. Every name and
 * value lies in the argument, so they are cut from one string, where the glue would decode each.
 */
function asciiHeaders(bridge: Bridge, head: Uint8Array): Header[] | undefined {
  if (head.length > WINDOW_SIZE) return undefined;
  return bridge.callOnce("envelope#read-headers", head, (memory, result, argument) => {
    if (memory.getUint8(result) !== OK) return undefined;
    const text = fromUtf8(new Uint8Array(memory.buffer, argument, head.length));
    if (text.length !== head.length) return undefined;
    const headers: Header[] = [];
    const count = memory.getUint32(result + 8, true);
    for (let at = memory.getUint32(result + 4, true); headers.length < count; at += HEADER_SIZE) {
      const name = stringAt(memory, at, text, argument);
      headers.push({ name, value: stringAt(memory, at + 8, text, argument) });
    }
    return headers;
  });
}

/** The `string` at an address, cut from a copy of the text that lies at `textAddress`. */
function stringAt(memory: DataView, address: number, text: string, textAddress: number): string {
  const start = memory.getUint32(address, true) - textAddress;
  return text.slice(start, start + memory.getUint32(address + 4, true));
}

function asError({ code, message, hint }: Refusal): AmpouleError {
  return new AmpouleError(code.toUpperCase().replaceAll("-", "_") as ErrorCode, message, { hint });
}
