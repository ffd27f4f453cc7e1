import type { CopyOutcome } from "../copy/copy-object";
import type { RowsMoved, Workspace } from "../copy/workspace";
import { counted } from "../model/plural";
import type { Observer } from "../operations/run-here";
import { footer, progress } from "./outcome";
import { breadth, canRedraw, clipped, oneLine, padded, paint, widthOf } from "./terminal";

const REDRAW_MS = 200;
/** A log gets a sign of life, and no more. */
const PLAIN_LINE_MS = 30_000;
const RATE_OVER_MS = 5_000;
const MOST_COPIES_SHOWN = 8;
const WIDEST_BAR = 30;
const NARROWEST_BAR = 6;

const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** A count of rows, and its rate of late. */
class Flow {
  rows = 0;
  private readonly samples = [{ at: performance.now(), rows: 0 }];

  constructor(readonly name = "") {}

  text(): string {
    const { samples, rows } = this;
    const at = performance.now();
    while (at - (samples[1]?.at ?? at) > RATE_OVER_MS) samples.shift();
    const [oldest = { at, rows }] = samples;
    samples.push({ at, rows });
    const rate = Math.round(((rows - oldest.rows) * 1_000) / Math.max(1, at - oldest.at));
    return `${compact.format(rows)} rows, ${compact.format(rate)} rows/s`;
  }
}

/** Shows how far an attempt has got: a bar on a terminal, and a plain line now and then in a pipe. */
class Meter {
  private readonly all = new Flow();
  private readonly copies = new Map<number, Flow>();
  private readonly timer: NodeJS.Timeout;
  private done = 0;

  constructor(
    private readonly workspace: Workspace,
    private readonly total: number,
  ) {
    workspace.moved.on("rows", this.onRows);
    this.timer = canRedraw(process.stderr)
      ? setInterval(() => footer.draw(this.lines()), REDRAW_MS)
      : setInterval(() => progress(`  ${this.done} of ${counted(total, "object")}, ${this.all.text()}`), PLAIN_LINE_MS);
    this.timer.unref();
    if (canRedraw(process.stderr) && total > 0) footer.draw(this.lines());
  }

  note(outcome: CopyOutcome): void {
    if (outcome.status !== "copied" && outcome.status !== "failed") return;
    if (outcome.status === "copied" && outcome.step?.hasMore) return;
    this.copies.delete(outcome.objectId);
    this.done++;
  }

  stop(): void {
    clearInterval(this.timer);
    this.workspace.moved.off("rows", this.onRows);
    footer.draw([]);
  }

  private readonly onRows = ({ objectId, name, rows }: RowsMoved): void => {
    const flow = this.copies.get(objectId) ?? new Flow(oneLine(name));
    this.copies.set(objectId, flow);
    flow.rows += rows;
    this.all.rows += rows;
  };

  private lines(): string[] {
    const { stderr } = process;
    // Some terminals wrap at the last column.
    const width = widthOf(stderr) - 1;
    // The cursor cannot go back up past the top of the screen.
    const room = Math.max(0, Math.min(MOST_COPIES_SHOWN, (stderr.rows || Infinity) - 4));
    const copies = [...this.copies.values()].slice(0, room).map((flow) => [flow.name, flow.text()] as const);
    const longest = (column: 0 | 1): number => Math.max(0, ...copies.map((copy) => breadth(copy[column])));
    const nameWidth = Math.max(NARROWEST_BAR, Math.min(longest(0), width - longest(1) - 4));
    const lines = copies.map(([name, text]) => `  ${padded(clipped(name, nameWidth), nameWidth)}  ${text}`);
    if (this.copies.size > room && room > 0) lines.push(`  and ${this.copies.size - room} more`);
    return [...lines.map((line) => clipped(line, width)), this.bar(width)];
  }

  private bar(width: number): string {
    const text = `${this.done}/${this.total}  ${this.all.text()}`;
    // Room is kept for the longest figures, so that the bar does not jump as they change.
    const size = Math.min(WIDEST_BAR, width - `${this.total}/${this.total}  1.23M rows, 1.23M rows/s  `.length);
    if (size < NARROWEST_BAR) return clipped(text, width);
    const filled = Math.round(size * Math.min(1, this.done / Math.max(1, this.total)));
    return `${paint(process.stderr, "cyan", "█".repeat(filled))}${"░".repeat(size - filled)}  ${text}`;
  }
}

/** The observer, with a meter for each attempt that it sees. */
export function metered(workspace: Workspace, observer: Observer): Observer {
  let meter: Meter | undefined;
  return {
    ...observer,
    onWork(copies) {
      meter = new Meter(workspace, copies);
    },
    onCopy(outcome) {
      meter?.note(outcome);
      observer.onCopy?.(outcome);
    },
    onEnd: () => meter?.stop(),
  };
}
