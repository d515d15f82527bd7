// A folder with our inputs and keys, in which both programs are run and compared.
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { ampoule } from "../../../testing/cli.ts";
import { ENVIRONMENT, FILES } from "../../../testing/receiver/python-inputs.ts";
import { startPeer } from "./peer.ts";

export async function openWorkspace() {
  const cwd = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "ampoule-python-")));
  const peer = await startPeer(cwd, ENVIRONMENT);
  const read = (path) => fs.readFileSync(join(cwd, path), "utf8");
  const remove = (path) => fs.rmSync(join(cwd, path), { recursive: true, force: true });

  function write(path, content) {
    const isRaw = typeof content === "string" || content instanceof Uint8Array;
    fs.mkdirSync(dirname(join(cwd, path)), { recursive: true });
    fs.writeFileSync(join(cwd, path), isRaw ? content : JSON.stringify(content));
    return path;
  }

  /** The files under `out`, which is then removed. */
  function takeOutput() {
    const out = join(cwd, "out");
    const entries = fs.existsSync(out) ? fs.readdirSync(out, { recursive: true }) : [];
    const files = entries.filter((path) => fs.statSync(join(out, path)).isFile());
    const contents = files.map((path) => [path, fs.readFileSync(join(out, path), "latin1")]);
    remove("out");
    return Object.fromEntries(contents);
  }

  const words = (line) => line.trim().split(/\s+/);
  const withOutput = async (result) => ({ ...(await result), files: takeOutput() });
  for (const [path, content] of Object.entries(FILES)) write(path, content);
  return {
    cwd,
    read,
    write,
    takeOutput,
    call: peer.call,
    theirs: (line) => withOutput(peer.command(words(line))),
    ours: (line) => withOutput(ampoule(words(line), { cwd, env: ENVIRONMENT })),
    async close() {
      await peer.close();
      remove(".");
    },
  };
}
