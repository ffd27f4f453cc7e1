// Much of a factory is known only when it runs: a row's keys, the time. Evaluating leaves a hole for each such value,
// as a path like `row.SinkObjectSettings.folderPath` between two private-use characters, so it can be joined as text.

const HOLE = /\uE000([^\uE001]*)\uE001/g;
const ONE_HOLE = new RegExp(`^${HOLE.source}$`);

export function hole(path: string): string {
  return `\uE000${path}\uE001`;
}

/** What cannot be worked out at all. */
export const UNKNOWN = hole("unknown");

/** The path, if the value is one hole and nothing else. */
export function pathOf(value: unknown): string | undefined {
  return typeof value === "string" ? ONE_HOLE.exec(value)?.[1] : undefined;
}

export function holesIn(text: string): string[] {
  return [...text.matchAll(HOLE)].map(([, path = ""]) => path);
}

export function isKnown(value: unknown): value is string {
  return typeof value === "string" && holesIn(value).length === 0;
}

export function fillHoles(text: string, fill: (path: string) => string): string {
  return text.replace(HOLE, (_, path: string) => fill(path));
}

/** With each hole as the name of what fills it, for people to read. */
export function spelledOut(text: string): string {
  return fillHoles(
    text,
    (path) =>
      path
        .replace(/\.value$/, "")
        .split(".")
        .at(-1) as string,
  );
}

/** Whether the value is just this key of a control-table row. */
export function isRowKey(value: unknown, key: string): boolean {
  return pathOf(value)?.toLowerCase() === `row.${key}`.toLowerCase();
}
