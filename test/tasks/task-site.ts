import fs from "node:fs";
import Sqlite from "better-sqlite3";
import { stringify } from "yaml";
import { findGraphRuns } from "../../src/operations/task-history";
import { runGraphHere } from "../../src/operations/task-runs";
import { afterTest } from "../support/cleanup";
import { postgres, sqlite } from "../support/engines";
import { createSite } from "../support/site";
import { until } from "../support/waiting";

/** `{ a: "succeeded", b: "failed" }` */
export function states({ tasks }) {
  return Object.fromEntries(tasks.map(({ name, status }) => [name, status]));
}

export function errorOf({ tasks }, name) {
  return tasks.find((task) => task.name === name).error;
}

/** Whether something keeps hold of the write lock of a SQLite site's file. */
export function isLocked(site) {
  const database = new Sqlite(site.db.settings.path, { timeout: 200 });
  try {
    return !database.exec("begin immediate");
  } catch (error) {
    return error.code === "SQLITE_BUSY";
  } finally {
    database.close();
  }
}

/** Gives a site tasks, whose SQL runs in its connection `dw` and writes to the table `log` there. */
export async function withTasks(site) {
  const { dw } = site;
  const log = dw.table("log");
  const broken = dw.table("broken");
  const held = dw.table("held");
  await dw.run(`create table ${log} (id ${dw.engine.types.identity}, entry varchar(200))`);
  await dw.run(`create table ${held} (id int)`);
  await dw.run(`insert into ${held} values (1)`);

  await dw.run(`create table ${broken} (name varchar(200) not null)`);

  const release = () => dw.run(`delete from ${held}`);
  // A shared server must not be left looping after a test that failed.
  if (dw.engine !== sqlite) afterTest(release);

  const attempt = (order, { at = "2024-06-01T04:00:00Z", workspace = site.shared(), ...observer } = {}) => {
    site.clock = at;
    return runGraphHere(workspace, order, observer);
  };
  const slow = {
    [sqlite.name]: `with recursive n(i) as (select 1 union all select i + 1 from n where exists (select 1 from ${held})) select max(i) from n`,
    [postgres.name]: `do $$ begin while exists (select from ${held}) loop perform pg_sleep(0.05); end loop; end $$`,
  };
  return Object.assign(site, {
    log,
    /** SQL that adds an entry to the log. */
    note: (entry) => `insert into ${log} (entry) values ('${entry}')`,
    /** SQL that runs on and on if it starts before `release`. */
    endless:
      slow[dw.engine.name] ?? `declare @turns bigint = 0; while exists (select 1 from ${held}) set @turns = @turns + 1`,
    /** SQL that logs an entry, then fails if `breakTasks` has named it. */
    fragile: (entry) => `${site.note(entry)}; insert into ${broken} select null from ${broken} where name = '${entry}'`,
    async breakTasks(...names) {
      await dw.run(`delete from ${broken}`);
      for (const name of names) await dw.run(`insert into ${broken} values ('${name}')`);
    },
    release,
    entries: async () => (await dw.query(`select entry from ${log} order by id`)).map(({ entry }) => entry),

    /** A task that says nothing of its work is fragile, and logs its name. */
    define(tasks) {
      const complete = Object.entries(tasks).map(([name, task]) => [
        name,
        task.copy ? task : { connection: "dw", sql: task.file ? undefined : site.fragile(name), ...task },
      ]);
      site.sharedWorkspace = undefined;
      site.config.tasks = Object.fromEntries(complete);
      fs.writeFileSync(site.configFile, stringify(site.config, { aliasDuplicateObjects: false }));
    },
    runGraph: (root, options) => attempt({ root, startedBy: "cli run" }, options),
    retryGraph: (root, { runId, allowChanged, ...options } = {}) =>
      attempt({ root, startedBy: "cli retry", retry: { runId, allowChanged } }, options),
    graphRuns: (root) => findGraphRuns(site.shared(), root, 20),
    /** Waits until the newest attempt has the task in this state. */
    untilTask: (root, name, status = "running") =>
      until(async () => {
        const [run] = await site.graphRuns(root);
        return run && states(run.attempts.at(-1))[name] === status;
      }),
  });
}

/** A graph in which each task follows the one that `parentOf` gives for its number. */
export function numberedTasks(count, parentOf) {
  return Object.fromEntries(
    Array.from({ length: count }, (_, n) => [`t${n}`, n === 0 ? {} : { after: `t${parentOf(n)}` }]),
  );
}

export async function createTaskSite(engine, options) {
  return withTasks(await createSite(engine, options));
}
