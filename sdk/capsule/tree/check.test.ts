import fc from "fast-check";
import { expect, test } from "vitest";
import { pathIn } from "../paths.ts";
import { TreeCheck } from "./check.ts";

const NAMES = ["a", "A", "b", "é", "e\u0301", "ß", "ss", "nul", "a.", "x".repeat(255)];

function refusalOf(check, entry) {
  try {
    check.add(entry);
    return [];
  } catch ({ message }) {
    return [message];
  }
}

test("a folder's files get the same verdicts at once as one by one", () => {
  const name = fc.constantFrom(...NAMES);
  const path = fc.array(name, { maxLength: 2 }).map((names) => names.join("/"));
  const folder = fc.oneof({ arbitrary: path, weight: 9 }, fc.constant(`${"d/".repeat(384)}d`));
  const listing = fc.array(fc.tuple(folder, fc.uniqueArray(name, { maxLength: 3 })));
  let atOnce = 0;
  const property = fc.property(listing, path, (folders, linkName) => {
    const judge = (tryAtOnce) => {
      const check = new TreeCheck();
      const refusals = folders.flatMap(([folder, names]) =>
        tryAtOnce(check, folder, names)
          ? []
          : names.flatMap((name) => refusalOf(check, { type: "file", name: pathIn(folder, name) })),
      );
      const link = refusalOf(check, { type: "link", name: linkName, target: "a/../b" });
      return [refusals, link, check.count];
    };
    const quick = judge((check, folder, names) => {
      const isAdded = check.tryAddingFiles(folder, names);
      if (isAdded && names.length > 1) atOnce++;
      return isAdded;
    });
    expect(quick).toEqual(judge(() => false));
  });
  fc.assert(property, { numRuns: 1000 });
  expect(atOnce).toBeGreaterThan(100);
});
