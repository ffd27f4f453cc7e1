import { findOutputs } from "../../src/operations/outputs";
import { resetWatermark, showWatermarks } from "../../src/operations/watermarks";
import { createLateSite, START } from "../backfill/backfilling";
import { dynamicRange, siteWithKeys } from "../parts/parts-site";
import { onEveryEngine, sqlite } from "../support/engines";
import { delta } from "../support/site";
import { gate } from "../support/waiting";

const given = (value) => ({ label: "given", value });
const reset = (workspace, to, expected) =>
  resetWatermark(workspace, { only: given([1]), to: given(to), expected: given(expected) }, "cli watermark");

onEveryEngine((engine) => {
  test("a reset beside a running copy stands, and is in the audit trail", async () => {
    const site = await createLateSite(engine);
    const { reached, open } = gate(await site.shared().connections.sink("lake"), "publish");
    const running = site.run();
    await reached;
    const { warnings } = await reset(site.shared(), "2024/3/1", "2024-06-01 12:00");
    expect(warnings).toEqual([expect.stringContaining("twice"), expect.stringContaining("A copy is under way")]);
    open();
    expect([(await running).status, await site.watermark(1)]).toEqual(["succeeded", "2024-03-01T00:00:00"]);
    expect(await site.db.query(`select * from ${site.db.table("tidemark_audit_watermark_resets")}`)).toMatchObject([
      { object_id: 1, old_watermark: START, new_watermark: "2024-03-01T00:00:00", reset_by: "cli watermark" },
    ]);
  });
});

test("a disabled row that is named still shows its outputs and its watermark, and can be reset", async () => {
  const site = await createLateSite(sqlite);
  await site.addObject("other", { DataLoadingBehaviorSettings: delta("update_timestamp", START) });
  await site.run();
  await site.edit(1, { CopyEnabled: 0 });
  const [workspace, only] = [site.shared(), given(["orders"])];
  expect((await findOutputs(workspace, { only, limit: 5 })).outputs).toMatchObject([{ id: 1, rows: 2 }]);
  await reset(workspace, "2024-03-01");
  expect(await showWatermarks(workspace, { only })).toMatchObject([{ id: 1, watermark: "2024-03-01T00:00:00" }]);
  expect(await showWatermarks(workspace, {})).toMatchObject([{ id: 2 }]);
});

test("a reset loses to a copy that moves the watermark first", async () => {
  const site = await createLateSite(sqlite);
  const workspace = site.workspace();
  const { reached, open } = gate(await workspace.connections.source("erp"), "watermarkColumns");
  const resetting = reset(workspace, "2024-03-01");
  await reached;
  await site.run();
  open();
  await expect(resetting).rejects.toMatchObject({
    kind: "conflict",
    message: expect.stringContaining("has just changed"),
  });
  expect([await site.watermark(1), await site.db.query("select * from tidemark_resets")]).toEqual([
    "2024-06-03T00:00:00",
    [],
  ]);
});

test.each([
  [["yesterday"], /"yesterday" is not a date.*Column "update_timestamp" is datetime/i],
  [["01/02/2024"], /ambiguous/],
  [["2024-01-01T00:00+02:00"], /has an offset/],
  [["2999-01-01"], /ahead of the source's clock/],
  [[""], /is empty/],
  [["2024-01-01", "2024-05-05"], /is 2024-06-01T12:00:00 and not 2024-05-05/],
])("a reset to %j is refused", async (args, message) => {
  const site = await createLateSite(sqlite);
  await expect(reset(site.shared(), ...args)).rejects.toThrow(message);
  expect(await site.watermark(1)).toBe(START);
});

test("the command shows watermarks, and mends a bad one without touching the rest of its cell", async () => {
  const site = await createLateSite(sqlite);
  await site.addObject("other");
  await site.edit(1, { DataLoadingBehaviorSettings: { ...delta("update_timestamp", "soon"), theirs: [1] } });
  const before = await site.loadingSettings(1);
  const cli = (...args) => site.cli("watermark", ...args);
  expect((await cli("reset", "--only", "o*", "--to", "2024-06-02")).stderr).toContain("A reset is of one object");
  expect((await cli("reset", "--only", "other", "--to", "2024-06-02")).stderr).toContain("is a full load");
  expect(await cli("reset", "--only", "orders", "--to", "2024-06-02", "--expect", "soon")).toMatchObject({ code: 0 });
  expect(await site.loadingSettings(1)).toBe(before.replace("soon", "2024-06-02T00:00:00"));
  expect((await cli("show")).stdout).toMatch(
    /^ID.*\n1 +dbo.orders +update_timestamp +2024-06-02T00:00:00 .*from soon to .*\n$/,
  );
  await site.run();
  expect(await site.names()).toEqual(["C"]);
});

test("a reset while parts are being read stands too, and warns of them", async () => {
  const site = await siteWithKeys(sqlite, 20);
  await site.addObject("big", { ...dynamicRange("k"), DataLoadingBehaviorSettings: delta("wm", "5") });
  const { reached, open } = gate(await site.shared().connections.sink("lake"), "stage");
  const running = site.run();
  await reached;
  expect((await reset(site.shared(), "1")).warnings).toContainEqual(expect.stringContaining("A copy is under way"));
  open();
  expect([(await running).status, await site.watermark(1)]).toEqual(["succeeded", "1"]);
});
