import { AmpouleError } from "../base/errors/index.ts";
import { instantiate, type Root } from "./generated/core.js";

/** How much of a long input is in the component's memory at once. */
export const WINDOW_SIZE: number = 48 * 1024;

/** WebAssembly memory never shrinks, so an instance that has grown past this is let go. */
const MAX_IDLE_MEMORY = 32 * 1024 * 1024;

/** The part of the canonical ABI that is called without jco's glue, to avoid its copies. */
interface CanonicalExports {
  memory: WebAssembly.Memory;
  cabi_realloc(pointer: number, oldSize: number, align: number, newSize: number): number;
}
type CanonicalFunction = (...numbers: number[]) => number;
type Exported = Record<"call" | "postReturn", CanonicalFunction>;

interface Instance {
  interfaces: Root;
  canonical: CanonicalExports & Record<string, CanonicalFunction>;
  /** A function of the component's interfaces, by a name such as `"base64#encode"`. */
  exported(name: string): Exported;
}

/**
 * The one way into the core component. A task is synchronous from its first call to its last, so
 * no two callers ever share the component's state. One that begins inside another gets an instance
 * of its own.
 */
export class Bridge {
  readonly #module: WebAssembly.Module;
  #idle: Instance | undefined;

  constructor(module: WebAssembly.Module) {
    this.#module = module;
  }

  /** The memory of the instance that the next task will use, if there is one yet. */
  get memory(): WebAssembly.Memory | undefined {
    return this.#idle?.canonical.memory;
  }

  /**
   * Runs a task on the component's typed interfaces, which copy lists in and out. `view` spares
   * that copy for a `func() -> list<u8>` whose result is retained memory, such as
   * `"zstd#content"`. What it gives is valid until the next call.
   */
  run<T>(task: (interfaces: Root, view: (name: string) => Uint8Array) => T): T {
    return this.#use(({ interfaces, canonical, exported }) =>
      task(interfaces, (name) => {
        const { call, postReturn } = exported(name);
        const result = viewOfList(canonical.memory, call());
        postReturn(0);
        return result;
      }),
    );
  }

  /**
   * Runs a task that calls one `func(list<u8>) -> list<u8>` over and over, such as
   * `"base64#encode"`, on at most `capacity` bytes each time. The function must work in place,
   * within that capacity.
   */
  stream<T>(name: string, capacity: number, task: (window: Window) => T): T {
    return this.#use(({ canonical, exported }) => {
      const { call, postReturn } = exported(name);
      const result = task(new Window(canonical, call, capacity));
      postReturn(0);
      return result;
    });
  }

  /**
   * Calls one `func(list<u8>)`, such as `"envelope#read-headers"`, and leaves the reading of its
   * result to `lift`. That is given the memory, and the addresses of the result and the argument.
   */
  callOnce<T>(
    name: string,
    input: Uint8Array,
    lift: (memory: DataView, result: number, argument: number) => T,
  ): T {
    return this.#use(({ canonical, exported }) => {
      const { call, postReturn } = exported(name);
      const argument = canonical.cabi_realloc(0, 0, 1, input.length);
      new Uint8Array(canonical.memory.buffer, argument).set(input);
      const result = call(argument, input.length);
      const lifted = lift(new DataView(canonical.memory.buffer), result, argument);
      postReturn(0);
      return lifted;
    });
  }

  /** An instance is kept only if its task ends normally, so a failure cannot reach a later one. */
  #use<T>(task: (instance: Instance) => T): T {
    let instance = this.#idle;
    this.#idle = undefined;
    try {
      instance ??= this.#instantiate();
      const result = task(instance);
      if (instance.canonical.memory.buffer.byteLength <= MAX_IDLE_MEMORY) this.#idle = instance;
      return result;
    } catch (error) {
      if (instance) new Uint8Array(instance.canonical.memory.buffer).fill(0);
      throw explain(error);
    }
  }

  #instantiate(): Instance {
    const instance = new WebAssembly.Instance(this.#module);
    const interfaces = instantiate(
      () => this.#module,
      {},
      () => instance,
    );
    const canonical = instance.exports as Instance["canonical"];
    // Building and looking up the long names would cost more than a short call.
    const known: Record<string, Exported> = {};
    const exported = (name: string): Exported =>
      (known[name] ??= {
        call: canonical[`ampoule:core/${name}`] as CanonicalFunction,
        postReturn: canonical[`cabi_post_ampoule:core/${name}`] as CanonicalFunction,
      });
    return { interfaces, canonical, exported };
  }
}

/**
 * One argument buffer that is used for many calls, which saves an allocation, a copy and a wipe for
 * each. It is a class because V8 drops a closure's optimised code once that closure is collected.
 */
export class Window {
  readonly #memory: WebAssembly.Memory;
  readonly #function: CanonicalFunction;
  readonly #address: number;
  readonly #bytes: Uint8Array;

  constructor(canonical: CanonicalExports, exported: CanonicalFunction, capacity: number) {
    this.#memory = canonical.memory;
    this.#function = exported;
    this.#address = canonical.cabi_realloc(0, 0, 1, capacity);
    this.#bytes = new Uint8Array(canonical.memory.buffer, this.#address, capacity);
  }

  /** The result is a view, which lasts until the next call. */
  call(input: Uint8Array): Uint8Array {
    this.#bytes.set(input);
    return viewOfList(this.#memory, this.#function(this.#address, input.length));
  }
}

/** A list is returned as the address of its pointer and length. */
function viewOfList({ buffer }: WebAssembly.Memory, address: number): Uint8Array {
  const list = new DataView(buffer, address);
  return new Uint8Array(buffer, list.getUint32(0, true), list.getUint32(4, true));
}

/** The kernels trap, and the host refuses an allocation, only for want of memory. */
function explain(error: unknown): unknown {
  if (!(error instanceof WebAssembly.RuntimeError || error instanceof RangeError)) return error;
  return new AmpouleError("LIMIT_EXCEEDED", "there is not enough memory for this input", {
    hint: "use a smaller input, or give the process more memory",
    cause: error,
  });
}

/**
 * The outcome of a function that returns a WIT `result`. jco throws its error case, which would end
 * the task as a failure and cost the instance.
 */
export function resultOf<T, E>(call: () => T): { ok: T } | { error: E } {
  try {
    return { ok: call() };
  } catch (error) {
    if (error instanceof Error && "payload" in error) return { error: error.payload as E };
    throw error;
  }
}

/** Visits `bytes` a window at a time. */
export function forEachWindow(
  bytes: Uint8Array,
  visit: (window: Uint8Array, offset: number) => void,
): void {
  for (let offset = 0; offset < bytes.length; offset += WINDOW_SIZE) {
    visit(
      bytes.length <= WINDOW_SIZE ? bytes : bytes.subarray(offset, offset + WINDOW_SIZE),
      offset,
    );
  }
}
