const DEFAULT_WIDTH = 100;
/** Control characters, and the marks that reorder or break a line. */
const STEERING = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
/** Chinese, Japanese and Korean letters, and emoji. */
const WIDE =
  /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff01-\uff60\u{20000}-\u{3fffd}\p{Emoji_Presentation}]/gu;

const COLOURS = { red: 31, green: 32, yellow: 33, cyan: 36 };
const COLOUR_OF_STATUS: Record<string, keyof typeof COLOURS> = {
  copied: "green",
  succeeded: "green",
  matches: "green",
  failed: "red",
  "would fail": "red",
  differs: "red",
  error: "red",
  warning: "yellow",
  cancelled: "yellow",
  interrupted: "yellow",
  incomplete: "yellow",
  missed: "yellow",
  running: "cyan",
};
/** A status that is a whole cell of a table. */
const STATUS_CELL = new RegExp(`(?<=^|  )(${Object.keys(COLOUR_OF_STATUS).join("|")})(?=  |$)`);

/** Names and causes come from tables, and must not be able to steer the terminal or to forge a line. */
export function oneLine(text: string): string {
  return text.replace(STEERING, " ");
}

/** JSON escapes only the first 32 control characters by itself. */
export function harmlessJson(value: object): string {
  const escaped = (mark: string): string => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value, null, 2).replace(STEERING, (mark) => (mark === "\n" ? mark : escaped(mark)));
}

export function canRedraw(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY && process.env.TERM !== "dumb";
}

export function widthOf(stream: NodeJS.WriteStream): number {
  return stream.columns || DEFAULT_WIDTH;
}

export function paint(stream: NodeJS.WriteStream, colour: keyof typeof COLOURS, text: string): string {
  return canRedraw(stream) && !process.env.NO_COLOR ? `\x1b[${COLOURS[colour]}m${text}\x1b[39m` : text;
}

/** Text as it is written to this stream: harmless, and on a terminal with its statuses in colour. */
export function styled(stream: NodeJS.WriteStream, text: string): string {
  const colour = (status: string): string => paint(stream, COLOUR_OF_STATUS[status] ?? "cyan", status);
  return text
    .split("\n")
    .map((line) => oneLine(line).replace(STATUS_CELL, colour))
    .join("\n");
}

/** How many columns a text takes. */
export function breadth(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  return [...text.replace(/\p{Mark}/gu, "")].length + (text.match(WIDE)?.length ?? 0);
}

export function padded(text: string, width: number): string {
  return text + " ".repeat(Math.max(0, width - breadth(text)));
}

export function clipped(text: string, width: number): string {
  if (breadth(text) <= width) return text;
  let [kept, room] = ["", width - 1];
  for (const letter of text) {
    room -= breadth(letter);
    if (room < 0) break;
    kept += letter;
  }
  return `${kept}…`;
}

/** The lines at the foot of a terminal that are drawn anew, while other lines scroll past above them. */
export class Footer {
  private lines: string[] = [];

  constructor(private readonly stream: NodeJS.WriteStream) {}

  get isShown(): boolean {
    return this.lines.length > 0;
  }

  redraw(above: string): void {
    this.draw(this.lines, above);
  }

  draw(lines: string[], above?: string): void {
    const erase = this.lines.length > 0 ? `\r\x1b[${this.lines.length}A\x1b[J` : "";
    // With wrapping off, a line takes one row whatever the terminal makes of its letters.
    const drawn = lines.length > 0 ? `\x1b[?7l${lines.join("\n")}\x1b[?7h\n` : "";
    this.stream.write(erase + (above === undefined ? "" : `${above}\n`) + drawn);
    this.lines = lines;
  }
}
