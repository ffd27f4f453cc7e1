import { z } from "zod";
import { count, name, parsedBy, parseSchedule, parseSlotSize, parseTimeout, reject, yesOrNo, zone } from "./values";

const reference = parsedBy((text) => text || reject("is empty. Give it a name"));

/** They apply to the whole graph. */
const rootSettings = z.object({
  schedule: parsedBy(parseSchedule),
  timeZone: zone,
  slot: parsedBy(parseSlotSize),
  retries: count(30, 0),
  suspendAfterFailures: count(1_000, 0),
  overlap: yesOrNo,
  graphTimeout: parsedBy(parseTimeout),
  maxConcurrentTasks: count(100),
});

export const ROOT_KEYS = rootSettings.keyof().options;

export const task = z
  .strictObject({
    connection: name,
    sql: z.string(),
    file: name,
    copy: reference,
    after: z.preprocess((value) => (Array.isArray(value) ? value : [value ?? ""]), z.array(reference)),
    finalize: reference,
    transaction: yesOrNo,
    timeout: parsedBy(parseTimeout),
    ...rootSettings.shape,
  })
  .partial()
  .superRefine((settings, context) => {
    const problem = (path: string[], message: string): void => context.addIssue({ code: "custom", path, message });
    const [work, second] = (["sql", "file", "copy"] as const).filter((key) => settings[key] !== undefined);
    if (!work) return problem([], "has nothing to do. Give it sql, file or copy");
    if (second) return problem([second], `cannot go with ${work}. Remove one, or make two tasks`);
    if (work !== "copy" && !settings.connection) problem(["connection"], "is missing. Name the database to run it in");
    for (const key of work === "copy" ? (["connection", "transaction"] as const) : []) {
      if (settings[key] !== undefined) problem([key], "is for SQL, and this task copies. Remove it");
    }
    const link = settings.after?.length ? "after" : settings.finalize && "finalize";
    if (link === "after" && settings.finalize)
      problem(["after"], "cannot go with finalize, which runs last. Remove one");
    for (const key of link ? ROOT_KEYS : []) {
      if (settings[key] !== undefined) problem([key], `is for a root, and this task has ${link}. Move it to the root`);
    }
  });

export type TaskSettings = z.output<typeof task>;
