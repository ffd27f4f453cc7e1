# Copies two tables from the shop into a warehouse, then builds a summary from them.
control: { connection: shop, table: MainControlTable }

connections:
  shop: { type: sqlite, path: shop.db }
  warehouse: { type: sqlite, path: warehouse.db }

pipelines:
  CopyShop: { source: shop, sink: warehouse }

triggers:
  Daily:

tasks:
  load: { copy: Daily, schedule: "0 3 * * *" }
  summarize: { after: [load], connection: warehouse, file: summarize.sql }
  log:
    finalize: load
    connection: warehouse
    sql: |
      create table if not exists run_log (run_id text, attempt integer);
      insert into run_log values (:run_id, :attempt);
