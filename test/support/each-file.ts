import { spawnSync } from "node:child_process";
import { cleanUp } from "./cleanup";

afterEach(cleanUp, 120_000);

// Whatever the product sends to SQL Server, in any test, must also pass Microsoft's own T-SQL parser: a stand-in
// server may accept more. The tests' own SQL goes through `batch`, so only the product's is seen here.
if (process.env.TEST_SQLSERVER && process.env.TEST_TSQL_CHECK) {
  const { prototype } = require("mssql").Request;
  const send = prototype.query;
  const statements = new Set();
  prototype.query = function (statement, ...rest) {
    statements.add(statement);
    return send.call(this, statement, ...rest);
  };
  afterAll(() => {
    if (statements.size === 0) return;
    const check = spawnSync(process.env.TEST_TSQL_CHECK, { input: JSON.stringify([...statements]), encoding: "utf8" });
    if (check.status !== 0) throw new Error(`Not T-SQL:\n${check.stdout}${check.stderr}`);
  });
}
