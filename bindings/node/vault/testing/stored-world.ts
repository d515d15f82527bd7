import { join } from "node:path";
import { onTestFinished } from "vitest";
import { scratch } from "../../../../testing/scratch.ts";
import { memberOf, passphrase, passphraseCost } from "../../../../testing/vault/world.ts";
import { createIdentity, createVaultIn } from "../index.ts";

/** A vault in a scratch directory, with its keeper and a local worker. */
export async function createStoredWorld(options = {}) {
  const home = scratch();
  const directory = join(home, "vault");
  const [keeper, worker] = [await createIdentity(), await createIdentity()];
  const founders = { keeper: keeper.card, worker: worker.card };
  const { vault, recoveryKey } = await createVaultIn(directory, {
    passphrase,
    passphraseCost,
    ...founders,
    ...options,
  });
  onTestFinished(vault.close);
  return {
    home,
    directory,
    vault,
    recoveryKey,
    keeper: await memberOf(vault, keeper),
    worker: await memberOf(vault, worker),
  };
}
