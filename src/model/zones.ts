import { IANAZone } from "luxon";

export const NOT_A_ZONE = "must be an IANA zone, such as UTC or Asia/Tokyo";

export function isZone(name: string): boolean {
  return IANAZone.isValidZone(name);
}

/** How far the zone's wall clock is ahead of UTC at an instant, given in milliseconds since 1970. */
export function offsetMinutesAt(zone: string, instant: number): number {
  return IANAZone.create(zone).offset(instant);
}
