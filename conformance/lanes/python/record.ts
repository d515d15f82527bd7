// Has the Python package pack our inputs, and stores what it made and reported as a fixture:
//   npx tsx conformance/lanes/python/record.ts
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "#harness";
import { PACKINGS } from "../../../testing/receiver/python-inputs.ts";
import { openWorkspace } from "./workspace.ts";

const { theirs, read, close } = await openWorkspace();
const recorded = {};
for (const { name, packFlags, openFlags } of PACKINGS) {
  await theirs(`pack ${packFlags} --out capsule.txt`);
  const report = async (line) => JSON.parse((await theirs(`${line} --json`)).stdout);
  recorded[name] = {
    capsule: read("capsule.txt"),
    verify: await report(`verify capsule.txt ${openFlags}`),
    reference: await report("reference capsule.txt --uri https://files.example/capsule.txt"),
  };
}
await close();
const lines = Object.entries(recorded).map((entry) =>
  entry.map((half) => JSON.stringify(half)).join(":"),
);
writeFileSync(
  join(root, "sdk/receiver/fixtures/agentcapsule-0.1.4.json"),
  `{\n${lines.join(",\n")}\n}\n`,
);
