/** The receiver's jobs on the path of a file. */

import { inspect } from "../../sdk/receiver/inspect.ts";
import { readThread } from "../../sdk/receiver/read/file.ts";
import type { Messages } from "../../sdk/receiver/read/transcript.ts";
import type { VerifyOptions } from "../../sdk/receiver/receiver.ts";
import type { InspectReport } from "../../sdk/receiver/report/inspect.ts";
import type { VerifyResult } from "../../sdk/receiver/report/verify.ts";
import { verify } from "../../sdk/receiver/verify.ts";
import { checkPath, readWhole } from "./files.ts";
import { releaseIfWorthwhile } from "./release.ts";

/** `verify` on the contents of a file. */
export async function verifyFile(path: string, options: VerifyOptions = {}): Promise<VerifyResult> {
  return withTextOf(path, (text) => verify(text, options));
}

/** The text may be freed once `use` ends, so its result must hold no view of it. */
export async function withTextOf<T>(
  path: string,
  use: (text: Uint8Array) => Promise<T>,
): Promise<T> {
  const text = readWhole(checkPath(path));
  return use(text).finally(() => releaseIfWorthwhile(text));
}

/** `inspect` on the contents of a file. */
export async function inspectFile(
  path: string,
  options: VerifyOptions = {},
): Promise<InspectReport> {
  return inspect(readWhole(checkPath(path)), options);
}

/** The messages in a text file, a JSON or JSON Lines export or a mail, for `scan` or `ingest`. */
export async function loadThread(path: string): Promise<Messages> {
  return (await readThread(readWhole(checkPath(path)), path)) as Messages;
}
