import type { HostCryptography } from "../../sdk/engine/platform.ts";
import { HashThread } from "./hash-thread.ts";

const GCM = "aes-256-gcm";

/** Loading the module takes longer than all the hashing of a small capsule, so it waits for need. */
export const crypto = (): typeof import("node:crypto") => process.getBuiltinModule("node:crypto");

/** node:crypto, which unlike WebCrypto neither copies its input nor waits for a thread. */
export function nodeCryptography(): HostCryptography {
  let thread: HashThread | undefined;
  return {
    fasterFrom: { sha256: 512, hmac: 1024, gcm: 1024 },
    worthLoadingAfter: 16_384,

    async sha256(...chunks) {
      if (chunks.length === 1) return hashAtOnce(chunks[0] as Uint8Array);
      const hash = crypto().createHash("sha256");
      for (const chunk of chunks) hash.update(chunk);
      return plain(hash.digest());
    },

    streamSha256() {
      const hash = crypto().createHash("sha256");
      return {
        update: (piece) => void hash.update(piece),
        end() {
          const digest = plain(hash.digest());
          return async () => digest;
        },
      };
    },

    sha256OnThread() {
      thread ??= new HashThread();
      return thread.begin();
    },

    async hmacSha256(key, ...chunks) {
      const hmac = crypto().createHmac("sha256", key);
      for (const chunk of chunks) hmac.update(chunk);
      return plain(hmac.digest());
    },

    async seal(key, nonce, aad, plaintext) {
      const cipher = crypto().createCipheriv(GCM, key, nonce).setAAD(aad);
      const ciphertext = plain(cipher.update(plaintext));
      cipher.final();
      return { ciphertext, tag: plain(cipher.getAuthTag()) };
    },

    async open(key, nonce, aad, ciphertext, tag) {
      const decipher = crypto().createDecipheriv(GCM, key, nonce).setAAD(aad).setAuthTag(tag);
      const plaintext = plain(decipher.update(ciphertext));
      try {
        decipher.final();
        return plaintext;
      } catch {
        plaintext.fill(0);
        return undefined;
      }
    },
  };
}

/** For a small input, a Hash object and a Buffer for its digest cost twice as much as the hashing. */
function hashAtOnce(bytes: Uint8Array): Uint8Array {
  const text = crypto().hash("sha256", bytes, "binary");
  const digest = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) digest[index] = text.charCodeAt(index);
  return digest;
}

/** A Buffer's `slice` and `toString` differ from an array's, and it may be part of a shared pool. */
export function plain(bytes: Uint8Array): Uint8Array {
  return bytes.length === bytes.buffer.byteLength
    ? new Uint8Array(bytes.buffer)
    : new Uint8Array(bytes);
}
