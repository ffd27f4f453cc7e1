import { literal } from "../support/engines";
import { createSite, delta } from "../support/site";

/** One delta, on `wm`, from a table `t` of these columns into CSV. The table has no key. */
export async function deltaSite(engine, columns, { start = null, options, cells, ...siteOptions } = {}) {
  const site = await createSite(engine, siteOptions);
  const table = site.db.table("t");
  await site.db.run(`create table ${table} (${columns})`);
  await site.addObject("t", {
    SinkObjectSettings: site.file("t.csv"),
    DataLoadingBehaviorSettings: delta("wm", start, options),
    ...cells?.(site),
  });
  return Object.assign(site, {
    table,
    add: (...rows) => site.db.run(`insert into ${table} values ${rows.map((row) => `(${row.map(literal)})`)}`),
    load: async (request) => (await site.run({ force: true, ...request })).objects[0],
    /** The `name` of each row that one more copy sends, in order. */
    async sent(request) {
      const { error, output } = await this.load(request);
      if (error) throw new Error(error);
      return output ? (await site.rows(output.split(/[/\\]/).at(-1))).map((row) => row.name).sort() : [];
    },
    setOptions: async (tidemark, value) =>
      site.edit(1, { DataLoadingBehaviorSettings: delta("wm", value ?? (await site.watermark(1)), tidemark) }),
    /** The bytes of each page that deduplicate keeps. */
    pages: async () =>
      (await site.db.query(`select entries from ${site.db.table("tidemark_fingerprints")} order by fence, page`)).map(
        ({ entries }) => Buffer.from(entries, "base64"),
      ),
    async remembered() {
      return Buffer.concat(await this.pages()).length / 24;
    },
  });
}

export function timeType(engine, digits) {
  return `${engine.name === "PostgreSQL" ? "timestamp" : "datetime2"}(${digits})`;
}

export function instantType(engine) {
  return engine.name === "PostgreSQL" ? "timestamptz" : "datetimeoffset(6)";
}
