import { sqlite } from "../support/engines";
import { onFunctionsHost, startApp } from "../support/functions-host";
import { blobLake } from "../support/lakes";
import { createSite, delta, statuses } from "../support/site";
import { JUNE_1 } from "./sites";

const ROW_VALUE = "rowcanary";
const WATERMARK = "2024-06-17";
const SQL_TEXT = "sqlcanary";
const WRONG_KEY = Buffer.from("a key that the account does not have").toString("base64");

onFunctionsHost(() => {
  test("no secret, SQL text or row value reaches the durable history or the log", async () => {
    const right = process.env.TEST_AZURITE;
    const [, key] = /AccountKey=([^;]+)/.exec(right);
    const site = await createSite(sqlite, {
      lake: blobLake,
      triggers: { Daily: {} },
      connections: { locked: { type: "blob", connectionString: `\${LOCKED_LAKE}` } },
    });
    await site.createTable("t");
    await site.insert("t", [ROW_VALUE, WATERMARK]);
    const add = (cells) => site.addObject("t", { SinkObjectSettings: site.file(`${site.lastId + 1}.csv`), ...cells });
    const query = (sqlReaderQuery) => add({ CopySourceSettings: { sqlReaderQuery } });
    await add({ DataLoadingBehaviorSettings: delta("update_timestamp", "2024-01-01") });
    await query(`select NAME as ${SQL_TEXT} from t`);
    // A database quotes what it stumbles over.
    await query(`select NAME from t order ${SQL_TEXT}`);
    await query("select json_extract('{}', NAME) as path from t where ID = 4");
    await add({ SinkConnectionSettingsName: "locked" });

    const app = await startApp(site, { verbose: true, env: { LOCKED_LAKE: right.replace(key, WRONG_KEY) } });
    const run = await app.run(JUNE_1);
    expect(statuses(run)).toEqual({ 1: "copied", 2: "copied", 3: "failed", 4: "failed", 5: "failed" });
    // The ledger, which sits beside the data, keeps each cause whole.
    expect(run.objects[2].error).toContain(SQL_TEXT);
    expect(run.objects[3].error).toContain(ROW_VALUE);

    const instances = await Promise.all((await app.instances()).map(({ instanceId }) => app.withHistory(instanceId)));
    const history = JSON.stringify(instances);
    expect(history).toMatch(/BottomLevel/);
    expect(history).toMatch(/syntax error/);
    await app.until(() => /Copied 4 rows/.test(app.log) && /syntax error/.test(app.log));
    for (const hidden of [key, WRONG_KEY, SQL_TEXT, ROW_VALUE, WATERMARK]) {
      expect(history).not.toContain(hidden);
      expect(app.log).not.toContain(hidden);
    }
    for (const secret of [key, WRONG_KEY]) expect(JSON.stringify(run)).not.toContain(secret);
  });
});
