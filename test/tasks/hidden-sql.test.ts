import fs from "node:fs";
import path from "node:path";
import { loadConfig } from "../../src/config/load";
import { scratchFolder } from "../support/engines";

function load(...sql) {
  const file = path.join(scratchFolder(), "tidemark.yaml");
  const head = [
    "control: { connection: db }",
    'connections: { db: { type: postgres, connectionString: "postgres://db/x" } }',
  ];
  fs.writeFileSync(
    file,
    [...head, "tasks:", "  a:", "    connection: db", `    sql: ${sql.join("\n      ")}`].join("\n"),
  );
  return loadConfig(file, {}).graphs[0].tasks[0].work.script.statements;
}

test.each([
  [[">", "create table t (n int);", "-- load it", "insert into t values (1);"]],
  [["delete from t -- old rows", "where n < 0"]],
  [[">", "delete from t -- old rows ", "where n < 0"]],
  [["'delete from t -- old rows", "where n < 0'"]],
  [['"delete from t --', '(where n < 0)"']],
])("a comment that YAML would stretch over the next line is refused: %j", (lines) => {
  expect(() => load(...lines)).toThrow(/yaml:6: tasks.a.sql has a -- comment.*Write sql: \|/);
});

test.each([
  [["|", "--", "-- select one", "--", "select 1; -- one", "select 2"]],
  [[">", "select '--';", "select 2 -- last"]],
  [[">", "select 1; -- one", "", "select 2"]],
])("a comment that hides nothing is not: %j", (lines) => {
  expect(load(...lines)).toHaveLength(2);
});

test("a comment that is never closed is refused, instead of dropping the statements after it", () => {
  expect(() => load("|", "delete from t;", "/* loads /data/*.csv */", "insert into t values (1);")).toThrow(
    "has a /* on line 2 that is never closed. Add a */ for it, and for each /* inside it",
  );
});
