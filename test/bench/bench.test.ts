import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { selectRows } from "../../bench/data/columns";
import { expectRows } from "../../bench/support/checks";
import { PROJECT_ROOT } from "../support/cli";
import { askDuckDb } from "../support/duckdb";
import { describeOn, literal, postgres, scratchFolder } from "../support/engines";

function bench(args, env = {}) {
  const file = path.join(scratchFolder(), "report.json");
  const { status, stdout } = spawnSync(process.execPath, ["bench/main.js", "--repeat", "1", "--json", file, ...args], {
    cwd: PROJECT_ROOT,
    env: { ...process.env, ...env },
    encoding: "utf8",
  });
  return { status, stdout, report: JSON.parse(fs.readFileSync(file, "utf8")) };
}

describe("the check of an output", () => {
  async function check(query) {
    const file = path.join(scratchFolder(), "rows.parquet");
    await askDuckDb("", `copy (with made as (${selectRows("duckdb", 1, 50)}) ${query}) to ${literal(file)}`);
    return expectRows(file, { last: 50 });
  }

  test("passes the same rows in another order", async () => {
    await expect(check("from made order by id desc")).resolves.toBeUndefined();
  });

  test.each([
    ["a missing row", "from made where id <> 7"],
    ["one row in place of another", "from made where id <> 7 union all from made where id = 8"],
    ["times cut to milliseconds", "select * replace (date_trunc('millisecond', updated) as updated) from made"],
    ["NULL as the empty string", "select * replace (coalesce(note, '') as note) from made"],
  ])("fails for %s", async (_, query) => {
    await expect(check(query)).rejects.toThrow(/the output has .*, but the source has 50 rows/);
  });
});

test("a measure whose server is missing is skipped, and a quick try says that it does not count", () => {
  const { status, stdout, report } = bench(["objects"], { TEST_POSTGRES: "" });
  expect(status).toBe(0);
  expect(stdout).toContain("these figures do not count");
  expect(report).toMatchObject({ counts: false, results: [{ skipped: expect.stringContaining("TEST_POSTGRES") }] });
});

describeOn(postgres, () => {
  const hasGnuTime = /GNU/.test(spawnSync("time", ["--version"], { encoding: "utf8" }).stdout);

  // The bare loop calls the connectors directly, so a change in their interfaces can break it.
  (hasGnuTime ? test : test.skip)("the measure of small objects runs to its end (needs GNU time)", () => {
    const { status, report } = bench(["objects", "--scale", "0.001"]);
    expect(report.results).toMatchObject([{ turns: { "bare loop of 10": [{ peakMb: expect.any(Number) }] } }]);
    expect(status).toBe(0);
  });
});
