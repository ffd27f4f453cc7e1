import type { CompiledQuery, Dialect, Expression, QueryExecutorProvider, RawBuilder, SelectQueryBuilder } from "kysely";
import type { TableName } from "../model/names";
import type { Discovery } from "./discovery/discovery";

export type StorageType = "key" | "text" | "integer" | "bigint" | "time" | "slot" | "flag";

export interface FoundTable {
  name: TableName;
  columns: string[];
}

export interface NamedQuery<Row = unknown> extends CompiledQuery<Row> {
  /** Given to a statement that runs often, so a driver may keep it prepared. One name always has the same SQL. */
  name?: string;
  /** Its result is not needed. In a transaction a driver may send it along with the next statement, which gets its error. */
  mayWait?: boolean;
}

/** What the control table and the ledger need from an engine beyond the SQL that Kysely makes portable. */
export interface Database {
  dialect: Dialect;
  discovery: Discovery;
  types: Record<StorageType, string>;
  /** Whether one long transaction keeps every lease from being renewed. */
  hasOneWriter?: boolean;
  /** The table or view as the catalogue spells it. */
  findTable(name: TableName, db: QueryExecutorProvider): Promise<FoundTable | undefined>;
  /** The database's own clock, in UTC. */
  now(plusSeconds?: number): RawBuilder<string>;
  first<DB, Table extends keyof DB, Row>(
    query: SelectQueryBuilder<DB, Table, Row>,
    count: number,
  ): SelectQueryBuilder<DB, Table, Row>;
  /** A column of any text or JSON type as text that can be compared. */
  asText(column: Expression<unknown>): RawBuilder<string | null>;
  /** A date-time column as `YYYY-MM-DD HH:MM:SS`. */
  asSlot(column: Expression<unknown>): RawBuilder<string | null>;
  /** The reverse of `asSlot`. */
  fromSlot(slot: Expression<string>): RawBuilder<string>;
  /** Waits for a lock of this name, and holds it until the transaction ends. */
  lock(name: string): RawBuilder<unknown>;
  /** Lets a statement such as CREATE VIEW stand among others in a script, where the engine wants it alone. */
  onItsOwn?(statement: string): string;
  /** Makes any lasting change of settings that writing needs. Readers never call it. */
  prepareForWriting?(db: QueryExecutorProvider): Promise<unknown>;
  /** Empty if the engine has no logins. */
  grant(privileges: string, table: TableName): string[];
  close(): Promise<void>;
}
