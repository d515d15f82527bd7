import { Buffer } from "node:buffer";
import type { JsonWebKey, KeyObject } from "node:crypto";
import { concat, totalLength } from "../../sdk/base/bytes.ts";
import { Memo } from "../../sdk/base/memo.ts";
import { type CurveName, type Curves, pkcs8 } from "../../sdk/engine/curves.ts";
import { crypto, plain } from "./cryptography.ts";

/** A coordinator or a vault hears from the same few signers again and again. These keys are public. */
const verifyingKeys = /* @__PURE__ */ new Memo<KeyObject>(256);

/** From this size, the memory for a copy of a message matters more than the time to load a library. */
const TOO_LONG_TO_JOIN = 2 ** 25;

/** On the calling thread: the trip to WebCrypto's thread pool and back costs as much as the curve. */
export const nodeCurves: Curves = {
  async ed25519Signer(seed) {
    const { privateKey, publicKey } = importPair("Ed25519", seed);
    return { publicKey, sign: async (message) => plain(crypto().sign(null, message, privateKey)) };
  },

  async verifyEd25519(publicKey, message, signature) {
    const pieces = [message].flat();
    if (totalLength(pieces) >= TOO_LONG_TO_JOIN) {
      return (await import("./long-ed25519.ts")).verifyInPieces(publicKey, pieces, signature);
    }
    const x = base64url(publicKey);
    const key = await verifyingKeys.get(x, () => importPublic("Ed25519", x));
    return crypto().verify(null, concat(pieces), key, signature);
  },

  async x25519Pair(secret) {
    const { privateKey, publicKey } = secret ? importPair("X25519", secret) : freshPair();
    return {
      publicKey,
      async multiply(point) {
        const theirs = importPublic("X25519", base64url(point));
        return plain(crypto().diffieHellman({ privateKey, publicKey: theirs }));
      },
    };
  },
};

interface Pair {
  privateKey: KeyObject;
  publicKey: Uint8Array;
}

function importPair(curve: CurveName, secret: Uint8Array): Pair {
  const key = Buffer.from(pkcs8(curve, secret).buffer);
  const privateKey = crypto().createPrivateKey({ key, format: "der", type: "pkcs8" });
  return { privateKey, publicKey: rawOf(crypto().createPublicKey(privateKey).export(JWK)) };
}

/** The public key is encoded at once: to export it afterwards can deadlock Node 20 in a collection. */
function freshPair(): Pair {
  const pair: unknown = crypto().generateKeyPairSync("x25519", { publicKeyEncoding: JWK });
  const { privateKey, publicKey } = pair as { privateKey: KeyObject; publicKey: JsonWebKey };
  return { privateKey, publicKey: rawOf(publicKey) };
}

/** The one format that does not go through OpenSSL's decoders, which are slow. */
const JWK = { format: "jwk" } as const;

function importPublic(crv: CurveName, x: string): KeyObject {
  return crypto().createPublicKey({ format: "jwk", key: { kty: "OKP", crv, x } });
}

function base64url(bytes: Uint8Array): string {
  return Buffer.from(bytes).toString("base64url");
}

function rawOf({ x = "" }: JsonWebKey): Uint8Array {
  return plain(Buffer.from(x, "base64url"));
}
