import fs from "node:fs";
import path from "node:path";
import { loadConfig } from "../../src/config/load";
import { scheduledGraphs } from "../../src/operations/schedule";
import { PROJECT_ROOT } from "../support/cli";
import { scratchFolder } from "../support/engines";

const HEAD = `control: { connection: db, table: Control }
connections: { db: { type: sqlite, path: x.db }, lake: { type: folder, path: lake } }
pipelines: { P: { source: db, sink: lake } }
triggers: { Daily: {}, Hourly: { slot: 1h } }
tasks:
`;
const WORK = "connection: db, sql: select 1";

function load(tasks, files = {}, head = HEAD) {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries(files)) fs.writeFileSync(path.join(folder, name), content);
  fs.writeFileSync(path.join(folder, "tidemark.yaml"), head + tasks.map((line) => `  ${line}\n`).join(""));
  return loadConfig(path.join(folder, "tidemark.yaml"), {});
}

const task = (name, keys = "") => `${name}: { ${WORK}, ${keys} }`;
const definitions = (...args) =>
  load(...args)
    .graphs[0].tasks.map(({ name, definition }) => `${name} ${definition}`)
    .sort();

test.each([
  [
    "a cycle",
    [task("r"), task("a", "after: [r, c]"), task("b", "after: a"), task("c", "after: b")],
    ":7: tasks.a.after makes a cycle: a after c after b after a",
  ],
  ["a task after itself", [task("a", "after: a")], "makes a cycle: a after a"],
  [
    "an unknown parent",
    [task("a"), task("b", "after: [z]")],
    'tasks.b.after names "z", which is no task. Use one of: a, b',
  ],
  ["a list without brackets", [task("a"), task("b"), task("c", 'after: "a, b"')], "Put a list in [ ]"],
  [
    "two roots",
    [task("a"), task("b"), task("x", "after: a"), task("c", "after: [x, b]")],
    'tasks.c.after joins two roots, "a" and "b"',
  ],
  [
    "a schedule on a child",
    [task("a"), task("b", 'after: a, schedule: "0 3 * * *"')],
    "tasks.b.schedule is for a root",
  ],
  ["retries on a finalizer", [task("a"), task("b", "finalize: a, retries: 1")], "tasks.b.retries is for a root"],
  ["too many retries", [task("a", "retries: 31")], "from 0 to 30"],
  ["two finalizers", [task("a"), task("f", "finalize: a"), task("g", "finalize: a")], '"f" already finalizes'],
  ["a finalizer of a child", [task("a"), task("b", "after: a"), task("f", "finalize: b")], "which is not a root"],
  ["a child of a finalizer", [task("a"), task("f", "finalize: a"), task("b", "after: f")], 'names the finalizer "f"'],
  ["a finalizer with parents", [task("a"), task("f", "finalize: a, after: a")], "cannot go with finalize"],
  ["names that differ in case", [task("a"), task("A")], 'differs from "a" only in letter case'],
  ["no work", ["a:"], "tasks.a has nothing to do"],
  ["two kinds of work", [task("a", "copy: Daily")], "tasks.a.copy cannot go with sql"],
  ["no connection", ["a: { sql: select 1 }"], "tasks.a.connection is missing"],
  [
    "SQL in a folder",
    ["a: { sql: select 1, connection: lake }"],
    "folder connection, which cannot run SQL. Use one of: db",
  ],
  ["a connection for a copy", ["a: { copy: Daily, connection: db }"], "is for SQL"],
  ["only a comment", ["a: { connection: db, sql: '-- later' }"], "tasks.a.sql holds no SQL statement"],
  ["a missing file", ["a: { connection: db, file: a.sql }"], "a.sql: there is no such file"],
  ["a folder for a file", ["a: { connection: db, file: . }"], "it is a folder"],
  [
    "an hourly copy of a daily slot",
    ['a: { copy: Daily, schedule: "0 * * * *" }'],
    "23 of the 24 runs a day would copy nothing",
  ],
])("%s is refused at load", (_, tasks, message) => {
  expect(() => load(tasks)).toThrow(message);
});

test("a graph holds 1,000 tasks and no more", () => {
  const chain = (length) => Array.from({ length }, (_, n) => task(`t${n}`, n > 0 ? `after: t${n - 1}` : "")).reverse();
  expect(load(chain(1_000)).graphs[0].tasks.at(-1)).toMatchObject({ name: "t999", parents: [998] });
  expect(() => load(chain(1_001))).toThrow("tasks.t0 has 1001 tasks in its graph, and the limit is 1000");
});

test("layout, comments and key order are no change of definition", () => {
  const plain = [
    task("a", "timeout: 60m"),
    task("b", "after: a"),
    `c: { connection: db, after: [a, b], sql: "select 'x  y'; select 2" }`,
  ];
  const rewritten = [
    "# The last one first.",
    "c:",
    "  sql: |",
    "    select",
    "      'x  y';",
    "    select 2; -- the end",
    "  after:",
    "    - B",
    "    - a",
    "  transaction: true",
    "  connection: 'db'",
    "b: { after: [a], file: b.sql, connection: db }",
    task("a", "timeout: 1h"),
  ];
  expect(definitions(rewritten, { "b.sql": "select 1;\n" })).toEqual(definitions(plain));
});

test.each([
  "sql: select 'x y'",
  "sql: select 'x  y', timeout: 5m",
  "sql: select 'x  y', transaction: false",
  "sql: select 'x  y', retries: 1",
])("%s is a change", (keys) => {
  expect(definitions([`a: { connection: db, ${keys} }`])).not.toEqual(
    definitions(["a: { connection: db, sql: select 'x  y' }"]),
  );
});

describe("a SQL file", () => {
  const SQL = "-- Größe\ninsert into t values ('two\nlines é');\nselect 2\n";
  const work = (content) => load(["a: { connection: db, file: a.sql }"], { "a.sql": content }).graphs[0].tasks[0];
  const windows = `\ufeff${SQL.replaceAll("\n", "\r\n")}`;

  test.each([
    ["UTF-8 with a BOM and CRLF", windows],
    ["UTF-16", Buffer.from(windows, "utf16le")],
    ["UTF-16, big-endian", Buffer.from(windows, "utf16le").swap16()],
    ["CR line ends", SQL.replaceAll("\n", "\r")],
  ])("in %s is the same task", (_, content) => expect(work(content)).toEqual(work(SQL)));

  test.each([
    ["a code page", Buffer.from(SQL, "latin1"), "Save it as UTF-8"],
    ["UTF-16 without a BOM", Buffer.from("select 1", "utf16le"), "Save it as UTF-8"],
    ["a no-break space", "select 1;\nselect\u00a02", "no-break or invisible space on line 2"],
  ])("with %s is refused", (_, content, message) => expect(() => work(content)).toThrow(message));
});

test("only a configuration without pipelines may leave out the control table", () => {
  const head = HEAD.replace(", table: Control", "");
  expect(() => load([task("a")], {}, head)).toThrow("control.table is missing");
  expect(load([task("a")], {}, head.replace(/pipelines.*\n.*\n/, "")).graphs).toHaveLength(1);
});

test("the timer starts a root at its scheduled time in its own zone, once", () => {
  const config = load([task("a", 'schedule: "30 2 * * *", timeZone: America/New_York'), task("b")]);
  const tick = (due, now = due) => scheduledGraphs(config, new Date(due), new Date(now));
  expect(tick("2024-06-01T06:29:00Z")).toEqual([]);
  const [onTime] = tick("2024-06-01T06:30:00Z");
  expect(onTime.order).toEqual({ root: "a", scheduledAt: "2024-06-01T06:30:00.000Z", startedBy: "schedule" });
  expect(tick("2024-05-28T00:00:00Z", "2024-06-02T05:00:00Z")).toEqual([onTime]);
  // The spring change skips 02:30.
  expect(tick("2024-03-10T07:00:00Z")).toMatchObject([{ order: { scheduledAt: "2024-03-10T07:30:00.000Z" } }]);
});

test("the manual's example loads", () => {
  const page = fs.readFileSync(path.join(PROJECT_ROOT, "docs/tasks.md"), "utf8");
  const head = HEAD.replace("tasks:\n", /```yaml\r?\n(.*?)```/s.exec(page)[1].replaceAll("warehouse", "db"));
  expect(load([], { "summarize.sql": "select 1" }, head).graphs[0].tasks.map(({ name }) => name)).toEqual([
    "load",
    "summarize",
    "refresh",
    "report",
    "log",
  ]);
});
