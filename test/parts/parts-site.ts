import { createSite } from "../support/site";

export function dynamicRange(partitionColumnName, partitionLowerBound = null, partitionUpperBound = null, rest = {}) {
  const settings = { partitionOption: "DynamicRange", partitionColumnName, partitionLowerBound, partitionUpperBound };
  return { CopySourceSettings: { ...settings, ...rest } };
}

export function upTo(count, first = 1) {
  return Array.from({ length: count - first + 1 }, (_, index) => first + index);
}

export function sorted(rows, column = "k") {
  return rows.map((row) => (row[column] === null ? null : Number(row[column]))).sort((a, b) => a - b);
}

export async function insertRows(site, table, rows) {
  for (let first = 0; first < rows.length; first += 1_000) {
    const values = rows.slice(first, first + 1_000).map((row) => `(${row.map((cell) => site.cell(cell)).join(", ")})`);
    await site.db.run(`insert into ${site.db.table(table)} values ${values.join(", ")}`);
  }
}

/** A site whose table `big` has the keys 1 to `count` in `k`, and a second column `wm` that starts out the same. */
export async function siteWithKeys(engine, count, { pipeline, ...options } = {}) {
  const site = await createSite(engine, { pipeline: { parts: 10, ...pipeline }, ...options });
  await site.db.run(`create table ${site.db.table("big")} (k int primary key, wm int)`);
  await insertRows(
    site,
    "big",
    upTo(count).map((k) => [k, k]),
  );
  return site;
}

/** Notes the number of each part that a workspace stages, from 1, and lets `before` hold or fail it. */
export async function watchParts(workspace, before = (_part) => {}, connection = "lake") {
  const sink = await workspace.connections.sink(connection);
  const [plan, stage] = [sink.plan.bind(sink), sink.stage.bind(sink)];
  const numbers = new WeakMap();
  const read = [];
  sink.plan = (request) => {
    const output = plan(request);
    if (request.part) numbers.set(output, request.part.index + 1);
    return output;
  };
  sink.stage = async (output, ...rest) => {
    if (numbers.has(output)) {
      read.push(numbers.get(output));
      await before(numbers.get(output));
    }
    return stage(output, ...rest);
  };
  return { take: () => read.splice(0).sort((a, b) => a - b) };
}

/** Fails the given parts, the first time that each is staged. */
export function failingOnce(...parts) {
  const left = new Set(parts);
  return (part) => {
    if (left.delete(part)) throw new Error("The sink broke down");
  };
}
