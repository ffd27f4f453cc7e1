import { ValueError } from "./errors";

const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,3}))?$/i;

/** Division that rounds towards minus infinity, as BigInt's own does not. */
export function floorDivide(dividend: bigint, divisor: bigint): bigint {
  const quotient = dividend / divisor;
  return dividend < 0n && quotient * divisor !== dividend ? quotient - 1n : quotient;
}

/** The number in `text` times 10^scale, rounded down, and whether that dropped nothing. */
export function scaleDecimal(text: string, scale: number): { unscaled: bigint; exact: boolean } {
  const [match, sign, whole = "", fraction = "", exponent = "0"] = DECIMAL.exec(text) ?? [];
  if (match === undefined) throw new ValueError("is not a finite number");
  const digits = BigInt(`${sign}${whole}${fraction}`);
  const shift = scale - fraction.length + Number(exponent);
  if (shift === 0) return { unscaled: digits, exact: true };
  if (shift > 0) return { unscaled: digits * 10n ** BigInt(shift), exact: true };
  const divisor = 10n ** BigInt(-shift);
  return { unscaled: floorDivide(digits, divisor), exact: digits % divisor === 0n };
}

export function formatDecimal(unscaled: bigint, scale: number): string {
  if (scale === 0) return unscaled.toString();
  const digits = (unscaled < 0n ? -unscaled : unscaled).toString().padStart(scale + 1, "0");
  return `${unscaled < 0n ? "-" : ""}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}
