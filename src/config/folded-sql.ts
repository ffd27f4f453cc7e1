import { type Document, isPair, isScalar, type Scalar, visit } from "yaml";
import type { ReportProblem } from "./config";

/** Strings, names and block comments are matched only to be passed over. */
const COMMENTS = /'[^']*'|"[^"]*"|\/\*[\s\S]*?\*\/|(--.*)/g;

function hidesNextLine(text: string, { type, range, value }: Scalar): boolean {
  const lines = text.slice(range?.[0], range?.[1]).split("\n");
  if (type === "BLOCK_LITERAL" || lines.length === 1) return false;
  const wasWrittenSo = (comment: string): boolean => lines.some((line) => line.includes(comment.trimEnd()));
  return [...String(value).matchAll(COMMENTS)].some(([, comment]) => comment && !wasWrittenSo(comment));
}

/** YAML joins the lines of any text but a `|` block, and a comment then swallows the SQL below it. */
export function reportFoldedComments(text: string, document: Document, report: ReportProblem): void {
  visit(document, {
    Pair(_, { key, value }, above) {
      if (!isScalar(key) || key.value !== "sql" || !isScalar(value) || !hidesNextLine(text, value)) return;
      const at = above.filter(isPair).map((pair) => String(pair.key));
      report(
        [...at, "sql"],
        "has a -- comment that would hide the lines below it, since YAML joins them. Write sql: |",
      );
    },
  });
}
