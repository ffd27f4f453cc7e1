/** One spelling for each number, and any other text as it is. */
export function plainNumber(text: string): string {
  const [match, sign, whole = "", fraction = "", exponent = "0"] =
    /^\s*([+-]?)(?=\.?\d)(\d*)\.?(\d*)(?:e([+-]?\d+))?\s*$/i.exec(text) ?? [];
  if (match === undefined) return text;
  const digits = (whole + fraction).replace(/^0+/, "");
  const significant = withoutTrailing("0", digits);
  const power = Number(exponent) - fraction.length + digits.length - significant.length;
  return significant === "" ? "0" : `${sign === "-" ? "-" : ""}${significant}e${power}`;
}

export function withoutTrailing(character: string, text: string): string {
  let end = text.length;
  while (text[end - 1] === character) end--;
  return text.slice(0, end);
}
