/** What a verified capsule holds, whether in itself or in its parcel, as one kind of source. */
import { clip } from "../../../sdk/base/characters.ts";
import { invalidArgument } from "../../../sdk/base/options.ts";
import type {
  ParcelEntry,
  ParcelFile,
  ReadParcelOptions,
} from "../../../sdk/capsule/parcel/index.ts";
import type { VerifiedCapsule } from "../../../sdk/receiver/report/verify.ts";
import { release } from "../release.ts";

/**
 * Gives entries that are known to be safe, from the first. It is called again after a lost race.
 * A piece of content is valid until the next piece or entry is asked for.
 */
export type TreeSource = () => Entries | Promise<Entries>;

export type Entries = Iterable<ParcelEntry> | AsyncIterable<ParcelEntry>;

type OpenParcel = () => ReadableStream<Uint8Array> | Promise<ReadableStream<Uint8Array>>;

export function capsuleSource({
  files,
  tree,
}: Pick<VerifiedCapsule, "files" | "tree">): TreeSource {
  return function* (): Generator<ParcelEntry> {
    const executables = new Set(tree?.executables);
    for (const name of tree?.directories ?? []) yield { type: "directory", name };
    for (const { name, data } of files) {
      const stream = () => streamOf(data);
      const executable = executables.has(name);
      yield { type: "file", name, size: data.length, executable, stream, bytes: async () => data };
    }
    for (const { path, target } of tree?.links ?? []) yield { type: "link", name: path, target };
  };
}

function streamOf(data: Uint8Array): ReadableStream<Uint8Array> {
  return new ReadableStream({
    start(controller) {
      controller.enqueue(data);
      controller.close();
    },
  });
}

export function parcelSource(
  capsule: VerifiedCapsule,
  open: OpenParcel,
  options: ReadParcelOptions,
): TreeSource {
  return async () => {
    // Most capsules have no parcel, and need neither tar nor threads loaded.
    const { readEntries } = await import("../../../sdk/capsule/parcel/read.ts");
    return readEntries(capsule, await open(), options, release);
  };
}

/** Only these paths, and what lies beneath them. A path that matches nothing is an error. */
export function selecting(paths: readonly string[] | undefined, source: TreeSource): TreeSource {
  if (paths === undefined) return source;
  if (paths.length === 0 || !paths.every((path) => typeof path === "string")) {
    throw invalidArgument("only must be a list of paths");
  }
  const wanted = paths.map(tidied);
  return async function* (): AsyncGenerator<ParcelEntry> {
    const unmatched = new Set(wanted);
    for await (const entry of await source()) {
      const place = `${entry.name.normalize()}/`;
      const matches = wanted.filter((path) => path === "" || place.startsWith(`${path}/`));
      for (const path of matches) unmatched.delete(path);
      if (matches.length > 0) yield entry;
    }
    if (unmatched.size > 0) {
      throw invalidArgument(`there is no such path in it: ${clip([...unmatched].join(", "))}`);
    }
  };
}

/** As people type a path: `./src/`, `src\lib`, or in either Unicode form. */
function tidied(path: string): string {
  const names = path.normalize().split(/[\\/]/);
  return names.filter((name) => name !== "" && name !== ".").join("/");
}

/** Whether to take a file's content as bytes: a stream would cost more than all else it needs. */
export function isSmall(file: ParcelFile): boolean {
  return file.size < 2 ** 20;
}
