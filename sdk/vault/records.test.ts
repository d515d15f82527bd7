import { expect, test } from "vitest";
import { createWorld, outcome } from "../../testing/vault/world.ts";
import { createIdentity } from "./index.ts";

test("revisions are numbered from 1, never change, and each write names the one it expects", async () => {
  const { keeper } = await createWorld();
  const content = "line\r\n\u0000\ud800 ✓";
  const { id: record_id } = await keeper.send("record.put", {
    space_id: keeper.home,
    title: "Diet",
    content,
    kind: "preference",
  });
  const put = (title) =>
    keeper.send("record.put", {
      space_id: keeper.home,
      record_id,
      title,
      content: "",
      expected_revision: 1,
    });
  const racing = await Promise.all([outcome(put("Food")), outcome(put("Food"))]);
  expect(racing.sort()).toEqual(["REVISION_CONFLICT", "ok"]);
  expect(await keeper.send("record.get", { record_id, revision: 1 })).toMatchObject({
    title: "Diet",
    content,
  });
  expect(await keeper.send("record.get", { record_id: record_id.toUpperCase() })).toMatchObject({
    revision: 2,
    kind: "preference",
    content: "",
  });
  expect(await outcome(keeper.send("record.get", { record_id, revision: 3 }))).toBe("NOT_FOUND");
  const { items, next } = await keeper.send("record.history", { record_id, limit: 1 });
  const rest = await keeper.send("record.history", { record_id, after: next });
  expect([items, rest]).toMatchObject([
    [{ title: "Diet" }],
    { items: [{ title: "Food", author_id: keeper.id }] },
  ]);
  expect(await keeper.send("record.list", { title: "Diet" })).toEqual({ items: [] });
});

test("a title is one record's in its space, whatever its case or composition", async () => {
  const { keeper } = await createWorld();
  const { id } = await keeper.put("Café", "1");
  expect(await outcome(keeper.put(" CAFÉ ".normalize("NFD"), "2"))).toBe("ALREADY_EXISTS");
  expect((await keeper.send("record.list", { title: "café" })).items).toMatchObject([{ id }]);
  await keeper.delete(id);
  expect(await outcome(keeper.put("Café", "3"))).toBe("ok");
  const reuse = { space_id: keeper.home, record_id: id, title: "Other", content: "" };
  expect(await outcome(keeper.send("record.put", reuse))).toBe("ALREADY_EXISTS");
});

test("pages of a list cover every space once", async () => {
  const { keeper } = await createWorld();
  const { id: other } = await keeper.send("space.create", { title: "Other" });
  const written = ["a", "b", "c", "d", "e"];
  for (const [at, title] of written.entries())
    await keeper.put(title, "", at % 2 ? other : keeper.home);
  const listed = [];
  for (
    let page = { next: undefined };
    listed.length === 0 || page.next;
    listed.push(...page.items)
  ) {
    page = await keeper.send("record.list", { limit: 2, after: page.next });
  }
  expect(listed.map(({ title }) => title).sort()).toEqual(written);
});

test("a reader cannot write, a writer cannot grant, and a record keeps its space", async () => {
  const { keeper, enrol } = await createWorld();
  const sam = await enrol("sam");
  const { id: family } = await keeper.send("space.create", { title: "Family", shared: true });
  const { id } = await keeper.put("Menu", "soup", family);
  await keeper.share(family, sam, "read");
  const attempts = [sam.put("New", "", family), sam.revise(id, ""), sam.delete(id)];
  expect(await Promise.all(attempts.map(outcome))).toEqual(Array(3).fill("NOT_PERMITTED"));
  await keeper.share(family, sam, "write");
  const move = {
    space_id: sam.home,
    record_id: id,
    expected_revision: 1,
    title: "Menu",
    content: "",
  };
  expect(await outcome(sam.send("record.put", move))).toBe("NOT_PERMITTED");
  expect(await outcome(sam.share(family, keeper))).toBe("NOT_PERMITTED");
  expect(await sam.revise(id, "stew")).toEqual({ id, revision: 2 });
});

test("only the keeper enrols and removes, and a removed key is out of the coordinator too", async () => {
  const { vault, keeper, worker, enrol, coordinatorFor } = await createWorld();
  const sam = await enrol("sam");
  const { card } = await createIdentity();
  const add = (by, fields) =>
    outcome(by.send("member.add", { name: "kim", role: "principal", card, ...fields }));
  expect(await add(sam)).toBe("NOT_PERMITTED");
  expect(await add(keeper, { name: "Sam" })).toBe("ALREADY_EXISTS");
  expect(await add(keeper, { card: vault.card })).toBe("ALREADY_EXISTS");
  expect(
    await add(keeper, { card: { ...card, signing_key: ` ${sam.identity.card.signing_key}\n` } }),
  ).toBe("ALREADY_EXISTS");
  expect(await add(keeper, { card: { ...card, recipient: card.signing_key } })).toBe(
    "INVALID_IDENTITY",
  );
  expect(await outcome(sam.member("remove", worker))).toBe("NOT_PERMITTED");
  expect(await outcome(keeper.member("remove", keeper))).toBe("NOT_PERMITTED");

  expect(await outcome(coordinatorFor(sam.identity).status())).toBe("ok");
  await keeper.member("remove", sam);
  expect(await outcome(coordinatorFor(sam.identity).status())).toBe("KEY_NOT_ENROLLED");
  expect(await outcome(keeper.member("confirm", sam))).toBe("NOT_FOUND");
});

test("deleting takes every revision out of the log, here and at the coordinator", async () => {
  const { vault, sql, keeper, coordinatorFor } = await createWorld();
  const { id } = await keeper.put("Big", "x".repeat(50_000));
  await keeper.revise(id, "y".repeat(50_000));
  const large = async () => [
    sql.all("SELECT 1 FROM vault_log WHERE length(bytes) > 50000").length,
    (await coordinatorFor(vault).readLog(0)).filter(({ bytes }) => bytes.length > 50_000).length,
  ];
  expect(await large()).toEqual([2, 2]);
  await keeper.delete(id);
  expect(await large()).toEqual([0, 0]);
  expect(await outcome(keeper.send("record.get", { record_id: id, revision: 1 }))).toBe(
    "NOT_FOUND",
  );
  await vault.check();
});
