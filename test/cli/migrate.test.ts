import { sqlite } from "../support/engines";
import { createScenarioSite } from "../support/site";

test("with manual migration a run is refused until a DBA has run what --print gives", async () => {
  const site = await createScenarioSite(sqlite, { control: { migrate: "manual" } });
  const refused = await site.cli("run", "--trigger", "Daily");
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("tidemark migrate --print") });

  const printed = await site.cli("migrate", "--print");
  expect(await site.db.query("select name from sqlite_master where name like 'tidemark%'")).toEqual([]);
  await site.db.run(printed.stdout);

  expect(await site.cli("run", "--trigger", "Daily")).toMatchObject({
    code: 0,
    stdout: "Daily succeeded: 2 copied.\n",
  });
});

test("migrate creates the ledger once", async () => {
  const site = await createScenarioSite(sqlite);
  expect((await site.cli("migrate")).stdout).toMatch(/^The ledger is now at version \d+/);
  expect(await site.cli("migrate", "--json")).toMatchObject({ code: 0, json: { applied: true, statements: [] } });
});
