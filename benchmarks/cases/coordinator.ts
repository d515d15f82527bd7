import { type Context, type Figure, KiB, median, quantile, scenario } from "#bench";
import { type Server, servers } from "../../conformance/lanes/coordinator/servers.ts";
import {
  checkResult,
  type DraftedJob,
  type Fleet,
  OPERATOR_TOKEN,
  type Shape,
  startFleet,
} from "./coordinator/fleet.ts";
import { jobParts, timePart } from "./coordinator/parts.ts";

/** Under load, each worker has a job in hand and another on its way. */
const JOBS_IN_FLIGHT_PER_WORKER = 2;

for (const [name, start] of Object.entries(servers)) {
  const startServer = async ({ defer }: Context): Promise<Server> => {
    const server = await start({ operatorToken: OPERATOR_TOKEN });
    defer(server.stop);
    return server;
  };
  scenario(
    `one job, ${name}`,
    async (context) => whenIdle((await startServer(context)).url, name !== "HTTP", context),
    { runtimes: ["node"] },
  );
  scenario(
    `jobs under load, ${name}`,
    async (context) => {
      const { url } = await startServer(context);
      const figures: Figure[] = [];
      for (const shape of shapes(context)) figures.push(...(await underLoad(url, shape, context)));
      return figures;
    },
    { runtimes: ["node"] },
  );
}

function shapes({ quick }: Context): Shape[] {
  if (quick) return [{ vaults: 2, workers: 2, jobs: 8 }];
  return [1, 50].flatMap((vaults) => [1, 4].map((workers) => ({ vaults, workers, jobs: 300 })));
}

/** The first third of the jobs warm every process up, and are not counted. */
function warmUpAndRest({ jobs }: Fleet): [DraftedJob[], DraftedJob[]] {
  const third = Math.floor(jobs.length / 3);
  return [jobs.slice(0, third), jobs.slice(third)];
}

/** One job at a time. Each is followed by one of each of its parts, so both meet the same noise. */
async function whenIdle(url: string, syncsRequests: boolean, context: Context): Promise<Figure[]> {
  const shape = { vaults: 1, workers: 1, jobs: context.quick ? 3 : 450 };
  const fleet = await startFleet(url, context.scratch, shape);
  context.defer(fleet.stop);
  const parts = await jobParts(`${url}/v1/vaults/${fleet.vaultIds[0]}`, syncsRequests, context);
  const [warmUp] = warmUpAndRest(fleet);
  const latencies: number[] = [];
  const timings = parts.map((part) => ({ part, idle: [] as number[], hot: [] as number[] }));
  for (const job of fleet.jobs) {
    latencies.push(await fleet.run(job));
    await checkResult(job);
    for (const { part, idle, hot } of timings) {
      const times = await timePart(part);
      idle.push(times.idle);
      hot.push(times.hot);
    }
  }
  const settled = (all: number[]): number[] => all.slice(warmUp.length);
  const overSum = (when: "idle" | "hot"): number =>
    median(settled(latencies)) / timings.reduce((sum, one) => sum + median(settled(one[when])), 0);
  return [
    ...latencyFigures("activation to proposal", settled(latencies)),
    {
      name: "log for each job, up to its proposal",
      value: (await fleet.logBytes()) / shape.jobs / KiB,
      unit: "KiB",
    },
    ...timings.map(({ part, idle }) => ({
      name: `${part.name} (${part.times})`,
      value: median(settled(idle)),
      unit: "ms",
    })),
    { name: "median over the sum of its parts", value: overSum("idle"), unit: "x", atMost: 2 },
    { name: "the same, with the parts timed in a loop", value: overSum("hot"), unit: "x" },
  ];
}

async function underLoad(url: string, shape: Shape, { scratch }: Context): Promise<Figure[]> {
  const fleet = await startFleet(url, scratch, shape);
  try {
    const [warmUp, jobs] = warmUpAndRest(fleet);
    const inFlight = shape.workers * JOBS_IN_FLIGHT_PER_WORKER;
    await inTurn(warmUp, inFlight, fleet.run);
    const startedAt = performance.now();
    const latencies = await inTurn(jobs, inFlight, fleet.run);
    const seconds = (performance.now() - startedAt) / 1000;
    await inTurn(fleet.jobs, inFlight, checkResult);
    const label = `${counted(shape.vaults, "vault")}, ${counted(shape.workers, "worker")}`;
    return [
      { name: label, value: jobs.length / seconds, unit: "jobs/s" },
      ...latencyFigures(label, latencies),
    ];
  } finally {
    await fleet.stop();
  }
}

async function inTurn<Result>(
  jobs: DraftedJob[],
  atOnce: number,
  work: (job: DraftedJob) => Promise<Result>,
): Promise<Result[]> {
  const waiting = jobs.values();
  const results: Result[] = [];
  const takeTurns = async (): Promise<void> => {
    for (const job of waiting) results.push(await work(job));
  };
  await Promise.all(Array.from({ length: atOnce }, takeTurns));
  return results;
}

function latencyFigures(label: string, latencies: number[]): Figure[] {
  return [
    { name: `${label}: median`, value: median(latencies), unit: "ms" },
    { name: `${label}: 99th percentile`, value: quantile(latencies, 0.99), unit: "ms" },
  ];
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
