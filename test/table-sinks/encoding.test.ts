import { cellsOf, toBatch } from "../../src/model/batches";
import { floorTicks } from "../../src/model/moments";
import { EVERY_COLUMN, joined, sampleCells } from "../formats/arbitrary-cells";
import { describeOn, isBabelfish, postgres, sqlite, sqlserver } from "../support/engines";
import { createSite } from "../support/site";

const { signal } = new AbortController();
const integer = (name, bits) => ({ name, declared: "", type: { kind: "integer", bits } });

async function tableOn(engine) {
  const site = await createSite(sqlite, { sinkEngine: engine });
  const { connections } = site.shared();
  const sink = await connections.sink("dw");
  const table = { name: { schema: site.dw.schema, table: "copy" }, autoCreate: true };
  const output = sink.plan({ target: { table }, staging: { owner: "a-1", fence: 1 }, sequence: 1 });
  const stage = (columns, batches) => sink.stage(output, { columns, batches }, signal);
  return {
    site,
    stage,
    async roundTrip(columns, cells) {
      const { part } = await stage(columns, [toBatch(columns, cells)]);
      await sink.publish((await sink.prepare(output, part)).publication, signal);
      const relation = { query: `select * from ${site.dw.table("copy")} order by n` };
      return (await connections.source("dw")).read({ relation, signal }, { warn() {} }, async (rows) => {
        const read = [];
        for await (const batch of rows.batches) read.push(columns.map((_, index) => cellsOf(batch, index)));
        return joined(read);
      });
    },
  };
}

for (const engine of [postgres, sqlserver]) {
  describeOn(engine, () => {
    test("arbitrary values of every type come back as they were sent", async () => {
      // Babelfish rounds a seventh digit, and neither it nor PostgreSQL stores U+0000.
      const mostDigits = engine === sqlserver && isBabelfish ? 6 : 7;
      const columns = EVERY_COLUMN.map(({ name, type }) => ({
        name,
        declared: "",
        type: type.digits > mostDigits ? { ...type, digits: mostDigits } : type,
      }));
      const storable = (cell) => {
        if (typeof cell === "string") return cell.replaceAll("\0", "");
        return engine === sqlserver && typeof cell === "number" ? (Number.isFinite(cell) ? cell + 0 : 1) : cell;
      };
      const sent = sampleCells(columns, { rows: 500, oneNullIn: 7 }).map((cells) => cells.map(storable));
      const kept = ({ digits }, cell) => {
        if (engine !== postgres || digits === undefined || cell === null) return cell;
        return typeof cell === "bigint" ? floorTicks(cell, 6) : { ticks: floorTicks(cell.ticks, 6), offsetMinutes: 0 };
      };
      const { roundTrip } = await tableOn(engine);
      const [, ...read] = await roundTrip([integer("n", 32), ...columns], [[...sent[0].keys()], ...sent]);
      for (const [index, { name, type }] of columns.entries())
        expect([name, read[index]]).toEqual([name, sent[index].map((cell) => kept(type, cell))]);
    });

    test("integers keep their sign in wider columns", async () => {
      const { site, roundTrip } = await tableOn(engine);
      await site.dw.run(`create table ${site.dw.table("copy")} (n bigint, a int, b smallint)`);
      const cells = [
        [-(2 ** 31), 1],
        [-32_768, 1],
        [255, 0],
      ];
      expect(await roundTrip([integer("n", 32), integer("a", 16), integer("b", 8)], cells)).toEqual([
        cells[0].map(BigInt),
        ...cells.slice(1),
      ]);
    });

    test("a source's fault in the middle of a load is the load's, and the load can be repeated", async () => {
      const { stage, roundTrip } = await tableOn(engine);
      const columns = [integer("n", 32)];
      const fault = new Error("The source has failed.");
      async function* failing() {
        yield toBatch(columns, [[1]]);
        throw fault;
      }
      await expect(stage(columns, failing())).rejects.toBe(fault);
      expect(await roundTrip(columns, [[2]])).toEqual([[2]]);
    });
  });
}
