import { expect, test } from "vitest";
import {
  createWorld,
  memberOf,
  memoryDatabase,
  outcome,
  passphrase,
} from "../../testing/vault/world.ts";
import { createClient, createVault, openVault } from "./index.ts";

const TABLES = {
  vault_head: ["id", "sealed"],
  vault_pages: ["id", "sealed"],
  vault_log: ["sequence", "bytes"],
};

function rowsOf(sql) {
  return Object.entries(TABLES).flatMap(([table, [key, value]]) =>
    sql
      .all(`SELECT ${key} AS key, ${value} AS value FROM ${table}`)
      .map((row) => ({ table, ...row })),
  );
}

function write(sql, { table, key }, value) {
  sql.run(`DELETE FROM ${table} WHERE ${TABLES[table][0]} = ?`, key);
  if (value) sql.run(`INSERT INTO ${table} VALUES (?, ?)`, key, value);
}

/** A vault of several pages, with its rows from before a revocation and a new revision. */
async function afterRevocation() {
  const world = await createWorld();
  const { sql, keeper } = world;
  const sam = await world.enrol("sam");
  const { id: family } = await keeper.send("space.create", { title: "Family", shared: true });
  await keeper.share(family, sam, "read");
  const ids = [];
  for (let count = 0; count < 9; count++)
    ids.push((await keeper.put(`R${count}`, "old", family)).id);
  const earlier = rowsOf(sql);
  await keeper.share(family, sam);
  await keeper.revise(ids[0], "new");
  return { ...world, sam, record_id: ids[0], earlier };
}

test("any row that is altered, removed, swapped or rolled back is detected", async () => {
  const { sql, earlier } = await afterRevocation();
  const check = () => outcome(openVault({ sql, passphrase }).then((vault) => vault.check()));
  const rows = rowsOf(sql);
  expect(rows.filter(({ table }) => table === "vault_pages").length).toBeGreaterThan(2);
  for (const row of rows) {
    const flipped = row.value.with(row.value.length >> 1, row.value[row.value.length >> 1] ^ 1);
    const another = rows.findLast((other) => other.table === row.table && other !== row)?.value;
    const older = earlier.find(({ table, key }) => table === row.table && key === row.key)?.value;
    const rolledBack = older && Buffer.compare(older, row.value) !== 0 ? older : flipped;
    for (const value of new Set([flipped, undefined, another, rolledBack, "text"])) {
      write(sql, row, value);
      expect([row.table, row.key, await check()]).toEqual([row.table, row.key, "VAULT_DAMAGED"]);
    }
    write(sql, row, row.value);
  }
  expect(await check()).toBe("ok");
});

test("putting old pages back revives neither a grant nor a revision", async () => {
  const { sql, keeper, sam, record_id, earlier } = await afterRevocation();
  const rows = rowsOf(sql);
  const read = async ({ identity }) => {
    const vault = await openVault({ sql, passphrase });
    return createClient({ identity, vault: vault.card, via: vault }).send({
      op: "record.get",
      record_id,
    });
  };
  for (const old of earlier.filter(({ table }) => table !== "vault_log")) {
    write(sql, old, old.value);
    expect(await outcome(read(sam))).toMatch(/NOT_FOUND|VAULT_DAMAGED/);
    expect(
      await read(keeper).then(
        ({ content }) => content,
        ({ code }) => code,
      ),
    ).toMatch(/new|VAULT_DAMAGED/);
    write(sql, old, rows.find(({ table, key }) => table === old.table && key === old.key).value);
  }
});

test("a swapped text fails its own record and no other", async () => {
  const { sql, keeper } = await createWorld();
  const put = async (title, content) => ({ record_id: (await keeper.put(title, content)).id });
  const [first, , untouched] = [
    await put("A", "x".repeat(500)),
    await put("B", "y".repeat(500)),
    await put("C", "z"),
  ];
  const [a, b] = rowsOf(sql).filter(
    ({ table, value }) => table === "vault_log" && value[0] === 2 && value.length > 500,
  );
  write(sql, a, b.value);
  write(sql, b, a.value);
  await expect(keeper.send("record.get", first)).rejects.toMatchObject({
    code: "VAULT_DAMAGED",
    message: expect.stringContaining(first.record_id),
  });
  expect((await keeper.send("record.get", untouched)).content).toBe("z");
});

test("a whole database that is rolled back is found out by an open vault, or by its coordinator", async () => {
  const { sql, vault, keeper, coordinatorFor, earlier } = await afterRevocation();
  for (const row of rowsOf(sql)) write(sql, row, undefined);
  for (const row of earlier) write(sql, row, row.value);
  expect(await outcome(keeper.send("vault.status"))).toBe("VAULT_DAMAGED");

  const old = await openVault({ sql, passphrase });
  const { logHead } = await coordinatorFor(vault).status();
  expect(await outcome(old.attach(coordinatorFor(vault)))).toBe("VAULT_BEHIND");
  expect(await outcome(memberOf(old, keeper.identity))).toBe("VAULT_BEHIND");
  expect(await coordinatorFor(vault).status()).toMatchObject({ logHead });
});

test("only the present passphrase opens the vault, however its accents are composed", async () => {
  const { sql, vault, keeper } = await createWorld();
  const open = (given) => outcome(openVault({ sql, passphrase: given }));
  await expect(openVault({ sql, passphrase: "wrong" })).rejects.toThrow(
    "the passphrase does not open this vault",
  );
  expect([await open(""), await open(undefined)]).toEqual(["WRONG_PASSPHRASE", "INVALID_ARGUMENT"]);
  expect(await outcome(vault.changePassphrase("short"))).toBe("INVALID_ARGUMENT");
  await vault.changePassphrase("crème brûlée");
  const stored = JSON.parse(sql.all("SELECT keyring FROM vault_keyring")[0].keyring);
  expect(stored.cost).toEqual({ memoryKiB: 65_536, iterations: 3, parallelism: 4 });
  expect(await open("crème brûlée".normalize("NFD"))).toBe("ok");

  const ruinous = { ...stored, cost: { ...stored.cost, memoryKiB: 2 ** 30 } };
  sql.run("UPDATE vault_keyring SET keyring = ?", JSON.stringify(ruinous));
  expect(await open("crème brûlée")).toBe("VAULT_DAMAGED");
  const passphraseCost = { memoryKiB: 8, iterations: 1, parallelism: 1 };
  expect(
    await outcome(createVault({ sql, passphrase, passphraseCost, keeper: keeper.identity.card })),
  ).toBe("VAULT_EXISTS");
  expect(await outcome(openVault({ sql: memoryDatabase(), passphrase }))).toBe("VAULT_NOT_FOUND");
  sql.run("UPDATE vault_format SET version = 99");
  expect(await open(passphrase)).toBe("VAULT_TOO_NEW");
});
