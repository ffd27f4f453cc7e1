import { readFileSync, statSync } from "node:fs";
import { getNodeValue } from "jsonc-parser";
import { codeOf, messageOf, Refusal } from "../model/errors";
import { JsonFault, parseJson } from "../model/json";

export const MEGABYTE = 1_000_000;

const UNREADABLE: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8 text. Save it as UTF-8",
};

/** Reads a file that a person saved, with LF line ends. `remedies` go by the error's code. */
export function readText(file: string, mostBytes: number, remedies: Record<string, string> = {}): string {
  try {
    if (statSync(file).size > mostBytes) throw new Error(`it is larger than the limit of ${mostBytes / MEGABYTE} MB`);
    const text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
    if (text.includes("\0")) throw new Error(UNREADABLE.ERR_ENCODING_INVALID_ENCODED_DATA);
    return text.replace(/\r\n?/g, "\n");
  } catch (error) {
    const code = codeOf(error) ?? "";
    const sentences = [UNREADABLE[code] ?? messageOf(error), remedies[code] ?? []].flat();
    throw new Refusal(`Cannot read ${file}: ${sentences.join(". ")}.`);
  }
}

/** The value of the JSON that was read from `file`. */
export function jsonIn(file: string, text: string): unknown {
  try {
    const node = parseJson(text);
    return node && getNodeValue(node);
  } catch (error) {
    if (!(error instanceof JsonFault)) throw error;
    const line = text.slice(0, error.offset).split("\n").length;
    throw new Refusal(`${file}:${line}: this is not valid JSON (${error.message}). Correct it.`);
  }
}
