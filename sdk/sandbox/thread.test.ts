import { getEventListeners } from "node:events";
import { setTimeout } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { python } from "../../testing/sandbox/programs.ts";
import { createSandbox } from "./index.ts";
import { ThreadedMachine } from "./thread.ts";

const ECHO = python("return payload");
const ENDLESS = python("while True: pass");
const limits = { fuel: Number.MAX_SAFE_INTEGER };
const codeOf = (run) =>
  run.then(
    () => "ran",
    (error) => error.code,
  );

async function open(thread) {
  const sandbox = await createSandbox({ thread });
  onTestFinished(() => sandbox.close());
  return sandbox;
}

describe.each(["current", "worker"])("on the %s thread", (thread) => {
  test("calls made together each get their own result", async () => {
    const sandbox = await open(thread);
    const runs = [1, 2, 3].map((payload) => sandbox.run(ECHO, payload));
    expect((await Promise.all(runs)).map(({ output }) => output)).toEqual([1, 2, 3]);
  });

  test("a run that is cancelled before its turn never starts", async () => {
    const sandbox = await open(thread);
    const controller = new AbortController();
    const runs = [
      sandbox.run(ECHO, 1),
      sandbox.run(ENDLESS, {}, { limits, signal: controller.signal }),
      sandbox.run(ENDLESS, {}, { limits, signal: AbortSignal.abort() }),
      sandbox.run(ECHO, 2),
    ].map(codeOf);
    controller.abort();
    expect(await Promise.all(runs)).toEqual(["ran", "ABORTED", "ABORTED", "ran"]);
  });

  test("a finished run leaves no listener on its signal", async () => {
    const { signal } = new AbortController();
    await (await open(thread)).run(ECHO, 1, { signal });
    expect(getEventListeners(signal, "abort")).toEqual([]);
  });

  test("a closed sandbox refuses to run", async () => {
    const sandbox = await open(thread);
    await sandbox.close();
    expect(await codeOf(sandbox.run(ECHO, 1))).toBe("SANDBOX_UNAVAILABLE");
  });
});

test("a signal stops a run on a worker thread, and the next one is as if it had never been", async () => {
  const sandbox = await open("worker");
  const before = await sandbox.run(ECHO, 1);
  const stopped = codeOf(sandbox.run(ENDLESS, {}, { limits, signal: AbortSignal.timeout(50) }));
  const after = sandbox.run(ECHO, 1);
  expect(await stopped).toBe("ABORTED");
  expect(await after).toEqual(before);
  expect(before).toEqual(await (await open("current")).run(ECHO, 1));
});

test("closing stops a run on a worker thread", async () => {
  const sandbox = await open("worker");
  const running = codeOf(sandbox.run(ENDLESS, {}, { limits }));
  await setTimeout(50);
  await sandbox.close();
  expect(await running).toBe("SANDBOX_UNAVAILABLE");
});

test("a thread that cannot be stopped midway gets its fuel in steps, up to the limit", async () => {
  const given = [];
  const machine = new ThreadedMachine({}, (_, { onAnswer }) => ({
    stopsMidway: false,
    ask({ job: { limits } }) {
      given.push(limits.fuel);
      onAnswer({ report: { ending: "fuel-exhausted", fuel: limits.fuel } });
    },
  }));
  expect((await machine.run({ limits: { fuel: 1e9 } })).fuel).toBe(1e9);
  expect(given).toEqual([1e8, 4e8, 1e9]);
});
