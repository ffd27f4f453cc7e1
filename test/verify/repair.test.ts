import { repairObjects } from "../../src/operations/repair";
import { deltaSite } from "../deltas/delta-site";
import { describeOn, onEveryEngine, postgres, sqlite } from "../support/engines";
import { LAKES } from "../support/lakes";
import { createScenarioSite, delta } from "../support/site";
import { gate } from "../support/waiting";
import { byDay, copyAgain, threeWindows, verdict, verify } from "./verifying";

const UPSERT = { tableOption: "autoCreate", writeBehavior: "upsert", upsertSettings: { keys: ["ID"] } };

const repair = (site, request, observer) => repairObjects(site.shared(), request ?? {}, observer);
const rowsSent = ({ repairs }) => repairs.flatMap(({ objects }) => objects.map(({ rows, error }) => error ?? rows));
const inFiles = async (site) => (await site.names()).sort().join(" ");
const inTable = async (site) =>
  (await site.dw.query(`select "NAME" from ${site.dw.table("copied")} order by 1`)).map((row) => row.NAME).join(" ");

onEveryEngine((engine) => {
  test.each(LAKES)(
    "a repair copies late rows and a removed file's, once, and nothing newer, into $name",
    async (lake) => {
      const site = await threeWindows(engine, undefined, { lake });
      await site.lake.remove((await site.lake.list())[1]);
      await site.insert("t", ["late", "2024-06-01"], ["undated", null], ["new", "2024-06-09"]);
      const before = [await site.twoColumns(), await site.loadingSettings(1)];

      const report = await repair(site);
      expect([report.status, rowsSent(report), report.objects[0].status]).toEqual(["succeeded", [3], "matches"]);
      expect(await inFiles(site)).toBe("A B C D E late undated");
      expect([await site.twoColumns(), await site.loadingSettings(1)]).toEqual(before);
      expect((await repair(site)).repairs).toEqual([]);

      await copyAgain(site);
      expect([await inFiles(site), (await verdict(site)).status]).toEqual(["A B C D E late new undated", "matches"]);
    },
  );

  test.each([
    ["an insert", undefined],
    ["an upsert", UPSERT],
  ])("a repair puts back only the rows that %s lacks", async (_, settings) => {
    const site = await threeWindows(engine, (site) => site.intoTable("copied", settings));
    await site.dw.run(`delete from ${site.dw.table("copied")} where "NAME" = 'B'`);
    await site.insert("t", ["F", "2024-06-04"]);
    const report = await repair(site);
    expect([report.status, rowsSent(report), await inTable(site)]).toEqual(["succeeded", [2], "A B C D E F"]);
  });
});

describeOn(sqlite, (engine) => {
  test("deduplicate neither repeats what a repair sent, nor forgets what it knew", async () => {
    const site = await threeWindows(engine, () => byDay({ deduplicate: true, waterMarkIncrement: -2 }));
    await site.lake.remove((await site.lake.list())[1]);
    await site.insert("t", ["beyond", "2024-06-01"], ["within", "2024-06-04"]);
    expect(rowsSent(await repair(site))).toEqual([3]);
    await site.insert("t", ["after", "2024-06-04"]);
    await copyAgain(site);
    expect(await inFiles(site)).toBe("A B C D E after beyond within");
  });

  test("a repair of NULL watermarks alone keeps the ties of an integer watermark remembered", async () => {
    const site = await deltaSite(engine, "name text, wm int", { options: { deduplicate: true } });
    await site.add(["a", 1], ["b", 1]);
    await site.load();
    await site.add(["undated", null]);
    expect([rowsSent(await repair(site)), await site.sent()]).toEqual([[1], []]);
  });

  test("a row with no watermark never overwrites its key's winner", async () => {
    const settings = { ...UPSERT, upsertSettings: { keys: ["id"] } };
    const site = await deltaSite(engine, "id int, name text, wm int", {
      cells: (site) => site.intoTable("copied", settings),
    });
    await site.add([1, "draft", null], [1, "final", 1]);
    await site.load();
    await site.add([2, "old", 2], [2, "new", 3]);
    await site.load();
    expect(await repair(site)).toMatchObject({ status: "succeeded", repairs: [] });
  });

  test.each([
    ["a full load becomes a delta", { dataLoadingBehavior: "FullLoad" }, "select * from t"],
    ["its query is spelt anew", delta("wm", null), "select name, wm from t"],
  ])("rows with no watermark are not sent again after %s", async (_, loading, query) => {
    const site = await deltaSite(engine, "name text, wm int", {
      cells: () => ({
        SourceObjectSettings: {},
        CopySourceSettings: { query: "select * from t" },
        DataLoadingBehaviorSettings: loading,
      }),
    });
    await site.add(["undated", null], ["a", 1]);
    await site.load();
    await site.edit(1, { CopySourceSettings: { query }, DataLoadingBehaviorSettings: delta("wm", 1) });
    await site.add(["b", 2]);
    await site.load();
    const { repairs, objects } = await repair(site);
    expect([repairs, objects[0].notes]).toEqual([
      [],
      [expect.stringContaining("Not compared up to 1:"), expect.stringContaining("1 row with a NULL watermark")],
    ]);
  });

  test.each([
    ["files", undefined],
    ["a table", (site) => site.intoTable("copied")],
  ])("late rows are found in a first load, and a window, that sent none to %s", async (_, cells) => {
    const options = { watermarkColumns: ["created"] };
    const site = await deltaSite(engine, "name text, created date, wm date", { options, cells });
    await site.load();
    await site.add(["waits", "2024-06-05", "2099-01-01"]);
    expect([(await site.load()).rows, await site.watermark(1)]).toEqual([0, "2024-06-05"]);
    await site.add(["late", "2024-06-03", null], ["undated", null, null]);
    const report = await repair(site);
    expect([report.status, rowsSent(report)]).toEqual(["succeeded", [2]]);
  });

  test("a table that changes each row on arrival is not loaded again", async () => {
    const site = await deltaSite(engine, "name text, wm int", { cells: (site) => site.intoTable("copied") });
    await site.add(["a", 1], ["b", 2]);
    await site.load();
    await site.dw.run("update copied set name = upper(name)");
    const { code, stdout } = await site.cli("verify", "--repair");
    expect([code, stdout]).toEqual([1, expect.stringMatching(/Repair failed.*none equals a row of the source/s)]);
    expect(await site.dw.query("select * from copied")).toHaveLength(2);
  });

  test("a full load is copied again whole, and only where it differs", async () => {
    const site = await createScenarioSite(engine);
    await site.run();
    await site.lake.remove("adf_metadata_02.parquet");
    const report = await repair(site);
    expect([report.status, report.repairs[0].objects]).toMatchObject(["succeeded", [{ id: 2, rows: 3 }]]);
    expect(await inFiles(site)).toBe("A A B B C C");
  });

  test("rows that a run has brought since the comparison are not copied again", async () => {
    const site = await threeWindows(engine);
    await site.insert("t", ["late", "2024-06-05"]);
    const opening = gate(site.shared(), "writableLedger");
    const repairing = repair(site);
    await opening.reached;
    await site.run({ workspace: site.workspace("2024-06-06T03:00:00Z"), increment: -1 });
    opening.open();
    expect([rowsSent(await repairing), await inFiles(site)]).toEqual([[0], "A B C D E E late"]);
  });

  test("a repair that fails after its seal is finished by the next run, and doubles nothing", async () => {
    const site = await threeWindows(engine);
    await site.insert("t", ["late", "2024-06-01"]);
    jest.spyOn(await site.shared().connections.sink("lake"), "publish").mockRejectedValueOnce(new Error("no room"));
    const report = await repair(site);
    expect([report.status, rowsSent(report)]).toEqual(["failed", ["no room"]]);
    await site.insert("t", ["F", "2024-06-06"]);
    await site.run({ timestamp: "2024-06-07" });
    expect([await inFiles(site), (await verdict(site)).status]).toEqual(["A B C D E F late", "matches"]);
  });

  test("a repair that fails after its seal is also finished by the next repair", async () => {
    const site = await threeWindows(engine);
    await site.insert("t", ["late", "2024-06-01"]);
    jest.spyOn(await site.shared().connections.sink("lake"), "publish").mockRejectedValueOnce(new Error("no room"));
    await repair(site);
    expect((await verify(site, { strict: true })).status).toBe("failed");
    expect([(await repair(site)).objects[0].status, await inFiles(site)]).toEqual(["matches", "A B C D E late"]);
  });

  test("the command that verify prints repairs above --from, as a run that status and retry leave alone", async () => {
    const site = await threeWindows(engine);
    await site.insert("t", ["older", "2024-06-01"], ["late", "2024-06-04"]);
    const found = await site.cli("verify", "--from", "2024-06-03");
    const repaired = await site.cli(.../tidemark (verify --repair.*)/.exec(found.stdout)[1].split(" "));
    expect([found.code, repaired.code, await inFiles(site)]).toEqual([1, 0, "A B C D E late"]);

    const [, runId] = /^Repair succeeded, with 1 row copied \((\S+)\)\.$/m.exec(repaired.stdout);
    const [history, status, retry] = await Promise.all(
      [["history", "--run", runId], ["status"], ["retry", "--run", runId]].map((args) => site.cli(...args, "--json")),
    );
    expect(history.json).toMatchObject({ kind: "repair", status: "succeeded", objects: [{ rows: 1 }] });
    expect(status.json.triggers).toMatchObject([{ triggerName: "Daily", lastRun: { kind: "load" } }]);
    expect(retry).toMatchObject({ code: 2, json: { error: expect.stringContaining("verify --repair") } });
  });
});

describeOn(postgres, (engine) => {
  test("a late row is not guessed at when only a column that has changed its type tells it apart", async () => {
    const site = await deltaSite(engine, "name char(3), wm int");
    await site.add(["A", 1], ["Z", 2]);
    await site.load();
    await site.db.run(`alter table ${site.table} alter name type char(6)`);
    await site.add(["B", 1]);
    expect(rowsSent(await repair(site))).toEqual([expect.stringContaining('since "name" cannot be compared')]);
    expect(await site.rows()).toHaveLength(2);
  });

  test.each([
    ["char(3)", "char(6)"],
    ["real", "double precision"],
  ])("after %s becomes %s, the older rows are not missing", async (before, after) => {
    const site = await deltaSite(engine, `name ${before}, wm int`);
    await site.add(["0.1", 1]);
    await site.load();
    await site.db.run(`alter table ${site.table} alter name type ${after}`);
    const unharmed = { repairs: [], objects: [{ leftOutColumns: [{ name: "name", reason: "its type has changed" }] }] };
    expect(await repair(site)).toMatchObject(unharmed);
    await site.add(["0.2", 2]);
    await site.load();
    expect(await repair(site)).toMatchObject(unharmed);
    const mappings = ["name", "wm"].map((name) => ({ source: { name }, sink: { name } }));
    await site.edit(1, { CopyActivitySettings: { translator: { mappings } } });
    await site.load();
    expect(await repair(site)).toMatchObject(unharmed);
    expect(await verdict(site, { from: "1" })).toMatchObject({ status: "matches", leftOutColumns: [] });
  });
});
