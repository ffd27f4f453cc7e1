import type pg from "pg";
import { TransientError } from "../../model/errors";
import { type Token, tokenize } from "../scripts/tokens";
import type { Isolation, Reading } from "../source";
import type { Cursor, Field, Statement } from "../sql/reader";
import { RowStream } from "../sql/row-stream";
import { DataRows } from "./data-rows";
import { decode, travelsAsBinary } from "./decoders";
import { translate } from "./errors";
import { bind, DESCRIBE_PORTAL, DESCRIBE_STATEMENT, EXECUTE, FLUSH, parse, run, SYNC } from "./messages";
import { abandon } from "./pool";
import { postgresSyntax } from "./syntax";

type Describe = (fields: pg.FieldDef[]) => Promise<Field[]>;

/** Whatever the server's or the login's defaults, values that travel as text come in these forms. */
const TEXT_FORMS = run(
  "set local timezone = 'UTC'",
  "set local datestyle = 'ISO'",
  "set local intervalstyle = 'iso_8601'",
  "set local extra_float_digits = 3",
  "set local bytea_output = 'hex'",
);
const [INFERRED, TEXT_OID] = [0, 25];
const COMMIT = Buffer.concat([run("commit"), SYNC]);

const ISOLATION: Record<Isolation, string> = {
  ReadUncommitted: "read committed",
  ReadCommitted: "read committed",
  RepeatableRead: "repeatable read",
  Snapshot: "repeatable read",
  Serializable: "serializable",
};

/** The positions of the parameters that a statement names. */
function parametersIn(tokens: Token[]): number[] {
  return tokens.flatMap(({ text }, index) => (tokens[index - 1]?.text === "$" ? [Number(text)] : []));
}

function split(sql: string): Token[][] {
  try {
    return postgresSyntax.split(tokenize(sql, postgresSyntax), false).map(({ tokens }) => tokens);
  } catch {
    // The server says what is wrong with it.
    return [];
  }
}

/** A Parse message for each statement. A query may have others round its SELECT, and the server prepares one at a time. */
function parseEach({ sql, parameters }: Statement): Buffer[] {
  const statements = /;\s*\S/.test(sql) ? split(sql) : [];
  if (statements.length < 2) return [parse(sql)];
  return statements.map((tokens) => {
    const used = parametersIn(tokens);
    // Each is given all the parameters, and the server cannot infer the type of one that is not used.
    const types = parameters.map((_, index) => (used.includes(index + 1) ? INFERRED : TEXT_OID));
    return parse(tokens.map(({ text }) => text).join(""), types);
  });
}

/**
 * One read, from BEGIN to COMMIT, as a query of the driver's. It takes two round trips, since the columns' types decide
 * in which form to ask for each; or one, if those are known. Meanwhile rows go past the driver's parser.
 */
class Read implements pg.Submittable {
  readonly stream: RowStream;
  private readonly socket: pg.Connection["stream"];
  /** Those that have not been sent. */
  private readonly statements: Buffer[];
  private binary: boolean[] = [];
  private isOver = false;

  constructor(
    private readonly client: pg.PoolClient,
    private readonly statement: Statement,
    private readonly reading: Reading,
    private readonly describe: Describe,
  ) {
    this.socket = client.connection.stream;
    this.statements = parseEach(statement);
    const flow = {
      pause: () => this.socket.pause(),
      resume: () => this.isOver || this.socket.resume(),
      cancel: () => abandon(client),
    };
    this.stream = new RowStream(flow, reading.signal);
  }

  submit(connection: pg.Connection): void {
    this.divertRows(connection);
    const { sql, parameters, expected } = this.statement;
    const { isolation } = this.reading;
    const begin = [run(isolation ? `begin isolation level ${ISOLATION[isolation]}` : "begin"), TEXT_FORMS];
    if (expected) {
      this.binary = expected.map(travelsAsBinary);
      this.send([...begin, parse(sql), bind(parameters, this.binary), DESCRIBE_PORTAL, EXECUTE, COMMIT]);
    } else this.send([...begin, ...this.next()]);
  }

  handleRowDescription({ fields }: { fields: pg.FieldDef[] }): void {
    const described = this.describe(fields);
    this.stream.describe(described);
    if (this.statement.expected) return;
    // The stream hears of a failure.
    described.then((all) => this.execute(all.map(({ type }) => travelsAsBinary(type)))).catch(() => {});
  }

  handleError(error: unknown): void {
    this.stream.fail(translate(error));
  }

  handleReadyForQuery(): void {
    if (this.stream.end()) this.client.release();
  }

  handleCopyInResponse(): void {
    this.stream.fail(new Error("The query waits for rows to be sent to it. Make it a SELECT."));
  }

  handleCommandComplete(): void {}
  handleEmptyQuery(): void {}
  handleCopyData(): void {}

  /** Runs the statement that has just been described. */
  private execute(binary: boolean[]): void {
    if (binary.length > 0) this.binary = binary;
    this.send([bind(this.statement.parameters, binary), EXECUTE, ...this.next()]);
  }

  private next(): Buffer[] {
    const statement = this.statements.shift();
    return statement ? [statement, DESCRIBE_STATEMENT, FLUSH] : [COMMIT];
  }

  private send(messages: Buffer[]): void {
    if (this.socket.writable) this.socket.write(Buffer.concat(messages));
  }

  private divertRows(connection: pg.Connection): void {
    const { socket, stream } = this;
    const toDriver = socket.listeners("data")[0] as (bytes: Buffer) => void;
    const onNoRows = (): void => this.execute([]);
    const rows = new DataRows({
      decode: (column, type, index) => {
        if (travelsAsBinary(type) === this.binary[index]) return decode(column, type);
        throw new TransientError("A column's type changed while it was being read.");
      },
      rows: (chunk) => stream.add(chunk),
      others: toDriver,
      ready: () => {
        this.isOver = true;
        connection.off("noData", onNoRows);
        socket.on("data", toDriver).off("data", receive).resume();
      },
    });
    const receive = (packet: Buffer): void => {
      try {
        rows.receive(packet);
      } catch (error) {
        socket.off("data", receive);
        stream.fail(error as Error);
      }
    };
    connection.on("noData", onNoRows);
    socket.on("data", receive).off("data", toDriver);
  }
}

/** The client is released when the cursor has been read to its end, and abandoned if it is closed sooner. */
export function openCursor(
  client: pg.PoolClient,
  statement: Statement,
  reading: Reading,
  describe: Describe,
): Promise<Cursor> {
  return client.query(new Read(client, statement, reading, describe)).stream.cursor;
}
