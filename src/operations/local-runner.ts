import { setMaxListeners } from "node:events";
import type { Workspace } from "../copy/workspace";
import { THIS_PROCESS } from "../ledger/processes";
import { Refusal } from "../model/errors";
import { inspectInProcess } from "../orchestration/in-process";
import type { OpenedAttempt } from "../orchestration/open-run";
import type { OpenedGraph } from "../tasks/open-graph";
import { abandonInspection, advanceInspection } from "./inspections/advance";
import { type AttemptReport, type Observer, runOpened } from "./run-here";
import type { Links, Runner } from "./start";
import { type GraphReport, runOpenedGraph } from "./task-runs";

export interface RunnerObserver extends Pick<Observer, "onCopy"> {
  onStart(subject: string): void;
  onRun(report: AttemptReport): void;
  onGraph(report: GraphReport): void;
  onInspection(id: string, status: string): void;
  onFault(subject: string, error: string): void;
}

/** Runs work in the background of this process. */
export class LocalRunner implements Runner {
  readonly process = THIS_PROCESS;
  private readonly stopping = new AbortController();
  private readonly working = new Set<Promise<void>>();

  constructor(
    private readonly workspace: Workspace,
    private readonly observer: RunnerObserver,
  ) {
    setMaxListeners(0, this.stopping.signal);
  }

  async start(_: string, opened: OpenedAttempt): Promise<Links> {
    const { onCopy, onRun } = this.observer;
    return this.launch(`${opened.runId}, attempt ${opened.attempt}`, (signal) =>
      runOpened(this.workspace, opened, { signal, onCopy }).then(onRun),
    );
  }

  async startGraph(opened: OpenedGraph): Promise<Links> {
    const { onCopy, onGraph } = this.observer;
    return this.launch(`${opened.runId}, attempt ${opened.attempt}`, (signal) =>
      runOpenedGraph(this.workspace, opened, { signal, onCopy }).then(onGraph),
    );
  }

  async startInspection(id: string): Promise<Links> {
    const { workspace } = this;
    const { onCopy = () => {} } = this.observer;
    return this.launch(id, async (signal) => {
      const stop = new AbortController();
      setMaxListeners(0, stop.signal);
      const abandon = (error: string): Promise<void> => abandonInspection(workspace, id, error).catch(() => {});
      // The ledger hears first, so that a repair's lanes take up nothing more.
      const onStop = (): void => void abandon("The server was stopped. Start another.").then(() => stop.abort());
      signal.addEventListener("abort", onStop);
      try {
        const { status } = await inspectInProcess({ workspace, stop: stop.signal, onCopy, advanceInspection }, id);
        this.observer.onInspection(id, status);
      } catch (error) {
        await abandon(workspace.explain(error));
        throw error;
      } finally {
        signal.removeEventListener("abort", onStop);
      }
    });
  }

  /** Only Azure knows of its orchestrations. The ledger itself tells whether a process has ended. */
  async hasEnded(): Promise<boolean> {
    return false;
  }

  /** Cancels all that is under way, and waits for it to end. */
  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.all(this.working);
  }

  private launch(subject: string, work: (signal: AbortSignal) => Promise<unknown>): Links {
    const { signal } = this.stopping;
    if (signal.aborted) throw new Refusal("The server is stopping. Ask again once it is back.", "conflict");
    this.observer.onStart(subject);
    const done: Promise<void> = work(signal)
      .catch((error) => this.observer.onFault(subject, this.workspace.explain(error)))
      .then(() => void this.working.delete(done));
    this.working.add(done);
    return {};
  }
}
