import { postgresSyntax } from "../../src/connectors/postgres/syntax";
import { parseScript, render } from "../../src/connectors/scripts/script";
import { sqliteSyntax } from "../../src/connectors/sqlite/syntax";
import { sqlServerSyntax } from "../../src/connectors/sqlserver/syntax";

function split(syntax, text, transactional = true) {
  return parseScript(text, syntax, transactional).statements.map(
    (statement) =>
      render(statement, (name) => `<${name}>`).trim() + (statement.times > 1 ? ` ×${statement.times}` : ""),
  );
}

test.each([
  "select ';', 'it''s; so', \"a;b\" -- c;\n+ 1 /* d; /* e; */ f; */",
  "do $$ begin perform 1; commit; end $$",
  "do $body$ select $$;$$; $other$ $body$",
  "select e'\\';', E'a''\\\\', 'b\\'",
  "select a$b$ from t",
  "create rule r as on insert to t do also (insert into u values (1); insert into u values (2))",
  "create function f() returns int begin atomic select case when true then 1 end; select 2; end",
  "create procedure p() begin atomic end",
  "create trigger t after insert on u execute function f()",
  "select a::slot, b[1:attempt], ':slot', :slots -- :slot\n+ 1",
  "rollback to savepoint s",
])("PostgreSQL reads as one statement: %s", (statement) => {
  expect(split(postgresSyntax, `${statement};; ${statement}`)).toEqual([statement, statement]);
});

test.each([
  "select [a;b], `c;d`, 'e\\' /* /* */",
  "create trigger t after insert on u when case when 1 then 1 end begin select case 1 when 1 then 2 end; delete from v; end",
  "CREATE TEMP TRIGGER t after insert on u BEGIN select 1; /* ; */ END",
  "rollback transaction to s",
])("SQLite reads as one statement: %s", (statement) => {
  expect(split(sqliteSyntax, `${statement};\n${statement};`)).toEqual([statement, statement]);
});

test.each([
  "select 1; select 2",
  "select '\nGO\n', [a]]\ngo\n]",
  "/*\nGO\n/* */\nGO\n*/ select 1",
  "select 1 go",
  "goto done\ngo_on:\nselect go\nfrom t",
  "-- GO\nselect 1 -- it's",
])("SQL Server reads as one batch: %j", (batch) => {
  expect(split(sqlServerSyntax, `GO\n${batch}\n  go  -- next\r\n${batch}\nGo 3;\n\nGO`)).toEqual([
    batch,
    `${batch} ×3`,
  ]);
});

test("parameters are found in any letter case, and a count of 0 is refused", () => {
  expect(split(sqlServerSyntax, "exec p @a=:SLOT, :run_id,:attempt")).toEqual(["exec p @a=<slot>, <run_id>,<attempt>"]);
  expect(() => split(sqlServerSyntax, "select 1\nGO 0")).toThrow("GO 0 on line 2");
});

describe.each([
  ["PostgreSQL", postgresSyntax],
  ["SQLite", sqliteSyntax],
])("on %s", (_, syntax) => {
  test.each(["commit", "/* */ END transaction", "rollback", "abort", "begin", "prepare transaction 'x'"])(
    "%s is refused inside the task's transaction",
    (control) => {
      const script = `select 1;\n${control};\nselect 2`;
      expect(() => split(syntax, script)).toThrow(/on line 2, but the task runs in a transaction.*transaction: false/);
      expect(split(syntax, script, false)).toHaveLength(3);
    },
  );

  test("a transaction round the whole script is the task's own", () => {
    expect(split(syntax, "BEGIN TRANSACTION; select 1; COMMIT;")).toEqual(["select 1"]);
    expect(() => split(syntax, "begin; select 1; commit; begin; select 2; commit")).toThrow("has COMMIT");
  });
});
