import { listed, Refusal } from "../model/errors";
import { displayName, parseTableName } from "../model/names";
import { isPattern, patternMatcher } from "../model/patterns";
import { didYouMean } from "../model/suggestions";

/** Ids, names and patterns, as a person gave them to `--only`. One entry may list several, with commas. */
export type Only = (string | number)[];

interface Named {
  id: number;
  name: string;
}

const MOST_ENTRIES = 20_000;
/** Each is tried on every object. */
const MOST_PATTERNS = 100;
const LONGEST_TERM = 500;
const IDS = /^-?\d{1,10}(\s+-?\d{1,10})*$/;

function termsOf(entry: string | number): string[] {
  return String(entry)
    .split(",")
    .map((term) => term.trim())
    .flatMap((term) => (term.length <= MOST_ENTRIES * 11 && IDS.test(term) ? term.split(/\s+/) : term))
    .filter(Boolean);
}

/** Checks what can be checked without the control table. */
export function parseOnly(only: Only): Only {
  const terms = only.flatMap(termsOf);
  if (terms.length === 0) throw new Error("must list ids, names or patterns, such as 1, dbo.orders or sales.*");
  if (terms.length > MOST_ENTRIES) throw new Error(`lists more than ${MOST_ENTRIES} objects. Use a pattern`);
  if (terms.filter(isPattern).length > MOST_PATTERNS) throw new Error(`has more than ${MOST_PATTERNS} patterns`);
  if (terms.some((term) => term.length > LONGEST_TERM))
    throw new Error(`has a name of more than ${LONGEST_TERM} characters`);
  return only;
}

/** With its schema, and without. */
function spellings({ name }: Named): string[] {
  const whole = name.toLowerCase();
  return [...new Set([whole, whole.slice(whole.indexOf(".") + 1)])];
}

function finder(objects: Named[]): (term: string) => Named[] {
  const byId = new Map(objects.map((object) => [object.id, object]));
  const byName = new Map<string, Named[]>();
  for (const object of objects) {
    for (const name of spellings(object)) if (!byName.get(name)?.push(object)) byName.set(name, [object]);
  }
  return (term) => {
    // A number is never a name: an id that is not there must not select a table called 2024.
    if (/^-?\d+$/.test(term)) return [byId.get(Number(term)) ?? []].flat();
    const table = parseTableName(term);
    const unquoted = table ? displayName(table) : term;
    const named = byName.get(term.toLowerCase()) ?? byName.get(unquoted.toLowerCase());
    if (named || !isPattern(term)) return named ?? [];
    const matches = patternMatcher(unquoted);
    return objects.filter((object) => spellings(object).some(matches));
  };
}

function stranger(term: string, objects: Named[], selectsNo: string): Refusal {
  const sorted = objects.toSorted((a, b) => a.id - b.id);
  if (IDS.test(term))
    return new Refusal(`${selectsNo} row with Id ${term}. Its ids: ${listed(sorted.map(({ id }) => String(id)))}.`);
  const names = new Set(sorted.map(({ name }) => name));
  const hint = didYouMean(term, names) || ` Its objects: ${listed(names)}.`;
  return new Refusal(`${selectsNo} object ${isPattern(term) ? "that matches" : "named"} "${term}".${hint}`);
}

/** The ids that `only` picks. Each term must pick something: `selectsNo` opens the refusal of one that does not. */
export function pickIds(objects: Named[], only: Only, selectsNo: string): Set<number> {
  const find = finder(objects);
  const ids = new Set<number>();
  for (const entry of new Set(only.map((entry) => String(entry).trim()))) {
    // A name may itself hold a comma.
    for (const term of entry.includes(",") && !isPattern(entry) && find(entry).length > 0 ? [entry] : termsOf(entry)) {
      const found = find(term);
      if (found.length === 0) throw stranger(term, objects, selectsNo);
      for (const { id } of found) ids.add(id);
    }
  }
  return ids;
}
