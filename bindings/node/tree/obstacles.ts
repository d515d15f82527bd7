/** All that keeps a directory from being packed, so that one attempt shows everything to mend. */
import { grouped } from "../../../sdk/base/characters.ts";
import { AmpouleError, type ErrorCode } from "../../../sdk/base/errors/index.ts";
import { diskError } from "../files.ts";

const MAX_IN_MESSAGE = 20;

export interface Obstacle {
  path: string;
  code: ErrorCode;
  message: string;
  hint: string | null;
}

export class Obstacles {
  readonly #found: { path: string; error: AmpouleError }[] = [];

  get isEmpty(): boolean {
    return this.#found.length === 0;
  }

  /** Runs a step on a path. If it is refused, that is an obstacle. */
  attempt(path: string, step: () => void): void {
    try {
      step();
    } catch (cause) {
      this.add(path, cause);
    }
  }

  /** Takes what a step on a path threw. Anything but a refusal or a system error is thrown again. */
  add(path: string, cause: unknown): void {
    const error = diskError(`read ${path}`, cause);
    if (!(error instanceof AmpouleError)) throw error;
    this.#found.push({ path, error });
  }

  /** It has the code of the first obstacle, and all of them in `details.obstacles`. */
  refusal(): AmpouleError | undefined {
    const [first, second] = this.#found;
    if (!first) return undefined;
    const obstacles = this.#found.map(({ path, error: { code, message, hint } }): Obstacle => {
      return { path, code, message, hint: hint ?? null };
    });
    const { code, message, hint, details } = first.error;
    const context = { hint: second ? undefined : hint, details: { ...details, obstacles } };
    return new AmpouleError(code, second ? summaryOf(obstacles) : message, context);
  }
}

export function describeObstacle({ message, hint }: Obstacle): string {
  return hint ? `${message} (${hint})` : message;
}

function summaryOf(obstacles: readonly Obstacle[]): string {
  const shown = obstacles.slice(0, MAX_IN_MESSAGE).map(describeObstacle);
  if (obstacles.length > shown.length) shown.push("and more");
  return `${grouped(obstacles.length)} things are in the way: ${shown.join("; ")}`;
}
