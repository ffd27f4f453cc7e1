create table customers (id integer primary key, name text, country text);
insert into customers values (1, 'Harbour Cafe', 'GB'), (2, 'Kissa Umi', 'JP'), (3, 'Strandküche', 'DE');

create table orders (id integer primary key, customer_id integer, total decimal(9, 2), updated_at datetime(0));
insert into orders values
  (1, 1, 24.50, '2024-06-01 09:15:00'),
  (2, 2, 108.00, '2024-06-01 17:40:00'),
  (3, 3, 9.99, '2024-06-02 08:05:00'),
  (4, 1, 61.25, '2024-06-03 18:30:00');

-- The control table calls this one order_items.
create table order_items_old (order_id integer, product text, quantity integer);
insert into order_items_old values (1, 'Tea', 2), (2, 'Coffee', 9), (3, 'Sugar', 1), (4, 'Tea', 5);

create table MainControlTable (
  Id integer primary key,
  SourceObjectSettings text,
  SourceConnectionSettingsName text,
  CopySourceSettings text,
  SinkObjectSettings text,
  SinkConnectionSettingsName text,
  CopySinkSettings text,
  CopyActivitySettings text,
  TopLevelPipelineName text,
  TriggerName text,
  DataLoadingBehaviorSettings text,
  TaskId integer,
  CopyEnabled bit
);
insert into MainControlTable
  (SourceObjectSettings, SinkObjectSettings, DataLoadingBehaviorSettings, TopLevelPipelineName, TriggerName, TaskId, CopyEnabled)
values
  ('{"table": "customers"}', '{"fileName": "customers.csv"}', '{"dataLoadingBehavior": "FullLoad"}', 'CopyShop', '["Daily"]', 0, 1),
  ('{"table": "orders"}', '{"folderPath": "orders", "fileName": "orders.parquet"}',
   '{"dataLoadingBehavior": "DeltaLoad", "watermarkColumnName": "updated_at", "watermarkColumnType": "DateTime", "watermarkColumnStartValue": "2024-01-01T00:00:00.000Z"}',
   'CopyShop', '["Daily"]', 0, 1),
  ('{"table": "order_items"}', '{"fileName": "order_items.parquet"}', '{"dataLoadingBehavior": "FullLoad"}', 'CopyShop', '["Daily"]', 0, 1);
