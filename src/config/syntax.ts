import { type Document, type ErrorCode, isScalar, type Node, visit } from "yaml";

export type ReportAt = (offset: number, problem: string) => void;

const QUOTING_HELP = "Check the indentation, and put quotes round a value that holds any of * ! : # , { }";
const FAULTS: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: "this line is indented with a tab. Use spaces",
  RESOURCE_EXHAUSTION: "this is nested too deeply",
  MULTIPLE_DOCS: "a second YAML document starts here. Remove the ---",
  BAD_DQ_ESCAPE: "a backslash in double quotes starts an escape. Use single quotes",
};
/** What comes along when text is copied from a web page or a chat. */
const PASTED: [RegExp, string][] = [
  [/^```/m, "this line is a Markdown fence. Remove it"],
  [/^( *|[^#"'\n]*:)\u00a0/m, "this line has a no-break space. Type an ordinary space in its place"],
];

/** The parser's messages can quote the text, which may be a secret, so only its codes are used. */
export function reportSyntax(text: string, document: Document, reportAt: ReportAt): void {
  const pasted = PASTED.find(([pattern]) => pattern.test(text));
  const [fault] = [...document.errors, ...document.warnings];
  if (pasted) {
    reportAt(text.search(pasted[0]), pasted[1]);
  } else if (fault) {
    const kind = fault.code.toLowerCase().replaceAll("_", " ");
    reportAt(fault.pos[0], FAULTS[fault.code] ?? `this is not valid YAML (${kind}). ${QUOTING_HELP}`);
  } else if (document.contents === null) {
    reportAt(0, "the file is empty. It needs control, connections and pipelines");
  }
  if (!fault) reportKeysAndAliases(document, reportAt);
}

/** In one pass: the parser's own checks of these take quadratic time. */
function reportKeysAndAliases(document: Document, reportAt: ReportAt): void {
  const anchored = new Map<string, Node>();
  const remember = (_: unknown, node: Node): void => void (node.anchor && anchored.set(node.anchor, node));
  visit(document, {
    Scalar: remember,
    Seq: remember,
    Map(_, map) {
      remember(_, map);
      const keys = new Set<string>();
      for (const key of map.items.map(({ key }) => key).filter(isScalar)) {
        if (keys.has(String(key.value))) reportAt(key.range?.[0] ?? 0, "this key is given twice. Remove one");
        if (key.source !== "<<") keys.add(String(key.value));
      }
    },
    Alias(_, alias, ancestors) {
      const target = anchored.get(alias.source);
      const offset = alias.range?.[0] ?? 0;
      if (!target) reportAt(offset, `a value starts with *. ${QUOTING_HELP}`);
      else if (ancestors.includes(target)) reportAt(offset, "this alias is inside its own anchor. Remove it");
    },
  });
}
