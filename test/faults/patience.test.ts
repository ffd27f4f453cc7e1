import { translate } from "../../src/connectors/postgres/errors";
import { TransientError } from "../../src/model/errors";
import { retryTransient } from "../../src/model/retry";
import { startMockTds } from "../sign-in/mock-tds";
import { sqlite } from "../support/engines";
import { blobLake } from "../support/lakes";
import { listen } from "../support/loopback";
import { createSite } from "../support/site";
import { DELTA, expectOnce, mockSqlServer } from "./sites";
import { isBlock, isCommit, throttle } from "./throttling";
import { longWaits, shorten } from "./waits";

const sum = (seconds) => seconds.reduce((total, wait) => total + wait, 0);
const PAUSED = [[40613, "Database 'shop' on server 'mock' is not currently available."]];

async function siteWith(connection, settings, options) {
  const site = await createSite(sqlite, options);
  site.configure({ connections: { [connection]: await settings(site) } });
  await site.createTable("orders");
  await site.addObject("orders", connection === "dw" ? site.intoTable("copy") : DELTA);
  return site;
}

async function failureOf(site) {
  return site.run().then(({ objects }) => objects[0].error, String);
}

describe("Azure SQL", () => {
  test.each(["erp", "dw", "meta"])("a database that stays unavailable, as %s, gets minutes", async (connection) => {
    const waits = longWaits();
    const { port, logins } = await startMockTds({ onLogin: () => PAUSED });
    const error = await failureOf(await siteWith(connection, () => mockSqlServer(port)));
    expect(error).toMatch(/not currently available. \(error 40613\).* Tried 8 times in \d+ s\.$/);
    // A sink is asked once more, to discard its staging.
    expect(logins).toHaveLength(connection === "dw" ? 9 : 8);
    expect(Math.min(...waits)).toBeGreaterThanOrEqual(10);
    expect(sum(waits)).toBeGreaterThan(200);
    expect(sum(waits)).toBeLessThan(310);
  });

  test("a paused database is reached once it wakes, whether it refuses logins or ignores them", async () => {
    const waits = longWaits();
    shorten((milliseconds) => milliseconds === 15_000, 300);
    const answers = ["silence", PAUSED, "silence", PAUSED, PAUSED, PAUSED, PAUSED];
    const { port } = await startMockTds({ onLogin: () => answers.shift() });
    const site = await siteWith("meta", () => mockSqlServer(port));
    // The mock's answer to every query is empty.
    expect(await failureOf(site)).toContain("has no table");
    expect(waits).toHaveLength(7);
    expect(Math.min(...waits)).toBeGreaterThanOrEqual(5);
  });

  test.each([
    [4060, "a misspelt database", 5],
    [40615, "a firewall", 1],
  ])("error %d, for %s, is reported in seconds with the server's reason", async (number, _, tries) => {
    const waits = longWaits();
    const errors = [
      [number, "Cannot open it."],
      [18456, "Login failed."],
    ];
    const { port, logins } = await startMockTds({ onLogin: () => errors });
    const error = await failureOf(await siteWith("erp", () => mockSqlServer(port)));
    expect(error).toContain(`Cannot open it. (error ${number}) Login failed. (error 18456)`);
    expect([logins.length, waits]).toEqual([tries, []]);
  });

  test.each([
    [40501, 8, 7],
    [10928, 8, 7],
    [40197, 8, 7],
    [1205, 5, 0],
    [208, 1, 0],
  ])("a query that meets error %d is tried %d times, with %d long waits", async (number, tries, long) => {
    const waits = longWaits();
    const onQuery = jest.fn(() => [[number, "No."]]);
    const { port } = await startMockTds({ onQuery });
    expect(await failureOf(await siteWith("erp", () => mockSqlServer(port)))).toContain(`No. (error ${number})`);
    expect([onQuery.mock.calls.length, waits.length]).toEqual([tries, long]);
  });
});

describe("PostgreSQL", () => {
  test.each([
    ["57P03", "outage"],
    ["53300", "outage"],
    ["40P01", "blip"],
    ["3D000", undefined],
  ])("SQLSTATE %s is of the kind %s", (code, kind) => {
    expect(translate(Object.assign(new (require("pg").DatabaseError)("No", 0, "error"), { code })).kind).toBe(kind);
  });

  test("a login that times out is taken for a database that is waking", async () => {
    const waits = longWaits();
    shorten((milliseconds) => milliseconds === 30_000, 20);
    const port = await listen(() => {});
    const site = await siteWith("erp", () => ({
      type: "postgres",
      connectionString: `postgres://a@127.0.0.1:${port}/b`,
    }));
    expect(await failureOf(site)).toMatch(/timeout.*Tried 5 times/);
    expect(sum(waits)).toBeGreaterThan(50);
  });
});

describe("Blob Storage", () => {
  const throttled = (answer) => siteWith("lake", ({ lake }) => throttle(lake, answer), { lake: blobLake });

  test("throttling is waited out for as long as the service asks, without a second read", async () => {
    const waits = longWaits();
    const inThreeMinutes = new Date(Date.now() + 180_000).toUTCString();
    const blocks = [{ status: 503 }, { status: 429, headers: { "retry-after": "90" } }];
    const commits = [{ status: 503, headers: { "retry-after": inThreeMinutes } }];
    const site = await throttled((request) =>
      isBlock(request) ? blocks.shift() : isCommit(request) && commits.shift(),
    );
    const read = jest.spyOn(await site.shared().connections.source("erp"), "read");
    expect((await site.run()).status).toBe("succeeded");
    await expectOnce(site);
    expect(read).toHaveBeenCalledTimes(1);
    expect([10, 90, 150].map((least, index) => waits[index] >= least)).toEqual([true, true, true]);
  });

  test.each([
    ["a block", isBlock],
    ["the commit", isCommit],
  ])("%s that stays throttled is sent eight times in all, and a rerun mends it", async (_, picks) => {
    longWaits();
    let refusals = 0;
    const site = await throttled((request) => picks(request) && ++refusals <= 8 && { status: 503 });
    expect(await failureOf(site)).toMatch(
      /^Blob Storage: The server is busy \(503 ServerBusy\)\. Tried 8 times in \d+ s\.$/,
    );
    expect([refusals, await site.lake.list()]).toEqual([8, []]);
    await site.retry();
    await expectOnce(site);
  });
});

test("waits are jittered, and a dropped connection does not use up an outage's patience", async () => {
  const waits = longWaits();
  const kinds = ["blip", ...Array(6).fill("outage"), "blip", "blip"];
  const work = async () => (kinds.length > 0 ? Promise.reject(new TransientError("No", kinds.shift())) : "done");
  expect(await retryTransient(work)).toBe("done");
  expect(new Set(waits).size).toBe(6);
});
