import { spelledOut } from "./holes";

/** Goes on from a subject: "it has an endTime". */
export type Note = (text: string) => void;

/** What a person must see to after an import. */
export class Findings {
  readonly notes = new Set<string>();
  /** What each variable is to hold. */
  readonly variables = new Map<string, string>();

  about(subject: string): Note {
    return (text) => this.notes.add(printable(`${subject}: ${text}.`));
  }

  /** Gives `${NAME}`. Two things whose names differ only in punctuation get a variable each. */
  variable(wanted: string, meaning: string): string {
    const text = printable(meaning);
    let name = wanted;
    for (let number = 2; (this.variables.get(name) ?? text) !== text; number++) name = `${wanted}_${number}`;
    this.variables.set(name, text);
    return `\${${name}}`;
  }
}

/** On one line, so that it stays inside a comment. */
function printable(text: string): string {
  return spelledOut(text).replace(/[\p{Cc}\u2028\u2029]+/gu, " ");
}
