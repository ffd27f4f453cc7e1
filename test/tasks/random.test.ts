import fc from "fast-check";
import { onEveryEngine } from "../support/engines";
import { createTaskSite } from "./task-site";

// Every activity of this process is delivered twice at once, and either reply may be the one that counts.
jest.mock("../../src/orchestration/activities", () => {
  const real = jest.requireActual("../../src/orchestration/activities");
  let calls = 0;
  const runActivity = async (...args) =>
    (await Promise.all([real.runActivity(...args), real.runActivity(...args)]))[calls++ % 2];
  return { ...real, runActivity };
});

const SIZE = 10;
const index = fc.nat(SIZE - 1);
const trouble = fc.record({ broken: fc.uniqueArray(index, { maxLength: 2 }), after: fc.integer({ min: 1, max: 3 }) });
const plans = fc.record({
  parents: fc.array(fc.array(fc.nat(99), { minLength: 1, maxLength: 3 }), { minLength: SIZE, maxLength: SIZE }),
  maxConcurrentTasks: fc.integer({ min: 1, max: 4 }),
  troubles: fc.record({ fail: trouble, cancel: trouble, kill: trouble }),
  order: fc.shuffledSubarray(["fail", "cancel", "kill"], { minLength: 3 }),
});

/** Each makes one attempt, and disturbs it once `after` tasks have ended. */
const ATTEMPTS = {
  fail: (site, verb) => site[`${verb}Graph`]("t0", { at: new Date().toISOString() }),
  cancel(site, verb, after) {
    const stop = new AbortController();
    let ended = 0;
    const onTask = () => ++ended === after && stop.abort();
    return site[`${verb}Graph`]("t0", { at: new Date().toISOString(), signal: stop.signal, onTask });
  },
  async kill(site, verb, after) {
    const { child, output, ended } = site.startCli(["task", verb, "t0"]);
    child.stderr.on("data", () => output.stderr.split("\n").length > after + 1 && child.kill("SIGKILL"));
    await ended;
  },
};

onEveryEngine((engine) => {
  test.each(fc.sample(plans, { seed: 20240601 + engine.name.length, numRuns: 2 }))(
    "random graph %#: through failures, cancels and kills each task runs once, after its parents",
    async ({ parents, maxConcurrentTasks, troubles, order }) => {
      const site = await createTaskSite(engine);
      const after = parents.map((picks, n) => (n === 0 ? [] : picks.map((pick) => `t${pick % n}`)));
      const tasks = Object.fromEntries(
        after.map((names, n) => [`t${n}`, n === 0 ? { maxConcurrentTasks } : { after: names }]),
      );
      // The finalizer stays broken until the end, so that there is always something to retry.
      site.define({ ...tasks, tidy: { finalize: "t0" } });

      for (const [round, kind] of order.entries()) {
        const { broken, after } = troubles[kind];
        await site.breakTasks("tidy", ...(kind === "fail" ? broken.map((n) => `t${n}`) : []));
        await ATTEMPTS[kind](site, round === 0 ? "run" : "retry", after);
      }
      await site.breakTasks();
      expect((await ATTEMPTS.fail(site, "retry")).status).toBe("succeeded");

      const entries = await site.entries();
      expect([...entries].sort()).toEqual([...Object.keys(tasks), "tidy"]);
      const [{ attempts }] = await site.graphRuns("t0");
      expect(attempts).toHaveLength(4);
      const started = attempts.flatMap(({ tasks }) => tasks.filter(({ startedAt }) => startedAt));
      for (const [n, names] of after.entries()) {
        const tries = started.filter(({ name }) => name === `t${n}`);
        expect(tries.findIndex(({ status }) => status === "succeeded")).toBe(tries.length - 1);
        for (const parent of names) {
          const { finishedAt } = started.findLast(({ name }) => name === parent);
          expect(Date.parse(tries[0].startedAt)).toBeGreaterThanOrEqual(Date.parse(finishedAt));
          expect(entries.indexOf(parent)).toBeLessThan(entries.indexOf(`t${n}`));
        }
      }
    },
  );
});
