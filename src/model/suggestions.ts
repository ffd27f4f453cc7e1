const MOST_SLIPS = 3;
const MOST_SUGGESTED = 3;

/** The letters added, dropped, changed or swapped between two texts. Beyond `most`, some number above it. */
function slips(a: string, b: string, most: number): number {
  if (Math.abs(a.length - b.length) > most) return most + 1;
  let start = 0;
  while (start < a.length && a[start] === b[start]) start++;
  const [x, y] = [a.slice(start), b.slice(start)];
  if (x === "" || y === "") return x.length + y.length;
  if (most === 0) return 1;
  const after = (inX: number, inY: number): number => 1 + slips(x.slice(inX), y.slice(inY), most - 1);
  const isSwap = x[0] === y[1] && x[1] === y[0];
  return Math.min(after(1, 0), after(0, 1), isSwap ? after(2, 2) : after(1, 1));
}

/** A sentence, after a space, that offers the names nearest to a mistyped one. Empty if none is near. */
export function didYouMean(typed: string, names: Iterable<string>): string {
  const text = typed.trim().toLowerCase();
  let fewest = Math.min(MOST_SLIPS, Math.max(1, Math.floor(text.length / 3)));
  let nearest: string[] = [];
  for (const name of new Set(names)) {
    const whole = name.toLowerCase();
    // People leave out a table's schema.
    const count = Math.min(slips(text, whole, fewest), slips(text, whole.slice(whole.indexOf(".") + 1), fewest));
    if (count < fewest) [fewest, nearest] = [count, []];
    if (count === fewest && count < text.length) nearest.push(name);
  }
  const offered = nearest.slice(0, MOST_SUGGESTED).map((name) => `"${name}"`);
  return offered.length > 0 ? ` Did you mean ${offered.join(" or ")}?` : "";
}
