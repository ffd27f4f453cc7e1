import type { Convert } from "../../model/conversions";
import { withoutTrailing } from "./spellings";
import type { Writer } from "./writer";

interface Folding {
  /** Two texts that are one key if the column's collation folds so. */
  pair: [string, string];
  fold(text: string): string;
}

const FOLDINGS: Folding[] = [
  { pair: ["a", "a "], fold: (text) => withoutTrailing(" ", text) },
  { pair: ["e", "é"], fold: (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "") },
  { pair: ["a", "A"], fold: (text) => text.replace(/[A-Z]/g, (letter) => letter.toLowerCase()) },
  { pair: ["é", "É"], fold: (text) => text.toLowerCase() },
];

/** Makes equal the texts that a key column takes for one. It is asked by a UNION, which follows its collation. */
export async function keyFolding(writer: Writer, table: string, column: string, signal: AbortSignal): Promise<Convert> {
  const counts = FOLDINGS.map((_, index) => {
    const texts = [1, 2].map((place) => `union select ${writer.placeholder(index * 2 + place)}`).join(" ");
    return `(select count(*) from (select ${column} from ${table} where 1 = 0 ${texts}) as texts) as n${index}`;
  });
  const pairs = FOLDINGS.flatMap(({ pair }) => pair);
  const { rows } = await writer.session(signal, (session) => session.run(`select ${counts.join(", ")}`, pairs));
  const foldings = FOLDINGS.filter((_, index) => Number(rows[0]?.[`n${index}`]) === 1);
  return (cell) => foldings.reduce((text, { fold }) => fold(text), cell as string);
}
