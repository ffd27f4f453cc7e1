import { PublicationRejected, StagingLost } from "../../src/connectors/sink";
import { toBatch } from "../../src/model/batches";
import { describeOn, onEveryEngine, sqlite } from "../support/engines";
import { createSite } from "../support/site";

const { signal } = new AbortController();
const owner = "0123456789ab-1";
const ID = { name: "id", declared: "int", type: { kind: "integer", bits: 32 } };
const NAME = { name: "name", declared: "varchar(10)", type: { kind: "text", length: 10 } };
const RANK = { name: "rank", declared: "bigint", type: { kind: "integer", bits: 64 } };

/** Drives a sink as a copy in parts does. Every step has a fence of its own, and is passed JSON. */
async function copyInParts(engine) {
  const site = await createSite(sqlite, { sinkEngine: engine });
  const sink = await site.shared().connections.sink("dw");
  const name = { schema: site.dw.schema, table: "copy" };
  const stored = (value) => JSON.parse(JSON.stringify(value));
  let fence = 0;
  const plan = (part) => {
    const target = { table: { name, autoCreate: true, ...copy.settings } };
    const delta = copy.columns.includes(RANK) ? { high: null } : undefined;
    return stored(sink.plan({ target, staging: { owner, fence: ++fence }, sequence: 1, delta, part }));
  };
  const copy = {
    sink,
    table: site.dw.table("copy"),
    run: site.dw.run,
    qualified: site.dw.table,
    settings: {},
    columns: [ID, NAME],
    async stage(...parts) {
      const { columns } = copy;
      const staged = parts.map(async (rows, index) => {
        const output = plan({ index });
        async function* batches() {
          const cells = columns.map((_, position) => rows.map((row) => row[position]));
          if (rows.length > 0) yield toBatch(columns, cells);
        }
        await (await sink.findAlteration(output, columns, signal))?.();
        return (await sink.stage(output, { columns, batches: batches() }, signal))?.part;
      });
      return stored((await Promise.all(staged)).filter(Boolean));
    },
    async join(parts) {
      const output = plan();
      const whole = await sink.join(output, parts, copy.columns, signal);
      return whole && stored((await sink.prepare(output, whole)).publication);
    },
    publish: (publication) => sink.publish(publication, signal),
    load: async (...parts) => copy.publish(await copy.join(await copy.stage(...parts))),
    rows: async () =>
      (await site.dw.query(`select * from ${copy.table} order by id`)).map((row) => Object.values(row).join("")),
    fences: async () => (await sink.listStaging()).map((key) => key.fence).sort(),
  };
  return copy;
}

onEveryEngine((engine) => {
  test("parts race to create and alter the table, and arrive together, once", async () => {
    const copy = await copyInParts(engine);
    const parts = await copy.stage([[1, "a"]], [], [[2, "b"]]);
    await copy.join(parts);
    const publication = await copy.join(parts);
    expect([await copy.rows(), await copy.fences()]).toEqual([[], [1, 3]]);
    await copy.publish(publication);
    await copy.publish(publication);
    expect([await copy.rows(), await copy.fences()]).toEqual([["1a", "2b"], []]);

    copy.columns = [ID, NAME, { ...NAME, name: "more" }];
    await copy.load([[3, "c", "+"]], [[4, "d", "+"]]);
    expect(await copy.rows()).toEqual(["1a", "2b", "3c+", "4d+"]);

    expect(await copy.join([])).toBeNull();
    copy.settings = { preCopyScript: `delete from ${copy.table}` };
    await copy.load([], []);
    expect(await copy.rows()).toEqual([]);
  });

  test("an upsert ranks a key's rows across the parts", async () => {
    const copy = await copyInParts(engine);
    Object.assign(copy, { settings: { upsert: { keys: ["id"] } }, columns: [ID, NAME, RANK] });
    const tied = [1, "tied", -(2n ** 63n)];
    await copy.load([tied, tied, [2, "new", 2n ** 63n - 1n]], [[1, "new", -1n]], [[2, "old", 2n ** 63n - 2n]]);
    expect(await copy.rows()).toEqual(["1new", "2new"]);

    const refusal = await copy.load([tied], [tied]).catch((error) => error);
    expect(refusal).toBeInstanceOf(PublicationRejected);
    expect(refusal.message).toMatch(/1 of the keys in "id" occur more than once/);
  });

  test("staging that has lost its rows, as in a crash, is neither joined nor published", async () => {
    const copy = await copyInParts(engine);
    await copy.load([[1, "old"]]);
    copy.settings = { preCopyScript: `delete from ${copy.table}` };
    const parts = await copy.stage([[2, "b"]], [[3, "c"]]);
    const publication = await copy.join(parts);
    await copy.run(`delete from ${copy.qualified(parts[1].name)}`);
    await expect(copy.join(parts)).rejects.toThrow(StagingLost);
    await expect(copy.publish(publication)).rejects.toThrow(PublicationRejected);
    expect([await copy.rows(), await copy.fences()]).toEqual([["1old"], []]);
  });

  test("parts are lost when discarded, refused, or staged for other columns", async () => {
    const copy = await copyInParts(engine);
    const [first, second, third] = await copy.stage([[1, "a"]], [[2, "b"]], [[3, "c"]]);
    await copy.sink.discard({ owner, fence: 2 }, 2);
    expect(await copy.fences()).toEqual([1, 3]);
    await expect(copy.join([first, second, third])).rejects.toThrow(StagingLost);

    copy.settings = { preCopyScript: "select * from absent" };
    await expect(copy.publish(await copy.join([first, third]))).rejects.toThrow(PublicationRejected);
    expect([await copy.rows(), await copy.fences()]).toEqual([[], []]);

    const parts = await copy.stage([[1, "a"]]);
    await copy.run(`alter table ${copy.table} drop column name`);
    await expect(copy.join(parts)).rejects.toThrow(StagingLost);
    await copy.run(`alter table ${copy.table} add name varchar(5)`);
    await expect(copy.join(parts)).rejects.toThrow(StagingLost);
  });
});

describeOn(sqlite, () => {
  test("there may be more parts than one UNION takes", async () => {
    const copy = await copyInParts(sqlite);
    const parts = [];
    for (let id = 0; id < 501; id++) parts.push(...(await copy.stage([[id, "a"]])));
    await copy.publish(await copy.join(parts));
    expect(await copy.rows()).toHaveLength(501);
  });
});
