# One SQLite file holds both the shop's tables and the control table.
control: { connection: shop, table: MainControlTable }

connections:
  shop: { type: sqlite, path: shop.db }
  lake: { type: folder, path: lake }

pipelines:
  CopyShop: { source: shop, sink: lake, format: parquet, deduplicate: true }

triggers:
  Daily: { schedule: "0 3 * * *", waterMarkIncrement: -1 }
