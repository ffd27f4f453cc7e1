import { setTimeout } from "node:timers/promises";
import { runActivity } from "../../src/orchestration/activities";
import { lane } from "../../src/orchestration/lane";
import { RUN_ACTIVITIES } from "../../src/orchestration/run-activities";
import { topLevel } from "../../src/orchestration/top-level";
import { interceptSteps } from "../support/copy-steps";
import { onEveryEngine } from "../support/engines";
import { gate, until } from "../support/waiting";
import { createFleet, LOADS, SINKS } from "./fleet";
import { slotOf } from "./processes";

/** Each gets a function that delivers the activity to a machine, and gives the reply that the orchestrator sees. */
const DELIVERIES = [
  { name: "in turn", twice: (deliver) => deliver(0).then(() => deliver(1)) },
  { name: "at once, on two machines", twice: (deliver) => [deliver(0), deliver(1)][1] },
  { name: "at once, on one machine", twice: (deliver) => [deliver(0), deliver(0)][1] },
];

/** Steps the real orchestrators on two machines, and delivers each activity twice. */
async function createHub(fleet, twice) {
  const machines = [fleet.workspace, fleet.otherWorkspace];
  const hub = { machines, calls: [], publications: 0, counts: {}, fault: undefined };
  for (const machine of machines) {
    await interceptSteps(machine, (point) => {
      if (point === "before publish") hub.publications++;
    });
  }

  const deliveries = [];
  hub.deliver = (name, input, machine) => {
    const context = { workspace: machines[machine], stop: new AbortController().signal, onCopy() {} };
    deliveries.push(runActivity(context, name, structuredClone(input)));
    return deliveries.at(-1);
  };

  function* awaited(promise) {
    return yield promise;
  }
  const steps = {
    call(name, input) {
      hub.calls.push([name, input]);
      if (name === hub.fault) return awaited(Promise.reject(new Error("the ledger is out of reach")));
      return awaited(twice((machine) => hub.deliver(name, input, machine)));
    },
    lanes(inputs) {
      const all = Promise.all(inputs.map((input) => orchestrate(lane, input)));
      return { wait: () => awaited(Promise.race([all.then(() => true), setTimeout(100)])), join: () => awaited(all) };
    },
    sleep: () => awaited(setTimeout(50)),
    now: Date.now,
    showStatus: (status) => Object.assign(hub.counts, status),
  };
  async function orchestrate(orchestrator, input) {
    const generator = orchestrator(steps, input);
    let step = generator.next();
    while (!step.done) step = await step.value.then(generator.next.bind(generator), generator.throw.bind(generator));
    return step.value.result ?? orchestrate(orchestrator, step.value.continueAs);
  }

  let instances = 0;
  hub.run = async (day) => {
    const order = { triggerName: "Daily", slot: slotOf(day), startedBy: "schedule" };
    const result = await orchestrate(topLevel, { order, token: `instance ${++instances}` });
    await Promise.all(deliveries);
    return result;
  };
  return hub;
}

onEveryEngine((engine) => {
  describe.each(DELIVERIES)("with every activity delivered twice, $name, and the first reply lost,", ({ twice }) => {
    test("each object is published once, and a third delivery much later changes nothing", async () => {
      const fleet = await createFleet(engine, { loads: LOADS.slice(-1) });
      const hub = await createHub(fleet, twice);
      const objects = fleet.objects.length;

      hub.fault = "MiddleLevel";
      expect(await hub.run(1)).toMatchObject({ status: "interrupted" });
      hub.fault = undefined;
      expect((await hub.run(1)).message).toContain(`attempt 2, succeeded: ${objects} copied, 0 skipped`);
      const earlierCalls = [...hub.calls];
      await fleet.addRows();
      expect((await hub.run(2)).message).toContain(`attempt 1, succeeded: ${objects} copied, 0 skipped`);
      expect(hub.publications).toBe(2 * objects);
      await fleet.expectSettled();

      await fleet.addRows();
      const before = await fleet.everything();
      for (const [name, input] of earlierCalls) await hub.deliver(name, input, 1);
      expect(await fleet.everything()).toEqual(before);
      expect(new Set(earlierCalls.map(([name]) => name))).toEqual(new Set(Object.keys(RUN_ACTIVITIES)));
    });

    test("one object fails at once and four are slow: the run waits for them, and a rerun appends only the one", async () => {
      const variants = ["slow", "slow", "failing", "slow", "slow"];
      const fleet = await createFleet(engine, { sinks: [SINKS[2]], loads: [LOADS[1]], variants, lanes: 5 });
      const { site } = fleet;
      const source = (table) => ({ SourceObjectSettings: { schema: site.db.schema, table } });
      await site.edit(3, source("missing"));
      const hub = await createHub(fleet, twice);
      const gates = [];
      for (const machine of hub.machines) gates.push(gate(await machine.connections.sink("dw"), "stage"));

      const running = hub.run(1);
      await until(() => hub.counts.failed === 1 && hub.counts.running === 4, 180_000);
      expect(hub.counts.status).toBe("running");
      for (const { open } of gates) open();
      expect((await running).message).toMatch(/failed: 4 copied, 0 skipped, 1 failed: \w+\.missing /);
      expect((await site.twoColumns()).map(([, flag]) => flag)).toEqual([1, 1, 0, 1, 1]);

      await site.edit(3, source(fleet.sources.get(LOADS[1]).source));
      hub.calls.length = 0;
      expect((await hub.run(1)).message).toContain("attempt 2, succeeded: 1 copied, 4 skipped");
      expect(new Set(hub.calls.flatMap(([, { objectId }]) => objectId ?? []))).toEqual(new Set([3]));
      expect(hub.publications).toBe(5);
      await fleet.expectSettled();
    });
  });
});
