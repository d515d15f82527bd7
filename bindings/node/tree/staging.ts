/**
 * Putting a whole tree in place, with no lock to go stale. The tree is built in a hidden folder,
 * its stage, and one rename commits it. Whoever loses a race for the target looks at it afresh, and
 * whoever finds what a killed process left finishes or clears it.
 */
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { AmpouleError } from "../../../sdk/base/errors/index.ts";

/**
 * An existing directory keeps its identity, since it may be a mount point or where a shell stands.
 * Its entries must then be moved in one by one, and wait their turn in a folder of this name, which
 * is in plain sight for as long as the tree is partial.
 */
export const INCOMPLETE = "AMPOULE-INCOMPLETE";

/** The number is the id of the process that made it. Release 0.1.0 wrote none. */
const STAGE_NAME = /^\.ampoule-(?:(\d+)-)?[\da-f]{16}$/;

/** A race is lost only to a process that got further, so few tries are ever needed. */
const MAX_TRIES = 16;
const LATELY_MS = 10 * 60_000;

export interface Placeable {
  /** Creates its entries in an empty directory. It must not create that directory again. */
  writeTo(directory: string): Promise<void>;
  /** Whether a directory holds this tree and nothing else. */
  isHeldBy(directory: string): Promise<boolean>;
}

export function isStage(name: string): boolean {
  return STAGE_NAME.test(name);
}

/**
 * Makes `target` hold exactly `tree`. Its parent must exist. It may be absent, empty or already as
 * wanted; anything else is refused, or with `replace` discarded whole.
 */
export async function placeTree(target: string, tree: Placeable, replace: boolean): Promise<void> {
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    if (await tryToPlace(target, tree, replace)) return;
  }
  throw occupied(target, "is being changed by another process");
}

/** False if another process got in the way. */
async function tryToPlace(target: string, tree: Placeable, replace: boolean): Promise<boolean> {
  const existing = fs.lstatSync(target, { throwIfNoEntry: false });
  if (!existing) return staged(dirname(target), tree, (stage) => renamed(stage, target));
  if (!existing.isDirectory()) throw occupied(target, "is not a directory");
  if (isVacant(target)) {
    clearAbandonedStages(target);
    return staged(target, tree, (stage) => moveIn(stage, target));
  }
  finishMovingIn(target);
  if (await tree.isHeldBy(target)) return true;
  if (!replace) throw occupied(target, "already holds other files");
  return staged(dirname(target), tree, (stage) => swap(stage, target));
}

async function staged(
  parent: string,
  tree: Placeable,
  commit: (stage: string) => boolean,
): Promise<boolean> {
  const stage = newStage(parent);
  fs.mkdirSync(stage);
  let isCommitted = false;
  try {
    await tree.writeTo(stage);
    isCommitted = commit(stage);
  } catch (error) {
    // A stage that has vanished was cleared by a rival, which explains any failure to write to it.
    if (fs.existsSync(stage)) throw error;
  } finally {
    if (!isCommitted) remove(stage);
  }
  return isCommitted;
}

function moveIn(stage: string, target: string): boolean {
  if (!isVacant(target) || !renamed(stage, join(target, INCOMPLETE))) return false;
  finishMovingIn(target);
  return true;
}

/** What waits to be moved in was whole when it was committed, so any process may finish the job. */
function finishMovingIn(target: string): void {
  const waiting = join(target, INCOMPLETE);
  if (!fs.lstatSync(waiting, { throwIfNoEntry: false })?.isDirectory()) return;
  // A rival that saw the target vacant could otherwise commit a second tree on top of this one.
  for (const name of namesIn(target).filter(isStage)) discard(join(target, name));
  for (const name of namesIn(waiting)) renamed(join(waiting, name), join(target, name));
  unlessGone(() => fs.rmdirSync(waiting));
}

function swap(stage: string, target: string): boolean {
  const old = newStage(dirname(target));
  if (!renamed(target, old)) return false;
  try {
    return renamed(stage, target);
  } finally {
    if (!fs.existsSync(target)) renamed(old, target);
    remove(old);
  }
}

/**
 * Frees the space that killed processes left in use. One in another container only looks dead from
 * here: it finds its folder gone, and starts again. A file cannot be written again, so one that has
 * lately grown is left alone.
 */
export function clearAbandonedStages(directory: string): void {
  try {
    for (const name of fs.readdirSync(directory)) {
      const [path, owner] = [join(directory, name), STAGE_NAME.exec(name)?.[1]];
      if (owner !== undefined && isAbandoned(path, Number(owner))) discard(path);
    }
  } catch {
    // In a shared directory they may be another user's, and none is in anyone's way.
  }
}

function isAbandoned(stage: string, owner: number): boolean {
  const stats = fs.lstatSync(stage);
  if (stats.isFile() && Date.now() - stats.mtimeMs < LATELY_MS) return false;
  // In a container, each run of a command may well get the same process id.
  if (owner === process.pid) return stats.mtimeMs < performance.timeOrigin;
  try {
    process.kill(owner, 0);
    return false;
  } catch (error) {
    return codeOf(error) === "ESRCH";
  }
}

/** The rename comes first, so that its owner cannot commit a stage that is half removed. */
function discard(stage: string): void {
  const discarded = newStage(dirname(stage));
  if (renamed(stage, discarded)) remove(discarded);
}

export function newStage(directory: string): string {
  const random = crypto.randomUUID().replaceAll("-", "").slice(-16);
  return join(directory, `.ampoule-${process.pid}-${random}`);
}

function isVacant(directory: string): boolean {
  return namesIn(directory).every(isStage);
}

function namesIn(directory: string): string[] {
  return unlessGone(() => fs.readdirSync(directory)) ?? [];
}

function remove(path: string): void {
  unlessGone(() => fs.rmSync(path, { recursive: true, force: true, maxRetries: 3 }));
}

/** False if another process has taken `from` away, or put a directory at `to`. */
function renamed(from: string, to: string): boolean {
  try {
    fs.renameSync(from, to);
    return true;
  } catch (error) {
    const code = codeOf(error);
    // Windows reports an occupied name as EPERM.
    const isTaken =
      code === "EPERM" ? fs.existsSync(to) : code === "ENOTEMPTY" || code === "EEXIST";
    if (isTaken || code === "ENOENT") return false;
    throw error;
  }
}

/** Undefined if another process has removed what `action` works on. */
function unlessGone<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function occupied(path: string, fault: string): AmpouleError {
  return new AmpouleError("TARGET_OCCUPIED", `${path} ${fault}`, {
    hint: "choose another output directory, or remove what is there",
  });
}
