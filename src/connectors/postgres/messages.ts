// Messages of the extended query protocol, for the unnamed statement and portal. The driver's own Bind cannot ask for
// one column in binary and the next as text.

function int16(value: number): Buffer {
  return Buffer.of(value >> 8, value);
}

function int32(value: number): Buffer {
  return Buffer.of(value >> 24, value >> 16, value >> 8, value);
}

function message(code: string, ...parts: Buffer[]): Buffer {
  const bytes = Buffer.concat([Buffer.from(`${code}size`), ...parts]);
  bytes.writeInt32BE(bytes.length - 1, 1);
  return bytes;
}

const UNNAMED = Buffer.of(0);
const NONE = int16(0);

export const DESCRIBE_STATEMENT = message("D", Buffer.from("S"), UNNAMED);
export const DESCRIBE_PORTAL = message("D", Buffer.from("P"), UNNAMED);
export const EXECUTE = message("E", UNNAMED, int32(0));
export const FLUSH = message("H");
export const SYNC = message("S");

export function parse(sql: string, parameterTypes: number[] = []): Buffer {
  return message("P", UNNAMED, Buffer.from(`${sql}\0`), int16(parameterTypes.length), ...parameterTypes.map(int32));
}

/** Parameters go as text. `binary` has an entry for each column of the result, or none if all are to be text. */
export function bind(parameters: unknown[], binary: boolean[]): Buffer {
  const values = parameters.map((value) => Buffer.from(String(value)));
  const sized = values.flatMap((value) => [int32(value.length), value]);
  const formats = Buffer.from(binary.flatMap((isBinary) => [0, Number(isBinary)]));
  return message("B", UNNAMED, UNNAMED, NONE, int16(values.length), ...sized, int16(binary.length), formats);
}

/** Runs statements that have neither parameters nor rows. */
export function run(...statements: string[]): Buffer {
  return Buffer.concat(statements.flatMap((sql) => [parse(sql), bind([], []), EXECUTE]));
}
