import { describeOn, onEveryEngine, postgres, sqlite, sqlserver } from "../support/engines";
import { createSite, delta } from "../support/site";
import { byDay, copyAgain, differences, threeWindows, toRepair, verdict } from "./verifying";

jest.setTimeout(180_000);

const UPSERT = { tableOption: "autoCreate", writeBehavior: "upsert", upsertSettings: { keys: ["NAME"] } };

const intoTable = (sinkEngine, settings, cells) =>
  threeWindows(sqlite, (site) => ({ ...site.intoTable("copy", settings), ...cells }), { sinkEngine });

onEveryEngine((engine) => {
  test("a table is compared over drift, with others' rows in it, and when it is gone", async () => {
    const site = await intoTable(engine);
    const table = site.dw.table("copy");
    await site.db.run("alter table t add extra int default 7");
    await site.insert("t", ["F", "2024-06-06"]);
    await copyAgain(site);
    expect(await verdict(site)).toMatchObject({ status: "matches", rows: 6, leftOutColumns: [{ name: "extra" }] });

    await site.dw.run(`delete from ${table} where "NAME" = 'D';
      insert into ${table} ("NAME", update_timestamp) values ('theirs', '2024-06-05')`);
    expect(differences(await verdict(site))).toEqual([
      "2024-06-03..2024-06-04: 1 missing",
      "2024-06-04..2024-06-05: 1 outdated",
    ]);
    expect(await toRepair(site)).toEqual({ low: "2024-06-03", includesNull: false, kept: ["D"] });

    await site.dw.run(`drop table ${table}`);
    expect(await verdict(site)).toMatchObject({ status: "differs", lostOutputs: [{ problem: "is gone" }] });
    expect((await toRepair(site)).kept).toEqual([..."ABCDEF"]);
  });

  test("an upsert's key is represented by its winner", async () => {
    const site = await intoTable(engine, UPSERT);
    await site.insert("t", ["A", "2024-06-06"], ["A", "2024-06-07"]);
    await copyAgain(site);
    await site.insert("t", ["E", "2024-06-02"], ["B", "2024-06-02"]);
    expect(await verdict(site, { strict: true })).toMatchObject({ status: "matches" });

    await site.insert("t", ["C", "2024-06-04"], ["C", "2024-06-05"]);
    expect(differences(await verdict(site))).toEqual(["2024-06-04..2024-06-05: 1 missing"]);
    expect(await toRepair(site)).toMatchObject({ low: "2024-06-04", kept: ["C"] });
    await site.insert("t", ["C", "2024-06-09"]);
    expect((await verdict(site)).status).toBe("matches");
  });
});

test("an upsert has winners with its watermark mapped away too", async () => {
  const mappings = [{ source: { name: "NAME" } }];
  const site = await intoTable(sqlite, UPSERT, { CopyActivitySettings: { translator: { mappings } } });
  await site.insert("t", ["A", "2024-06-06"]);
  await copyAgain(site);
  expect((await verdict(site, { strict: true })).status).toBe("matches");
  await site.insert("t", ["late", "2024-06-02"], ["late", "2024-06-03"]);
  expect(differences(await verdict(site))).toEqual(["2024-05-31..2024-06-06: 1 missing"]);
});

for (const [engine, type, expected] of [
  [sqlite, "text collate nocase", []],
  [sqlite, "text", ["2024-05-31..2024-06-02: 1 missing"]],
  [postgres, "text", ["2024-05-31..2024-06-02: 1 missing"]],
  [sqlserver, "varchar(9) collate Latin1_General_CI_AS", []],
]) {
  describeOn(engine, () => {
    test(`keys in a ${type} column compare as the table compares them`, async () => {
      const site = await createSite(sqlite, { sinkEngine: engine });
      await site.db.run(`create table t (NAME text, update_timestamp date); insert into t values ('a', '2024-06-02')`);
      await site.dw.run(`create table ${site.dw.table("copy")} ("NAME" ${type} primary key, update_timestamp date)`);
      await site.addObject("t", { ...byDay(), ...site.intoTable("copy", { writeBehavior: "upsert" }) });
      await copyAgain(site);
      await site.insert("t", ["A", "2024-06-03"]);
      await copyAgain(site);
      await site.dw.run(`delete from ${site.dw.table("copy")} where update_timestamp = '2024-06-02'`);
      expect(differences(await verdict(site))).toEqual(expected);
    });
  });
}

test("a late row that the table could not hold is missing, and no error", async () => {
  const site = await createSite(sqlite);
  await site.db.run(`create table t (n int, v text); create table copy (n int, v int);
    insert into t values (1, '007'), (2, null)`);
  await site.addObject("t", { DataLoadingBehaviorSettings: delta("n", "0"), ...site.intoTable("copy", {}) });
  await copyAgain(site);
  await site.db.run("update t set v = 'private' where n = 2");
  expect(differences(await verdict(site))).toEqual(["0..2: 1 missing, 1 outdated"]);
});
