/** A parcel's file as a web stream. */
import { type FileHandle, open } from "node:fs/promises";
import { diskError } from "../files.ts";
import { release } from "../release.ts";
import { writeStaged } from "../staged-file.ts";

const PIECE_BYTES = 2 ** 20;

/** Reads only when asked, into one buffer, which suits a reader that copies what it keeps. */
export function readParcelFile(path: string): ReadableStream<Uint8Array> {
  const buffer = new Uint8Array(PIECE_BYTES);
  let file: FileHandle | undefined;
  const source: UnderlyingDefaultSource<Uint8Array> = {
    async pull(controller) {
      try {
        file ??= await open(path);
        const { bytesRead } = await file.read(buffer, 0, buffer.length, null);
        if (bytesRead > 0) return controller.enqueue(buffer.subarray(0, bytesRead));
        await file.close();
        controller.close();
      } catch (error) {
        await file?.close();
        throw diskError(`read ${path}`, error);
      }
    },
    cancel: () => file?.close(),
  };
  return new ReadableStream(source, { highWaterMark: 0 });
}

/**
 * Creates or replaces `path` with what `write` puts into a stream, unless `write` fails. The stream
 * frees each array that it is given.
 */
export function writeParcelFile<T>(
  path: string,
  write: (stream: WritableStream<Uint8Array>) => Promise<T>,
): Promise<T> {
  return writeStaged(path, async (opening) => {
    const file = await open(...opening);
    const append = async (piece: Uint8Array): Promise<void> => {
      await file
        .writeFile(piece)
        .catch((error) => Promise.reject(diskError(`write ${path}`, error)));
      release(piece);
    };
    return write(new WritableStream({ write: append })).finally(() => file.close());
  });
}
