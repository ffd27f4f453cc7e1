const WIDEST = 120;

/** Breaks a text between words to fit the terminal. In a pipe it stays one line, for grep. */
export function wrapped(text: string, indent = "", hanging = indent): string[] {
  const width = process.stdout.isTTY ? Math.min(process.stdout.columns || WIDEST, WIDEST) : Infinity;
  const [first = "", ...words] = text.split(" ");
  const lines = [indent + first];
  for (const word of words) {
    const last = lines.pop() as string;
    lines.push(...(last.length + word.length < width ? [`${last} ${word}`] : [last, hanging + word]));
  }
  return lines;
}
