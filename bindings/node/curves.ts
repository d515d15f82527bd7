import { Buffer } from "node:buffer";
import type { JsonWebKey, KeyObject } from "node:crypto";
import { type CurveName, type Curves, pkcs8 } from "../../sdk/engine/curves.ts";
import { crypto, plain } from "./cryptography.ts";

/** On the calling thread: the trip to WebCrypto's thread pool and back costs as much as the curve. */
export const nodeCurves: Curves = {
  async ed25519Signer(seed) {
    const { privateKey, publicKey } = importPair("Ed25519", seed);
    return { publicKey, sign: async (message) => plain(crypto().sign(null, message, privateKey)) };
  },

  async verifyEd25519(publicKey, message, signature) {
    return crypto().verify(null, message, importPublic("Ed25519", publicKey), signature);
  },

  async x25519Pair(secret) {
    const { privateKey, publicKey } = secret ? importPair("X25519", secret) : freshPair();
    return {
      publicKey,
      multiply: async (point) =>
        plain(crypto().diffieHellman({ privateKey, publicKey: importPublic("X25519", point) })),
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

function freshPair(): Pair {
  const pair: unknown = crypto().generateKeyPairSync("x25519", { publicKeyEncoding: JWK });
  const { privateKey, publicKey } = pair as { privateKey: KeyObject; publicKey: JsonWebKey };
  return { privateKey, publicKey: rawOf(publicKey) };
}

/** The one format that does not go through OpenSSL's decoders, which are slow. */
const JWK = { format: "jwk" } as const;

function importPublic(crv: CurveName, raw: Uint8Array): KeyObject {
  const x = Buffer.from(raw).toString("base64url");
  return crypto().createPublicKey({ format: "jwk", key: { kty: "OKP", crv, x } });
}

function rawOf({ x = "" }: JsonWebKey): Uint8Array {
  return plain(Buffer.from(x, "base64url"));
}
