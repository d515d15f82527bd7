import core from "../../sdk/engine/generated/core.core.wasm";
import type { Platform } from "../../sdk/engine/platform.ts";
import { webCryptography } from "../web/cryptography.ts";
import { webCurves } from "../web/curves.ts";

/** Cloudflare Workers, which compile WebAssembly only from a static import. */
export const platform: Platform = {
  loadCore: async () => core,
  hostCryptography: webCryptography,
  curves: webCurves,
  allocateUnzeroed: (length) => new Uint8Array(length),
};
