// What the manual promises, worked out on arrays. It imports nothing from the product.
// Times are whole hours, slots are days, and a row is `{ id, name, hour }`.

/** In hours. */
export const TRIGGER_LOOKBACKS = { Daily: 0, Manual: 3 };

const MOST_DEATHS = 3;

class Fault extends Error {}

/** A row as a sink that has no key shows it. */
export function textOf({ name, hour }) {
  return `${name}@${hour}`;
}

/** `rows`, less one for each equal row of `others`. */
function without(rows, others) {
  const left = others.map(textOf);
  return rows.filter((row) => {
    const index = left.indexOf(textOf(row));
    if (index >= 0) left.splice(index, 1);
    return index < 0;
  });
}

/** Those of the rows that `verify` looks at. */
function compared({ bounds, watermark, replaces }, rows) {
  if (bounds.length === 0) return [];
  return rows.filter(({ hour }) => replaces || (hour > Math.min(...bounds) && hour <= watermark));
}

export class Oracle {
  source = [];
  runs = new Map();

  /** `note` hears of each kind of event that really takes place. */
  constructor(objects, start, note) {
    this.note = note;
    this.objects = objects.map((object) => ({
      ...object,
      sink: [],
      /** The watermark before and after each copy that published something. */
      bounds: [],
      watermark: object.replaces ? undefined : start,
      columns: { day: null, flag: 0 },
      /** What Tidemark last wrote to the columns, and for which run. */
      written: { day: null, flag: 0 },
      /** For each run that has selected the object: `{ done, lookback, forcedIn }`. */
      inRun: new Map(),
      waitingEdits: new Map(),
      deaths: 0,
    }));
  }

  /** Returns what is reported of each selected object, or "killed". */
  run({ trigger, day, force, lookback, only, fault }) {
    const key = `${trigger} ${day}`;
    const run = this.runs.get(key) ?? { trigger, day, attempt: 0 };
    this.runs.set(key, run);
    run.attempt++;
    const selected = this.objects.filter(({ id, triggers }) => triggers.includes(trigger) && (only ?? id) === id);
    for (const object of selected) this.open(run, object, force, lookback);

    return this.copyAll(run, selected, fault);
  }

  /** `verify --repair --only id`, which does nothing unless a copy is sealed or rows are missing. */
  repair({ id, fault }) {
    const object = this.objects[id - 1];
    if (!object.sealed && this.missing(object).length === 0) return {};
    const run = { repairs: true, attempt: 1 };
    object.inRun.set(run, { done: false, forcedIn: 0 });
    return this.copyAll(run, [object], fault);
  }

  /** To a repair, a table in which no row matches looks as if a trigger rewrote them, and it refuses to add to it. */
  seemsRewritten(object) {
    const [due, published] = [compared(object, this.source).length, compared(object, object.sink).length];
    return object.intoTable && !object.upserts && this.missing(object).length === due && published >= due;
  }

  missing(object) {
    const { sink, upserts } = object;
    const due = compared(object, this.source);
    if (!upserts) return without(due, sink);
    return due.filter((row) => !sink.some((old) => old.id === row.id && textOf(old) === textOf(row)));
  }

  copyAll(run, selected, fault) {
    const outcomes = {};
    for (const object of selected.toReversed()) {
      const at = (point) => {
        if (fault?.id === object.id && fault.point === point) throw new Fault();
      };
      try {
        outcomes[object.id] = object.inRun.get(run).done ? "skipped" : this.copy(run, object, at);
      } catch (error) {
        if (!(error instanceof Fault)) throw error;
        this.note(`${fault.kills ? "kill" : "failure"} ${fault.point}`);
        if (fault.kills) return "killed";
        object.deaths = 0;
        outcomes[object.id] = "failed";
      }
    }
    return outcomes;
  }

  /** Takes in a hand edit of the two columns. Returns the run that they now speak of. */
  noticeEdit({ columns, written, inRun, waitingEdits }) {
    const day = columns.day ?? written.day;
    if (day === null || (columns.day === written.day && columns.flag === written.flag)) return written.run;
    const done = columns.flag === 1 && columns.day !== null;
    const firstOfDay = [...this.runs.values()].find((run) => run.day === day && inRun.has(run));
    const run = (day === written.day && written.run) || firstOfDay;
    if (!run) waitingEdits.set(day, done);
    else if (inRun.get(run).done !== done) this.note(done ? "marked by hand" : "reopened by hand");
    if (run) inRun.get(run).done = done;
    return run;
  }

  open(run, object, force, lookback) {
    let shown = this.noticeEdit(object);
    const isNew = !object.inRun.has(run);
    const state = object.inRun.get(run) ?? { done: false, forcedIn: 0 };
    object.inRun.set(run, state);
    if (object.waitingEdits.has(run.day)) {
      this.note("edit for a run to come");
      state.done = object.waitingEdits.get(run.day);
      object.waitingEdits.delete(run.day);
    }
    if (force && state.done) this.note("forced again");
    if (force) Object.assign(state, { done: false, forcedIn: run.attempt });
    if (state.done) this.note("skipped");
    if (!state.done && lookback === undefined && state.lookback) this.note("lookback kept for a retry");
    state.lookback = state.done ? undefined : (lookback ?? state.lookback);

    const { day } = object.columns;
    if (day > run.day && !state.done) this.note("older slot");
    if (day === run.day && shown && shown !== run) this.note("two triggers in a slot");
    if (day === null || day < run.day || shown === run || (day === run.day && isNew)) {
      object.columns = { day: run.day, flag: Number(state.done) };
      shown = run;
    }
    object.written = { ...object.columns, run: shown };
  }

  copy(run, object, at) {
    const isHopeless = object.deaths >= MOST_DEATHS;
    object.deaths++;
    at("after claim");
    if (isHopeless) {
      object.deaths = 0;
      return "failed";
    }
    for (;;) {
      if (object.sealed) this.note(object.sealed.run === run ? "seal finished by its run" : "seal finished by another");
      else if (run.repairs && (this.missing(object).length === 0 || this.seemsRewritten(object))) {
        object.deaths = 0;
        return this.missing(object).length === 0 ? 0 : "failed";
      } else {
        const sealed = this.read(run, object);
        if (sealed.rows.length > 0) at("inside stage");
        at("after stage");
        at("before seal");
        object.sealed = sealed;
        at("after seal");
      }
      const { rows } = object.sealed;
      if (rows.length > 0 || object.replaces) {
        at("before publish");
        this.publish(object);
        at("after publish");
      }
      at("before record");
      this.record(object);
      const { done } = object.inRun.get(run);
      if (done) object.deaths = 0;
      at("after record");
      if (done) return rows.length;
    }
  }

  read(run, object) {
    const { watermark: start, deduplicates, upserts, triggers } = object;
    const copy = { run, attempt: run.attempt, start, end: start };
    if (object.replaces) return { ...copy, rows: this.source };
    if (run.repairs) return { ...copy, ...this.readMissing(object) };
    copy.end = Math.max(start, ...this.source.map(({ hour }) => hour));

    const lookback = object.inRun.get(run).lookback ?? TRIGGER_LOOKBACKS[run.trigger];
    const firstHour = (from, hours) => (deduplicates && hours === 0 ? from : from - hours + 1);
    const rowsFrom = (first) => this.source.filter(({ hour }) => hour >= first);
    const wanted = rowsFrom(firstHour(start, lookback));
    if (!deduplicates || upserts) {
      if (wanted.some(({ hour }) => hour <= start)) this.note(upserts ? "overlap upserted" : "overlap repeated");
      return { ...copy, rows: wanted };
    }

    const holds = object.memory?.watermark === start;
    if (object.memory && !holds) this.note("memory cleared by a reset");
    const memory = holds ? object.memory : { first: start + 1, rows: [] };
    const first = Math.max(memory.first, firstHour(start, lookback));
    const read = rowsFrom(first);
    const rows = without(read, memory.rows);
    if (holds && read.length < wanted.length) this.note("lookback clamped");
    if (rows.length < read.length) this.note("repeat held back");
    if (rows.some(({ hour }) => hour < start)) this.note("late row caught");
    if (rows.some(({ hour }) => hour === start)) this.note("tie caught");
    if (without(rows, memory.rows).length < rows.length) this.note("identical row sent");
    const largest = Math.max(lookback, ...triggers.map((name) => TRIGGER_LOOKBACKS[name]));
    copy.memory = {
      watermark: copy.end,
      first: Math.max(memory.first, firstHour(copy.end, largest)),
      rows: this.remembered(memory, rows),
    };
    return { ...copy, rows };
  }

  /** A row that has left the source stays remembered, unless one with its watermark is sent. */
  remembered(memory, sent) {
    const held = [...memory.rows, ...sent];
    const replaced = without(held, this.source).filter(({ hour }) => sent.some((row) => row.hour === hour));
    return without(held, replaced);
  }

  /** What a repair sends is remembered as well. */
  readMissing(object) {
    const rows = this.missing(object);
    this.note("missing rows repaired");
    if (!object.deduplicates || object.upserts || object.memory?.watermark !== object.watermark) return { rows };
    if (rows.some(({ hour }) => hour >= object.memory.first)) this.note("repair remembered");
    return { rows, memory: { ...object.memory, rows: this.remembered(object.memory, rows) } };
  }

  publish(object) {
    const { sealed, sink, replaces, upserts } = object;
    if (sealed.published) return this.note("published already");
    sealed.published = true;
    const isReplaced = (old) => replaces || (upserts && sealed.rows.some(({ id }) => id === old.id));
    object.sink = [...sink.filter((old) => !isReplaced(old)), ...sealed.rows];
  }

  record(object) {
    const { run, attempt, start, end, memory, published } = object.sealed;
    if (published && !run.repairs) object.bounds.push(start, end);
    Object.assign(object, { sealed: undefined, memory });
    if (object.watermark === start) object.watermark = end;
    else this.note("reset wins over a sealed copy");
    const state = object.inRun.get(run);
    if (state.forcedIn > attempt) return this.note("forced past a sealed copy");
    Object.assign(state, { done: true, lookback: undefined });
    const { columns, written } = object;
    if (written.run !== run) return;
    // A hand edit that no run has taken in yet stays.
    if (columns.day === written.day) columns.flag = 1;
    written.flag = 1;
  }
}
