// Against capsules that the Python package made from our inputs, and what it said about them.
import { describe, expect, test } from "vitest";
import { PACKINGS } from "../../testing/receiver/python-inputs.ts";
import { createReference, pack, verify } from "../index.ts";
import recorded from "./fixtures/agentcapsule-0.1.4.json";

const asText = (files) => files.map(({ name, data }) => [name, Buffer.from(data).toString("hex")]);

describe.each(["auto", "wasm"])("on the %s engine", (engine) => {
  test.each(PACKINGS)("its capsule gives our files and its reports: $name", async (packing) => {
    const { capsule, reference, verify: report } = recorded[packing.name];
    const verified = await verify(capsule, { ...packing.openOptions, engine });
    expect(asText(verified.files)).toEqual(asText([packing.input].flat()));
    expect(verified.report).toMatchObject(report);
    expect(await createReference(capsule, { uri: reference.capsule_uri, engine })).toEqual(
      reference,
    );
  });

  // A fresh nonce, or another zstd encoder, gives other bytes.
  const repeatable = PACKINGS.filter(({ name }) => !/zstd|encrypted/.test(name));

  test.each(repeatable)(
    "we pack the very same text: $name",
    async ({ name, input, packOptions }) => {
      const { capsule, reference } = recorded[name];
      const createdAt = new Date(reference.created_at);
      expect(await pack(input, { ...packOptions, createdAt, engine })).toBe(capsule);
    },
  );
});
