/** Something that `check` has to say. An `error` would fail a run, or lose rows. */
export interface Problem {
  severity: "error" | "warning";
  /** Names the kind of problem, for programs. */
  code: string;
  message: string;
  remedy: string;
}

export function error(code: string, message: string, remedy: string): Problem {
  return { severity: "error", code, message, remedy };
}

export function warning(code: string, message: string, remedy: string): Problem {
  return { severity: "warning", code, message, remedy };
}

const OPENS_REMEDY =
  "Add|CAST|Change|Check|Choose|Combine|Convert|Correct|Create|Did you mean|End|Free|Give|Have|Leave|Let|Make|Move|Name|Put|Remove|Rename|Run|Save|Select|Set|Shorten|Swap|Use|Write";
const REMEDY = new RegExp(String.raw`(?<=\.)\s(?=(?:${OPENS_REMEDY})\b)`);

/** Tidemark's own errors end in their remedy. A driver's have none, and get `otherwise`. */
export function errorFrom(code: string, text: string, otherwise: string): Problem {
  const end = text.search(REMEDY);
  if (end >= 0) return error(code, text.slice(0, end), text.slice(end + 1));
  return error(code, text.replace(/(?<![.?])$/, "."), otherwise);
}
