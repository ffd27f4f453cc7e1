import type { FormatName } from "../../formats/format";
import type { OutputRequest, Target } from "../sink";

export const STAGING_FOLDER = ".tidemark";

const FORMAT_OF_EXTENSION: Record<string, FormatName> = { parquet: "parquet", csv: "csv", txt: "csv" };
const KNOWN_EXTENSION = /^(.*)\.(parquet|csv|txt)$/is;
const OTHER_FORMAT = /\.(json|jsonl|avro|orc|xml|xlsx?|tsv|gz|bz2|zip)$/i;

function segments(key: string, text = ""): string[] {
  const parts = text.split(/[/\\]/).filter((part) => part !== "" && part !== ".");
  // Windows and Blob Storage drop the dots and spaces at the end of a name, so `.. ` is `..` there.
  if (parts.some((part) => /^[. ]+$|\p{Cc}/u.test(part) || part === STAGING_FOLDER)) {
    throw new Error(
      `SinkObjectSettings.${key} must stay inside the sink. Remove any "..", "${STAGING_FOLDER}" or control character.`,
    );
  }
  return parts;
}

function portable(text: string): string {
  return text.replace(/[^\p{L}\p{N}._ -]/gu, "_");
}

export function namesOnlyFolder({ fileName = "" }: Target): boolean {
  return /[/\\]$/.test(fileName) || segments("fileName", fileName).length === 0;
}

/** The path of the file for one part. `number` may be a wildcard. */
export function partPath(path: string[], number: string): string[] {
  return [
    ...path.slice(0, -1),
    (path.at(-1) as string).replace(/(\.(parquet|csv|txt)(\.gz)?)?$/i, `-part-${number}$&`),
  ];
}

/** The file's path below the sink's root, in parts, and its format. */
export function nameFile(
  { target, sequence, delta }: OutputRequest,
  needsContainer: boolean,
): { path: string[]; format: FormatName } {
  const given = segments("fileName", target.fileName);
  const container = segments("container", target.container);
  if (needsContainer && container.length === 0) {
    throw new Error('SinkObjectSettings names no container. Add "container" or "fileSystem".');
  }
  const fileName =
    (namesOnlyFolder(target) ? undefined : given.pop()) ?? `${portable(target.defaultName)}.${target.format}`;
  if (OTHER_FORMAT.test(fileName)) {
    throw new Error(
      `SinkObjectSettings.fileName "${fileName}" names a format that is not written. End it in .parquet or .csv.`,
    );
  }
  const [, stem = fileName, extension = target.format] = KNOWN_EXTENSION.exec(fileName) ?? [];
  const folder = [...container, ...segments("folderPath", target.folderPath), ...given];
  const high = portable((delta?.high ?? "").replace(/(?<=\d)[-:](?=\d)/g, "")).slice(0, 40);
  const name = delta ? `${stem}-${String(sequence).padStart(6, "0")}${high && `-${high}`}.${extension}` : fileName;
  return { path: [...folder, name], format: FORMAT_OF_EXTENSION[extension.toLowerCase()] ?? target.format };
}
