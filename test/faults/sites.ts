import { postgres, sqlite, sqlserver } from "../support/engines";
import { proxyTo } from "../support/proxy";
import { createSite, delta } from "../support/site";

export const SERVERS = [postgres, sqlserver];

/** What a client sends to commit. SQL Server's is a transaction-manager packet, whose request type is 7. */
const COMMIT = {
  postgres: "commit",
  sqlserver: (chunk) => chunk[0] === 0x0e && chunk.readUInt16LE(8 + chunk.readUInt32LE(8)) === 7,
};

/** A site with the table `orders`, whose connection of this name goes through `site.proxy`. */
export async function proxiedSite(connection, { engine = sqlite, ...options } = {}) {
  const site = await createSite(engine, options);
  site.proxy = await proxyTo(site.config.connections[connection]);
  site.configure({ ...options, connections: { [connection]: site.proxy.settings } });
  await site.createTable("orders");
  return site;
}

export const DELTA = { DataLoadingBehaviorSettings: delta("update_timestamp", "2024-01-01T00:00:00") };

/** Brings `orders` to 3 times 2 to this power rows, of about 1 kB each. Returns their number. */
export async function fatten(site, doublings) {
  const table = site.db.table("orders");
  await site.db.run(`alter table ${table} add filler varchar(1000)`);
  await site.db.run(`update ${table} set filler = '${"x".repeat(1_000)}'`);
  const columns = '"NAME", update_timestamp, filler';
  for (let round = 0; round < doublings; round++) {
    await site.db.run(`insert into ${table} (${columns}) select ${columns} from ${table}`);
  }
  return 3 * 2 ** doublings;
}

const sortedIds = (rows) => rows.map((row) => Number(row.ID)).sort((a, b) => a - b);

/** The sink, which is the lake or a table of `dw`, must hold each row of `orders` once. */
export async function expectOnce(site, table) {
  const held = table ? await site.dw.query(`select "ID" from ${site.dw.table(table)}`) : await site.rows();
  expect(sortedIds(held)).toEqual(sortedIds(await site.db.query(`select "ID" from ${site.db.table("orders")}`)));
}

/** Gives each call a slot of its own and, for a delta, a new row. Signing in to a new site is the slow part. */
export function nextDay(site) {
  let day = 3;
  return async (options) => {
    const date = new Date(Date.UTC(2024, 5, ++day)).toISOString().slice(0, 10);
    await site.insert("orders", ["N", date]);
    return site.run({ timestamp: date, ...options });
  };
}

export function mockSqlServer(port) {
  const connectionString = `Server=127.0.0.1,${port};Database=shop;Encrypt=false;User Id=reader;Password=s3cret`;
  return { type: "sqlserver", connectionString };
}

/** What only the first statement of each step sends. To PostgreSQL, a prepared statement goes by its name. */
export function ledgerSteps({ proxy }) {
  return {
    postgres: { claim: "take_lease", seal: "store_seal", record: "store_progress" },
    sqlserver: { claim: '"lost_holders" = case', seal: 'set "sealed" = @1, "sequence', record: '"offered_schema" =' },
  }[proxy.settings.type];
}

/** The commit that follows a statement: lost on its way to the server, and done with its reply lost. */
export function commitFaults({ proxy }, statement, before, after = before) {
  const commit = COMMIT[proxy.settings.type];
  return [
    { after: [statement], from: "client", at: commit, how: before },
    { after: [statement, commit], from: "server", how: after },
  ];
}

/** A fault in the middle of the rows that a table sink loads. */
export function inLoad({ proxy }, bytes, how) {
  return {
    after: [{ postgres: "from stdin", sqlserver: "insert bulk" }[proxy.settings.type]],
    from: "client",
    bytes,
    how,
  };
}

/** Runs once for each fault, which must strike and be outlasted. */
export async function outlast(site, faults, run, table) {
  for (const fault of faults) {
    const injected = site.proxy.inject(fault);
    const { status, objects } = await run();
    expect({ ...injected, status, error: objects[0].error }).toEqual({ ...fault, times: 0, status: "succeeded" });
    await expectOnce(site, table);
  }
}
