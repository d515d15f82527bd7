import { type CoordinatorHandler, routes } from "../../sdk/coordinator/http/routes.ts";
import { createCoordinatorHandler } from "../../sdk/coordinator/http/server.ts";
import type { Quotas } from "../../sdk/coordinator/quotas.ts";
import { type DurableStorage, durableSql } from "./durable-sql.ts";

/** The bindings and variables of the coordinator's Worker. */
export interface CoordinatorEnv {
  /** The namespace of {@link VaultCoordinator}. */
  AMPOULE_VAULTS: {
    getByName(name: string): { fetch(request: Request): Promise<Response> };
  };
  /** A secret. Without it, no new vault is taken. */
  AMPOULE_OPERATOR_TOKEN?: string;
  /** A JSON variable, or its text. */
  AMPOULE_QUOTAS?: Partial<Quotas> | string;
  /** `"errors"` logs only the requests that did not succeed. */
  AMPOULE_LOG?: string;
}

/** One vault's coordinator, as a SQLite-backed Durable Object. */
export class VaultCoordinator {
  readonly #handler: CoordinatorHandler;

  constructor(state: { storage: DurableStorage }, env: CoordinatorEnv) {
    const sql = durableSql(state.storage);
    const quotas = env.AMPOULE_QUOTAS;
    this.#handler = createCoordinatorHandler({
      database: () => sql,
      operatorToken: env.AMPOULE_OPERATOR_TOKEN,
      quotas: typeof quotas === "string" ? JSON.parse(quotas) : quotas,
      onEvent: (event) => {
        if (event.code || env.AMPOULE_LOG !== "errors") console.log(JSON.stringify(event));
      },
    });
  }

  /** Serves the requests that {@link coordinatorWorker} passes on. */
  fetch(request: Request): Promise<Response> {
    return this.#handler.fetch(request);
  }
}

const passOn = /* @__PURE__ */ routes<CoordinatorEnv>(({ vaultId }, request, env) =>
  env.AMPOULE_VAULTS.getByName(vaultId).fetch(request),
);

/** The Worker in front of the Durable Objects: it passes each request to its vault's. */
export const coordinatorWorker: {
  fetch(request: Request, env: CoordinatorEnv): Promise<Response>;
} = {
  fetch: passOn,
};
