/**
 * Proves, one entry at a time, that a tree is safe to create. See docs/internals/capsule-format.md.
 */
import { clip } from "../../base/characters.ts";
import { AmpouleError } from "../../base/errors/index.ts";
import { checkPath, collision, MAX_PATH_LENGTH, pathIn, placeOf, unsafeBecause } from "../paths.ts";
import type { DirectoryEntry, LinkEntry } from "./entries.ts";

export type NamedEntry = { type: "file"; name: string } | DirectoryEntry | LinkEntry;

interface Folder {
  path: string;
  parent: Folder | undefined;
  /** By their place. A file or link is only its name. */
  children: Map<string, Folder | string>;
}

export class TreeCheck {
  /** The entries so far, with the folders that their names imply. */
  count = 0;
  readonly #root: Folder = { path: "", parent: undefined, children: new Map() };
  /** Most entries are in the same folder as the one before. */
  #recent: Folder = this.#root;

  /** A folder's own entry, if it has one, must come before its contents. */
  add(entry: NamedEntry): void {
    const path = entry.name;
    checkPath(path);
    const slash = path.lastIndexOf("/");
    const parent = this.#folderAt(path.slice(0, Math.max(slash, 0)), path);
    const name = path.slice(slash + 1);
    const place = freePlace(parent, name, path);
    if (entry.type === "link") checkLink(entry, parent);
    this.#put(parent, place, entry.type === "directory" ? folderIn(parent, path) : name);
  }

  /** Like `add`, for a caller that has the path in two parts. A folder's part is checked only once. */
  addFile(folder: string, name: string): void {
    const parent = this.#recent;
    const place = placeOf(name);
    const isKnownFolder = folder === parent.path && folder.length + name.length < MAX_PATH_LENGTH;
    if (isKnownFolder && !unsafeBecause(name) && !parent.children.has(place)) {
      this.#put(parent, place, name);
    } else this.add({ type: "file", name: pathIn(folder, name) });
  }

  /** Nothing can lie beneath a file or link, so nothing is ever written through a link. */
  #folderAt(path: string, entryPath: string): Folder {
    if (path === this.#recent.path) return this.#recent;
    let folder = this.#root;
    let end = -1;
    for (const place of path === "" ? [] : placeOf(path).split("/")) {
      end = entryPath.indexOf("/", end + 1);
      const child =
        folder.children.get(place) ??
        this.#put(folder, place, folderIn(folder, path.slice(0, end)));
      if (typeof child === "string") throw collision(pathIn(folder.path, child), entryPath);
      folder = child;
    }
    this.#recent = folder;
    return folder;
  }

  #put(parent: Folder, place: string, child: Folder | string): Folder | string {
    this.count++;
    parent.children.set(place, child);
    return child;
  }
}

function freePlace(parent: Folder, name: string, path: string): string {
  const place = placeOf(name);
  const rival = parent.children.get(place);
  if (!rival) return place;
  throw collision(typeof rival === "string" ? pathIn(parent.path, rival) : rival.path, path);
}

function folderIn(parent: Folder, path: string): Folder {
  return { path, parent, children: new Map() };
}

function checkLink({ name, target }: LinkEntry, parent: Folder): void {
  const hint = unsafeTargetBecause(target, parent);
  if (hint === undefined) return;
  throw new AmpouleError("PATH_UNSAFE", `unsafe link: ${clip(name)} -> ${clip(target)}`, { hint });
}

/**
 * A target may climb only out of real folders, and never above the root. Whatever else it names is
 * inside the tree, or is another link that obeys the same rule, so no chain of links leads out.
 */
function unsafeTargetBecause(target: string, start: Folder): string | undefined {
  if (target === "") return "its target is empty";
  if (target.startsWith("/")) return "its target is absolute";
  if (target.length > MAX_PATH_LENGTH) return unsafeBecause(target);
  const names = target.split("/");
  const isStep = (name: string): boolean => name !== "" && name !== "." && name !== "..";
  const steps = names.filter(isStep);
  const fault = steps.length > 0 && unsafeBecause(steps.join("/"));
  if (fault) return fault;

  const places = placeOf(target).split("/");
  let folder: Folder | undefined = start;
  for (const [index, name] of names.entries()) {
    if (name === "..") {
      if (!folder) return "its target has .. after a name that may be another link";
      if (!folder.parent) return "it leads out of the tree";
      folder = folder.parent;
    } else if (isStep(name)) {
      const child: Folder | string | undefined = folder?.children.get(places[index] as string);
      folder = typeof child === "object" ? child : undefined;
    }
  }
  return undefined;
}
