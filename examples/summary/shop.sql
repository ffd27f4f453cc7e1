-- Creates shop.db, for example with: sqlite3 shop.db < shop.sql
create table customers (id integer primary key, name text, country text);
insert into customers values (1, 'Harbour Cafe', 'GB'), (2, 'Kissa Umi', 'JP'), (3, 'The Crown', 'GB');

create table orders (id integer primary key, customer_id integer, cents integer);
insert into orders values (1, 1, 2450), (2, 2, 10800), (3, 3, 999), (4, 1, 6125);

create table MainControlTable (
  Id integer primary key, SourceObjectSettings text, SourceConnectionSettingsName text, CopySourceSettings text,
  SinkObjectSettings text, SinkConnectionSettingsName text, CopySinkSettings text, CopyActivitySettings text,
  TopLevelPipelineName text, TriggerName text, DataLoadingBehaviorSettings text, TaskId integer, CopyEnabled bit
);
insert into MainControlTable (
  SourceObjectSettings, SinkObjectSettings, CopySinkSettings, DataLoadingBehaviorSettings,
  TopLevelPipelineName, TriggerName, TaskId, CopyEnabled
)
select json_object('table', name), json_object('table', name),
  '{"tableOption": "autoCreate", "writeBehavior": "upsert", "upsertSettings": {"keys": ["id"]}}',
  '{"dataLoadingBehavior": "FullLoad"}', 'CopyShop', '["Daily"]', 0, 1
from (select 'customers' as name union all select 'orders');
