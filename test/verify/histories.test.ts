import fc from "fast-check";
import { sqlite } from "../support/engines";
import { createSite } from "../support/site";
import { byDay, copyAgain, toRepair, verdict } from "./verifying";

const day = (number) => `2024-06-${String(number).padStart(2, "0")}`;
const someDay = fc.integer({ min: 2, max: 12 });

const step = fc.oneof(
  { weight: 5, arbitrary: fc.record({ insert: fc.tuple(fc.constantFrom("x", "y"), fc.option(someDay, { freq: 8 })) }) },
  { weight: 4, arbitrary: fc.record({ lookBack: fc.constantFrom(0, 0, 2) }) },
  fc.record({ deleteDay: someDay }),
  fc.record({ setWatermark: someDay }),
  fc.record({ removeFile: fc.nat() }),
);

/** Returns whether a date is due and was read by some copy. It goes by days, and knows nothing of windows. */
async function play(site, steps) {
  const read = new Set();
  const stored = async () => Number((await site.watermark(1)).slice(8, 10));
  for (const { insert, lookBack, deleteDay, setWatermark, removeFile } of steps) {
    if (insert) await site.insert("t", [insert[0], insert[1] && day(insert[1])]);
    if (deleteDay) await site.db.run(`delete from t where update_timestamp = '${day(deleteDay)}'`);
    if (setWatermark) await site.edit(1, byDay(undefined, day(setWatermark)));
    const files = await site.lake.list();
    if (removeFile !== undefined && files.length > 0) await site.lake.remove(files[removeFile % files.length]);
    if (lookBack === undefined) continue;
    const before = await stored();
    await copyAgain(site, { increment: String(-lookBack) });
    for (let number = await stored(); number > before; number--) read.add(day(number));
  }
  const due = day(await stored());
  return (date) => date === null || (read.has(date) && date <= due);
}

test("after any history, verify counts what DuckDB finds in the files", async () => {
  const property = fc.asyncProperty(fc.array(step, { minLength: 12, maxLength: 24 }), async (steps) => {
    const site = await createSite(sqlite);
    await site.db.run("create table t (NAME text, update_timestamp date)");
    await site.addObject("t", { ...byDay(undefined, day(1)), SinkObjectSettings: site.file("t.csv") });
    const isOurs = await play(site, [{ insert: ["x", 2] }, { lookBack: 0 }, ...steps]);

    const ours = (rows) =>
      rows.filter((row) => isOurs(row.update_timestamp)).map((row) => `${row.NAME} ${row.update_timestamp}`);
    const source = ours(await site.db.query("select * from t"));
    const surplus = ours(await site.rows());
    const missing = source.filter((row) => !surplus.includes(row) || !surplus.splice(surplus.indexOf(row), 1));
    const repeated = surplus.filter((row) => source.includes(row)).length;

    const found = await verdict(site);
    const sum = (kind) => found.differences.reduce((total, window) => total + window[kind], 0);
    expect([found.rows, sum("missing"), sum("repeated"), sum("outdated")]).toEqual([
      source.length,
      missing.length,
      repeated,
      surplus.length - repeated,
    ]);
    expect((await toRepair(site))?.kept ?? []).toEqual(missing.map((row) => row[0]).sort());
  });
  await fc.assert(property, { seed: 5, numRuns: 5, endOnFailure: true });
});
