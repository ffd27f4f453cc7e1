import type { Column } from "../../model/columns";
import { isTemporal, justBefore, lowerBound, type Window } from "../../model/watermarks";
import type { Bind, Reader } from "./reader";

/**
 * Conditions on a watermark, which is the greatest of its columns that are not NULL. Each is stated column by
 * column, so that indexes serve it, and because SQL Server has GREATEST only since 2022.
 */
export class WatermarkSql {
  constructor(
    private readonly reader: Reader,
    private readonly columns: Column[],
    private readonly bind: Bind,
  ) {}

  isNull(): string {
    return this.each(" and ", (column) => this.lacks(column));
  }

  above(low: string | null): string {
    return this.each(" or ", (column) => this.compare(column, ">", low));
  }

  atLeast(low: string): string {
    // Rounding down to a column's digits is exact only for an exclusive bound.
    return this.each(" or ", (column) =>
      isTemporal(column.type)
        ? this.compare(column, ">", justBefore(column.type, low))
        : this.compare(column, ">=", low),
    );
  }

  atMost(high: string): string {
    return this.each(" and ", (column) => {
      const condition = this.compare(column, "<=", high);
      return this.columns.length > 1 ? `(${condition} or ${this.lacks(column)})` : condition;
    });
  }

  equals(watermark: string | null): string {
    return watermark === null ? "1 = 0" : `${this.atLeast(watermark)} and ${this.atMost(watermark)}`;
  }

  within({ low, high, includesLow, includesNull }: Window): string {
    if (high === null) return includesNull ? this.isNull() : "1 = 0";
    const inRange = `${includesLow && low !== null ? this.atLeast(low) : this.above(low)} and ${this.atMost(high)}`;
    return includesNull ? `(${inRange}) or ${this.isNull()}` : inRange;
  }

  /** An ORDER BY list. Engines differ on where NULL goes; here it is lowest. */
  order({ includesNull }: Window): string {
    return `${includesNull ? `case when ${this.isNull()} then 0 else 1 end, ` : ""}${this.greatest()}`;
  }

  private greatest(): string {
    const { columns } = this;
    if (columns.length === 1) return this.ordered(columns[0] as Column);
    const cases = columns.map((column) => {
      const wins = columns
        .filter((other) => other !== column)
        .map((other) => `(${this.ordered(column)} >= ${this.ordered(other)} or ${this.lacks(other)})`);
      return `when ${wins.join(" and ")} then ${this.ordered(column)}`;
    });
    return `case ${cases.join(" ")} end`;
  }

  private each(operator: string, condition: (column: Column) => string): string {
    const all = this.columns.map(condition).join(operator);
    return this.columns.length > 1 ? `(${all})` : all;
  }

  /** A null bound lies below every value. */
  private compare(column: Column, operator: string, watermark: string | null): string {
    const bound = watermark === null ? null : lowerBound(column.type, watermark);
    if (bound === null) return `${this.reader.quote(column.name)} is not null`;
    return `${this.ordered(column)} ${operator} ${this.reader.bound(column, bound, this.bind)}`;
  }

  private ordered(column: Column): string {
    return this.reader.ordered(column, this.bind);
  }

  private lacks({ name }: Column): string {
    return `${this.reader.quote(name)} is null`;
  }
}
