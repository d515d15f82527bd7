import { expect, test } from "vitest";
import { memoryDatabase } from "../../../testing/vault/world.ts";
import { migrate, storedFormat } from "./schema.ts";

const first = (sql) => sql.run("CREATE TABLE notes AS SELECT 'kept' AS text");
const second = (sql) => sql.run("ALTER TABLE notes ADD COLUMN added DEFAULT 2");

test("each step of a migration runs once, and a failed one leaves the earlier format whole", () => {
  const sql = memoryDatabase();
  migrate(sql, [first]);
  const broken = (database) => database.run("UPDATE absent SET text = ''");
  expect(() => migrate(sql, [first, second, broken])).toThrow(/absent/);
  expect([storedFormat(sql), sql.all("SELECT * FROM notes")]).toEqual([1, [{ text: "kept" }]]);

  migrate(sql, [first, second]);
  migrate(sql, [first, second]);
  expect([storedFormat(sql), sql.all("SELECT * FROM notes")]).toEqual([
    2,
    [{ text: "kept", added: 2 }],
  ]);
  expect(() => migrate(sql, [first])).toThrow(/format 2, from a later release/);
});
