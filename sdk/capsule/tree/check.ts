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
  /** By their place. A file or link is only its name. Read it through `childrenOf`. */
  children: Map<string, Folder | string>;
  /** Files that are yet to be entered there. Most folders are never looked into again. */
  unentered: readonly string[];
}

const NO_NAMES: readonly string[] = [];

export class TreeCheck {
  /** The entries so far, with the folders that their names imply. */
  count = 0;
  readonly #root: Folder = folderIn(undefined, "");
  /** Most entries are in the same folder as the one before. */
  #recent: Folder = this.#root;

  /** A folder's own entry, if it has one, must come before its contents. */
  add(entry: NamedEntry): void {
    const path = entry.name;
    checkPath(path);
    const slash = path.lastIndexOf("/");
    const parent = this.#folderAt(path.slice(0, Math.max(slash, 0)));
    if (typeof parent === "string") throw collision(parent, path);
    const name = path.slice(slash + 1);
    const place = freePlace(parent, name, path);
    if (entry.type === "link") checkLink(entry, parent);
    this.#put(parent, place, entry.type === "directory" ? folderIn(parent, path) : name);
  }

  /**
   * Adds all the files that a directory lists, if they are safe and come first in their folder.
   * Otherwise it adds none, and `add` is left to judge each.
   */
  tryAddingFiles(folder: string, names: readonly string[]): boolean {
    if (names.length === 0) return true;
    if (!areSafeIn(folder, names) || !haveDistinctPlaces(names)) return false;
    const parent = this.#folderAt(folder);
    if (typeof parent === "string" || childrenOf(parent).size > 0) return false;
    parent.unentered = names;
    this.count += names.length;
    return true;
  }

  /**
   * The folder, or else the path of the file or link that is in its way. Nothing can lie beneath
   * one of those, so nothing is ever written through a link.
   */
  #folderAt(path: string): Folder | string {
    if (path === this.#recent.path) return this.#recent;
    let folder = this.#root;
    let end = -1;
    const closed = `${path}/`;
    for (const place of path === "" ? [] : placeOf(path).split("/")) {
      end = closed.indexOf("/", end + 1);
      const child =
        childrenOf(folder).get(place) ??
        this.#put(folder, place, folderIn(folder, path.slice(0, end)));
      if (typeof child === "string") return pathIn(folder.path, child);
      folder = child;
    }
    this.#recent = folder;
    return folder;
  }

  #put(parent: Folder, place: string, child: Folder | string): Folder | string {
    this.count++;
    childrenOf(parent).set(place, child);
    return child;
  }
}

function folderIn(parent: Folder | undefined, path: string): Folder {
  return { path, parent, children: new Map(), unentered: NO_NAMES };
}

function childrenOf(folder: Folder): Folder["children"] {
  for (const name of folder.unentered) folder.children.set(placeOf(name), name);
  folder.unentered = NO_NAMES;
  return folder.children;
}

function freePlace(parent: Folder, name: string, path: string): string {
  const place = placeOf(name);
  const rival = childrenOf(parent).get(place);
  if (!rival) return place;
  throw collision(typeof rival === "string" ? pathIn(parent.path, rival) : rival.path, path);
}

function areSafeIn(folder: string, names: readonly string[]): boolean {
  if (folder !== "" && unsafeBecause(folder)) return false;
  return names.every(
    (name) => folder.length + name.length < MAX_PATH_LENGTH && !unsafeBecause(name),
  );
}

/** The names in one directory are distinct, which is enough if each is its own place. */
function haveDistinctPlaces(names: readonly string[]): boolean {
  const joined = names.join("/");
  const places = placeOf(joined);
  return places === joined || new Set(places.split("/")).size === names.length;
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
      const child: Folder | string | undefined =
        folder && childrenOf(folder).get(places[index] as string);
      folder = typeof child === "object" ? child : undefined;
    }
  }
  return undefined;
}
