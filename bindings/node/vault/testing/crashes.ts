import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import fc from "fast-check";
import { expect } from "vitest";
import { memberOf, passphrase } from "../../../../testing/vault/world.ts";
import { openVaultIn } from "../index.ts";
import { createStoredWorld } from "./stored-world.ts";

const writerPath = join(import.meta.dirname, "writer.mjs");

/** A vault on disk, processes that write to it, and a check that it holds all they were promised. */
export async function createArena() {
  const { directory, vault, keeper, worker } = await createStoredWorld();
  await keeper.admit([keeper.home], [worker]);
  const counter = (await keeper.put("Counter", "")).id;
  vault.close();
  const setupFile = `${directory}.json`;
  const identities = { keeper: keeper.identity, worker: worker.identity };
  writeFileSync(
    setupFile,
    JSON.stringify({ directory, passphrase, space_id: keeper.home, counter, ...identities }),
  );
  const facts = [];

  /** Runs a writer for so many rounds, or kills it some time after its nth line. */
  async function write(
    name,
    { rounds, killAfter },
    command = (...args) => [process.execPath, args],
  ) {
    const [program, args] = command(
      writerPath,
      setupFile,
      name,
      `${rounds ?? Number.POSITIVE_INFINITY}`,
    );
    const child = spawn(program, args, { stdio: ["ignore", "pipe", "inherit"] });
    let lines = 0;
    createInterface(child.stdout).on("line", (line) => {
      facts.push(JSON.parse(line));
      if (++lines === killAfter?.lines) setTimeout(() => child.kill("SIGKILL"), killAfter.ms);
    });
    expect(await once(child, "close")).toEqual(killAfter ? [null, "SIGKILL"] : [0, null]);
  }

  async function verify() {
    const reopened = await openVaultIn(directory, { passphrase });
    try {
      await reopened.check();
      await expectEveryFact(await memberOf(reopened, keeper.identity), facts, counter);
    } finally {
      reopened.close();
    }
  }

  return { write, verify, facts };
}

export function killMoments(count) {
  return fc.sample(
    fc.noBias(fc.record({ lines: fc.integer({ min: 1, max: 5 }), ms: fc.nat(40) })),
    count,
  );
}

async function expectEveryFact(keeper, facts, counter) {
  const list = async (op, query) => {
    const { items, next } = await keeper.send(op, { limit: 1000, ...query });
    return next ? [...items, ...(await list(op, { ...query, after: next }))] : items;
  };
  const records = new Map((await list("record.list")).map((record) => [record.id, record]));
  const jobs = new Map((await list("work.list")).map((job) => [job.id, job]));
  const counts = await list("record.history", { record_id: counter });
  for (const fact of facts) {
    if (fact.record) expect(records.get(fact.record)?.bytes).toBe(fact.bytes);
    if (fact.deleted) expect(records.has(fact.deleted)).toBe(false);
    if (fact.counted) expect(counts[fact.counted - 1]?.bytes).toBe(fact.name.length);
    if (fact.committed) expect((await keeper.job(fact.committed)).result?.output).toBe(fact.output);
    if (fact.accepted) expect(jobs.get(fact.accepted).state).toBe("completed");
  }
  for (const kind of ["counted", "committed", "accepted"]) {
    const claims = facts.flatMap((fact) => fact[kind] ?? []);
    expect(new Set(claims).size).toBe(claims.length);
  }
  const titles = (things) => things.map(({ title }) => title).sort();
  const results = [...records.values()].filter(({ kind }) => kind === "result");
  expect(titles(results)).toEqual(
    titles([...jobs.values()].filter(({ state }) => state === "completed")),
  );
}
