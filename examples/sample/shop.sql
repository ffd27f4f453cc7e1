create table customers (id integer primary key, name text not null, country text);
insert into customers values (1, 'Harbour Cafe', 'GB'), (2, 'Kissa Umi', 'JP'), (3, 'Strandküche', 'DE');

create table orders (
  id integer primary key,
  customer_id integer not null,
  total decimal(9, 2) not null,
  updated_at datetime(0) not null
);
create index orders_updated_at on orders (updated_at);
insert into orders values
  (1, 1, 24.50, '2024-06-01 09:15:00'),
  (2, 2, 108.00, '2024-06-01 17:40:00'),
  (3, 3, 9.99, '2024-06-02 08:05:00'),
  (4, 1, 61.25, '2024-06-03 18:30:00');

create table payments (order_id integer not null, amount decimal(9, 2) not null, created_at datetime(0) not null);
insert into payments values (1, 24.50, '2024-06-01 09:16:00'), (2, 108.00, '2024-06-02 10:00:00');
