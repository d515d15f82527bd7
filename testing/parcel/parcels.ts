import { createCipheriv, createHash, createHmac, generateKeyPairSync, sign } from "node:crypto";
import { packBytes } from "../../sdk/capsule/pack.ts";
import { packParcel, readParcel } from "../../sdk/capsule/parcel/index.ts";
import { verify } from "../../sdk/index.ts";

export const CHUNK = 4 * 2 ** 20;
const HEAD = 50;
const FRAME = 69;

const sha256 = (...parts) => createHash("sha256").update(Buffer.concat(parts)).digest();

/** Gives the bytes in pieces, and records how much was asked for and why it was cancelled. */
export function streamOf(bytes, pieceSize = 2 ** 16) {
  const source = {
    pull(controller) {
      if (stream.given >= bytes.length) return controller.close();
      controller.enqueue(bytes.subarray(stream.given, stream.given + pieceSize));
      stream.given += pieceSize;
    },
    cancel(reason) {
      stream.cancelledFor = reason;
    },
  };
  const stream = Object.assign(new ReadableStream(source, { highWaterMark: 0 }), { given: 0 });
  return stream;
}

export async function packInMemory(entries, options) {
  const pieces = [];
  const sink = new WritableStream({ write: (piece) => void pieces.push(piece) });
  const text = await packParcel(entries, sink, options);
  return { text, parcel: Buffer.concat(pieces) };
}

/** Each entry as a plain object, with a file's content as `data`. */
export async function readAll({ text, parcel }, checks = {}, pieceSize = undefined) {
  const entries = [];
  for await (const entry of readParcel(await verify(text, checks), streamOf(parcel, pieceSize))) {
    const { type, name, executable } = entry;
    entries.push(
      type === "file" ? { type, name, executable, data: Buffer.from(await entry.bytes()) } : entry,
    );
  }
  return entries;
}

/** The head of a parcel, and each of its chunks with its frame. */
export function cutUp(parcel) {
  const chunks = [];
  for (let at = HEAD; at < parcel.length; at += chunks.at(-1).length) {
    chunks.push(parcel.subarray(at, at + FRAME + parcel.readUInt32BE(at + 1)));
  }
  return [parcel.subarray(0, HEAD), ...chunks];
}

export function nonceOf(index, flags) {
  const nonce = Buffer.alloc(12);
  nonce.writeUInt32BE(index, 7);
  nonce[11] = flags;
  return nonce;
}

export function statementOf(index, flags, body) {
  return Buffer.concat([
    Buffer.from("ampoule/parcel/v1/chunk"),
    nonceOf(index, flags),
    sha256(body),
  ]);
}

export function chunkKeyOf(secret) {
  return createHmac("sha256", secret).update("ampoule/parcel/v1/chunk-key\x01").digest();
}

export function encryptChunk(secret, index, flags, content) {
  const cipher = createCipheriv("aes-256-gcm", chunkKeyOf(secret), nonceOf(index, flags));
  return Buffer.concat([cipher.update(content), cipher.final(), cipher.getAuthTag()]);
}

/** Node 20 can deadlock if a generated key is exported only afterwards. */
export const oneTimeKey = () =>
  generateKeyPairSync("ed25519", { publicKeyEncoding: { format: "jwk" } });

/** A parcel of one chunk that may hold anything, written from the manual with node:crypto. */
export async function handMadeParcel(body, facts = {}, { flags = 1, keys = oneTimeKey() } = {}) {
  const publicKey = Buffer.from(keys.publicKey.x, "base64url");
  const head = Buffer.concat([Buffer.from("ampoule/parcel/v1\n"), publicKey]);
  const statement = statementOf(0, flags, body);
  const frame = Buffer.from([flags, 0, 0, 0, 0]);
  frame.writeUInt32BE(body.length, 1);
  const parcel = Buffer.concat([head, frame, sign(null, statement, keys.privateKey), body]);
  const descriptor = {
    bytes: parcel.length,
    digest: sha256(sha256(head), statement).toString("hex"),
    entries: 1,
    executables: 0,
    links: 0,
    public_key: publicKey.toString("base64"),
    secret: null,
    tar_bytes: body.length,
    uri: null,
    ...facts,
  };
  const file = { name: "parcel.json", data: JSON.stringify(descriptor) };
  return { text: (await packBytes(file, {}, { parcel: "v1" })).text, parcel };
}

/** A tar header with a right checksum, and its content. */
export function tarEntry({ name, type = "0", content = "", size, mode = "644", target = "" }) {
  const data = Buffer.from(content);
  const block = Buffer.alloc(512);
  Buffer.from(name).copy(block);
  block.write(mode, 100);
  block.write(size ?? data.length.toString(8), 124);
  block.write(type + target, 156);
  block.write("ustar\x0000", 257);
  return Buffer.concat([withChecksum(block), data, Buffer.alloc(-data.length & 511)]);
}

export function withChecksum(block) {
  const sum = block.fill(" ", 148, 156).reduce((total, byte) => total + byte);
  block.write(`${sum.toString(8).padStart(6, "0")}\0`, 148);
  return block;
}

export const tarOf = (...entries) => Buffer.concat([...entries.map(tarEntry), Buffer.alloc(1024)]);
