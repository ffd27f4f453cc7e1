import { fillDates } from "../../model/dated-names";
import type { Target } from "../sink";
import type { FileLocation } from "./file-sink";

const DATED_KEYS = ["container", "folderPath", "fileName"] as const;
const ANY_SLOT = "2001-01-01 00:00:00";

/** Without a slot, as when names are only compared, it is filled from an arbitrary one. */
export function datedTarget(target: Target, slot = ANY_SLOT): Target {
  return {
    ...target,
    ...Object.fromEntries(DATED_KEYS.map((key) => [key, target[key] && fillDates(target[key], slot)])),
  };
}

function namesAt(target: Target, slot: string | undefined): string {
  const dated = datedTarget(target, slot);
  return DATED_KEYS.map((key) => dated[key]).join("/");
}

export function isDated(target: Target): boolean {
  return namesAt(target, ANY_SLOT) !== DATED_KEYS.map((key) => target[key]).join("/");
}

/** The slot that dated an output's names. */
export function slotOf(location: unknown): string | undefined {
  return (location as FileLocation | undefined)?.slot;
}

/** A full load takes the place only of an output with the same dates in its names. */
export function hasSameDates(target: Target, slot: string | undefined, location: unknown): boolean {
  return namesAt(target, slot) === namesAt(target, slotOf(location));
}
