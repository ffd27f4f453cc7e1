import { ValueError } from "./errors";

const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,3}))?$/i;

/** Division that rounds towards minus infinity, as BigInt's own does not. */
export function floorDivide(dividend: bigint, divisor: bigint): bigint {
  const quotient = dividend / divisor;
  return dividend < 0n && quotient * divisor !== dividend ? quotient - 1n : quotient;
}

/** The number in `text`, as digits times 10^power. */
function readDecimal(text: string): { digits: bigint; power: number } {
  const [match, sign, whole = "", fraction = "", exponent = "0"] = DECIMAL.exec(text) ?? [];
  if (match === undefined) throw new ValueError("is not a finite number");
  return { digits: BigInt(`${sign}${whole}${fraction}`), power: Number(exponent) - fraction.length };
}

/** -1, 0 or 1, as the number in `a` is below, equal to or above that in `b`. Every digit counts. */
export function compareDecimals(a: string, b: string): number {
  const [left, right] = [readDecimal(a), readDecimal(b)];
  const least = Math.min(left.power, right.power);
  const difference =
    left.digits * 10n ** BigInt(left.power - least) - right.digits * 10n ** BigInt(right.power - least);
  return Math.sign(Number(difference));
}

/** The number in `text` times 10^scale, rounded down, and whether that dropped nothing. */
export function scaleDecimal(text: string, scale: number): { unscaled: bigint; exact: boolean } {
  const { digits, power } = readDecimal(text);
  const shift = scale + power;
  if (shift === 0) return { unscaled: digits, exact: true };
  if (shift > 0) return { unscaled: digits * 10n ** BigInt(shift), exact: true };
  const divisor = 10n ** BigInt(-shift);
  return { unscaled: floorDivide(digits, divisor), exact: digits % divisor === 0n };
}

/** `1.5` for `1.500`. */
export function withoutTrailingZeros(decimal: string): string {
  return decimal.replace(/\.0*$|(\.\d*[1-9])0*$/, "$1");
}

export function formatDecimal(unscaled: bigint, scale: number): string {
  if (scale === 0) return unscaled.toString();
  const digits = (unscaled < 0n ? -unscaled : unscaled).toString().padStart(scale + 1, "0");
  return `${unscaled < 0n ? "-" : ""}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}
