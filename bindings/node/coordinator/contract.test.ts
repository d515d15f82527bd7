import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describeContract } from "../../../testing/coordinator/contract.ts";
import { embedCoordinator, openSqlite } from "./index.ts";

describeContract("embedded", async (quotas) => {
  const directory = mkdtempSync(join(tmpdir(), "ampoule-"));
  const vaults = new Map();
  function open(vaultId, vaultKey) {
    const sql = openSqlite(join(directory, vaultId), { durable: false });
    vaults.set(vaultId, { sql, vaultKey, embedded: embedCoordinator(sql, { vaultKey, quotas }) });
  }
  const closeAll = () => vaults.forEach(({ sql }) => void sql.close());
  return {
    register: (vaultId, keys) => open(vaultId, keys.publicKey),
    // Looked up at each call, so that a caller outlives a restart as it would on a network.
    connect: (vaultId, keys) =>
      new Proxy({}, { get: (_, call) => vaults.get(vaultId).embedded.as(keys.publicKey)[call] }),
    restart() {
      closeAll();
      for (const [vaultId, { vaultKey }] of vaults) open(vaultId, vaultKey);
    },
    stop() {
      closeAll();
      rmSync(directory, { recursive: true });
    },
  };
});
