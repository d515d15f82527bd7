// A WebAssembly module as objects that the steps of the build can edit.

import { Reader, Writer } from "./binary.ts";
import { type Instruction, readInstructions, writeInstructions } from "./instructions.ts";

export interface Signature {
  readonly parameters: readonly number[];
  readonly results: readonly number[];
}

export interface Func {
  readonly signature: Signature;
  /** The types of the locals that follow the parameters. */
  locals: number[];
  body: readonly Instruction[];
  /** The name under which it is imported. Until it loses this, it has no body. */
  imported?: string | undefined;
}

export interface Global {
  readonly type: number;
  readonly mutable: boolean;
  initial: readonly Instruction[];
  readonly imported?: string | undefined;
}

export interface Export {
  readonly name: string;
  readonly kind: number;
  readonly index: number;
}

export interface Module {
  types: Signature[];
  functions: Func[];
  globals: Global[];
  exports: Export[];
  /** The table and what fills it, still encoded. Functions keep their indices, so both stay true. */
  table?: Uint8Array;
  elements?: Uint8Array;
  memoryPages: number;
  start?: number;
  /** Passive segments. The data of a module that is read is not kept: a snapshot replaces it. */
  data: Uint8Array[];
}

export const Kind = { function: 0, table: 1, memory: 2, global: 3 } as const;

const Section = {
  type: 1,
  import: 2,
  function: 3,
  table: 4,
  memory: 5,
  global: 6,
  export: 7,
  start: 8,
  element: 9,
  code: 10,
  data: 11,
  dataCount: 12,
} as const;

const HEADER = [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
const FUNCTION_TYPE = 0x60;
const NO_MAXIMUM = 0;
const PASSIVE = 1;

export function item<T>(items: readonly T[], index: number): T {
  const found = items[index];
  if (found === undefined) throw new Error(`nothing has the index ${index}`);
  return found;
}

/** The type of each local by its index, parameters included. */
export function localTypes(func: Func): number[] {
  return [...func.signature.parameters, ...func.locals];
}

/** Gives the function one more local, and returns its index. */
export function addLocal(func: Func, type: number): number {
  return func.signature.parameters.length + func.locals.push(type) - 1;
}

/** Adds a function without parameters or results for a later step to supply. Returns its index. */
export function addImport(module: Module, imported: string): number {
  const signature = { parameters: [], results: [] };
  return module.functions.push({ signature, locals: [], body: [], imported }) - 1;
}

/** The index of a signature among the module's types, to which it is added if it is new. */
function typeIndex(module: Module, signature: Signature): number {
  const known = module.types.indexOf(signature);
  return known >= 0 ? known : module.types.push(signature) - 1;
}

export function readModule(bytes: Uint8Array): Module {
  const sections = new Map<number, Uint8Array>();
  const whole = new Reader(bytes.subarray(HEADER.length));
  while (!whole.done) sections.set(whole.byte(), whole.sized());

  const readSection = <T>(id: number, readItem: (reader: Reader) => T): T[] => {
    const reader = new Reader(sections.get(id) ?? Uint8Array.of(0));
    return reader.vector(() => readItem(reader));
  };

  const module: Module = {
    types: readSection(Section.type, readSignature),
    functions: [],
    globals: [],
    exports: readSection(Section.export, (reader) => ({
      name: reader.name(),
      kind: reader.byte(),
      index: reader.unsigned(),
    })),
    table: sections.get(Section.table),
    elements: sections.get(Section.element),
    memoryPages: readSection(Section.memory, readMemoryPages)[0] ?? 0,
    data: [],
  };
  readSection(Section.import, (reader) => readImport(reader, module));
  module.globals.push(...readSection(Section.global, readGlobal));
  const bodies = readSection(Section.code, (reader) => reader.sized());
  readSection(Section.function, (reader) => reader.unsigned()).forEach((type, index) => {
    module.functions.push(readFunction(item(bodies, index), item(module.types, type)));
  });
  return module;
}

function readSignature(reader: Reader): Signature {
  reader.byte();
  return { parameters: [...reader.sized()], results: [...reader.sized()] };
}

function readMemoryPages(reader: Reader): number {
  if (reader.byte() !== NO_MAXIMUM) throw new Error("a memory with a maximum is not supported");
  return reader.unsigned();
}

function readImport(reader: Reader, module: Module): void {
  reader.name();
  const imported = reader.name();
  const kind = reader.byte();
  if (kind === Kind.function) {
    const signature = item(module.types, reader.unsigned());
    module.functions.push({ signature, locals: [], body: [], imported });
  } else if (kind === Kind.global) {
    module.globals.push({ type: reader.byte(), mutable: !!reader.byte(), initial: [], imported });
  } else {
    throw new Error(`${imported} is neither a function nor a global`);
  }
}

function readGlobal(reader: Reader): Global {
  return { type: reader.byte(), mutable: !!reader.byte(), initial: readInstructions(reader) };
}

function readFunction(bytes: Uint8Array, signature: Signature): Func {
  const reader = new Reader(bytes);
  const runs = reader.vector(() => new Array<number>(reader.unsigned()).fill(reader.byte()));
  return { signature, locals: runs.flat(), body: readInstructions(reader) };
}

/** There is no way to write an import: a module that still has one is refused. */
export function writeModule(module: Module): Uint8Array {
  const { functions, globals, exports, table, elements, start, data } = module;
  const unresolved = [...functions, ...globals].find(({ imported }) => imported !== undefined);
  if (unresolved) throw new Error(`${unresolved.imported} is still imported`);
  const functionTypes = functions.map(({ signature }) => typeIndex(module, signature));

  const whole = new Writer().bytes(HEADER);
  const writeSection = (id: number, content: Uint8Array) => whole.byte(id).sized(content);
  const writeVector = <T>(id: number, items: T[], write: (writer: Writer, item: T) => unknown) => {
    const writer = new Writer();
    writeSection(id, writer.vector(items, (next) => write(writer, next)).finish());
  };

  writeVector(Section.type, module.types, (writer, { parameters, results }) =>
    writer.byte(FUNCTION_TYPE).sized(parameters).sized(results),
  );
  writeVector(Section.function, functionTypes, (writer, type) => writer.unsigned(type));
  if (table) writeSection(Section.table, table);
  writeVector(Section.memory, [module.memoryPages], (writer, pages) =>
    writer.byte(NO_MAXIMUM).unsigned(pages),
  );
  writeVector(Section.global, globals, (writer, { type, mutable, initial }) =>
    writeInstructions(writer.byte(type).byte(Number(mutable)), initial),
  );
  writeVector(Section.export, exports, (writer, { name, kind, index }) =>
    writer.name(name).byte(kind).unsigned(index),
  );
  if (start !== undefined) writeSection(Section.start, new Writer().unsigned(start).finish());
  if (elements) writeSection(Section.element, elements);
  writeSection(Section.dataCount, new Writer().unsigned(data.length).finish());
  writeVector(Section.code, functions, (writer, func) => writer.sized(writeFunction(func)));
  writeVector(Section.data, data, (writer, bytes) => writer.byte(PASSIVE).sized(bytes));
  return whole.finish();
}

function writeFunction({ locals, body }: Func): Uint8Array {
  const runs: { type: number; count: number }[] = [];
  for (const type of locals) {
    const last = runs.at(-1);
    if (last?.type === type) last.count++;
    else runs.push({ type, count: 1 });
  }
  const writer = new Writer();
  writer.vector(runs, ({ type, count }) => writer.unsigned(count).byte(type));
  writeInstructions(writer, body);
  return writer.finish();
}
