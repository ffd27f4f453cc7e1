import { type Document, isPair, isScalar, type Scalar, visit } from "yaml";
import type { ReportProblem } from "./config";

const COMMENT = /^(?:[^']|'[^']*')*?(--.*\S|--)/;

function hidesNextLine(text: string, { range, value }: Scalar): boolean {
  const lines = text.slice(range?.[0], range?.[1]).split("\n");
  return lines.some((line, index) => {
    const [comment, nextWord] = [COMMENT.exec(line)?.[1], /\w+/.exec(lines[index + 1] ?? "")];
    return (
      comment && nextWord && String(value).includes(`${comment} ${nextWord.input.slice(0, nextWord.index + 1).trim()}`)
    );
  });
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
